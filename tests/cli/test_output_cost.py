"""The bytes that output and restart move, as Linux counts them for each rank. tests/bench/output.py has the times."""

import re
import xml.etree.ElementTree as ElementTree

from harness import LAUNCH, HaloxTest, heavy, main, sets

COUNTING = ["sh", "-c", '"$@"; status=$?; cat /proc/$$/io; exit $status', "sh"]


class OutputCost(HaloxTest):
    def need_romio_with_hints(self):
        if self.run_halox().report["versions"]["mpi"].startswith("Open MPI v5"):
            self.skip_outside_ci("Open MPI 5 passes no hints on to ROMIO")

    def bytes_moved(self, counter, *flags, ranks=1, **environment):
        """Fewest first."""
        launcher = [LAUNCH, "-n", ranks] if ranks > 1 else []
        done = self.call(*launcher, *COUNTING, *self.command("--quiet", *flags), **environment)
        return sorted(int(count) for count in re.findall(rf"^{counter}: (\d+)", done.out, re.MULTILINE))

    @heavy
    def test_ten_times_the_snapshots_or_checkpoints_write_about_ten_times_the_bytes(self):
        for key in ("checkpoint_every", "every"):
            written = []
            for steps in (100, 1000):
                flags = sets("grid.cells=[12,10]", f"time={{steps: {steps}, check_every: 1}}")
                written += self.bytes_moved("wchar", *flags, *sets(f"output={{directory: {key}{steps}, {key}: 1}}"))
            self.assertLess(written[1], 15 * written[0], key)  # A cost that grew with the square would give 100.
        self.assertEqual(len(ElementTree.parse(self.folder / "every1000/fields.xdmf").findall(".//Time")), 1001)

    def test_so_do_checkpoints_with_traces(self):
        output = f"output={{checkpoint_every: 10, receivers: {[[1, 1]] * 200}}}"
        short, long = (
            self.bytes_moved("wchar", *sets("grid.cells=[12,10]", f"time.steps={n}", output, f"output.directory=o{n}"))
            for n in (100, 1000)
        )
        self.assertLess(long[0], 11 * short[0])

    def test_a_restarting_rank_reads_little_more_than_its_block(self):
        block = 8 * 96**3 / 4
        flags = sets("grid.cells=[96,96,96]", "time.steps=0", "output={directory: out, checkpoint_every: 1}")
        self.run_halox(*flags)
        for io, split in [("ompio", [4, 1, 1]), ("ompio", [1, 2, 2]), ("^ompio", [2, 2, 1])]:
            if io != "ompio":
                self.need_romio_with_hints()
            run = [*flags, *sets(f"parallel.process_grid={split}")]
            afresh, resumed = (
                self.bytes_moved("rchar", *run, *more, ranks=4, OMPI_MCA_io=io) for more in ([], ["--restart"])
            )
            self.assertLess(resumed[-1] - afresh[-1], 1.1 * block, (io, split))
            self.assertGreater(sum(resumed) - sum(afresh), 3.9 * block)

    def test_hints_reach_mpi_io(self):
        self.need_romio_with_hints()
        flags = sets("grid.cells=[96,96,96]", "time.steps=0", "parallel.process_grid=[4,1,1]", "output.directory=out")
        for writers in (1, 4):
            hints = sets(f"output.hints={{cb_nodes: {writers}, cb_config_list: '*:*', romio_cb_write: enable}}")
            written = self.bytes_moved("wchar", *flags, *hints, ranks=4, OMPI_MCA_io="^ompio")
            self.assertEqual(sum(count > 1e6 for count in written), writers)
        done = self.run_halox(*sets(f"output.hints.{'k' * 300}=1"), status=2)
        self.assert_one_error(done, "this MPI takes a hint's name")
        self.assert_one_error(self.run_halox(*sets("output.hints.cb_nodes=0"), status=2), "must be from 1")

    def test_one_rank_writes_the_history(self):
        flags = sets(
            "grid.cells=8", "time={steps: 20000, check_every: 1}", "output={directory: o, checkpoint_every: 1e9}"
        )
        others, leader = self.bytes_moved("wchar", *flags, ranks=2)
        self.assertGreater(leader, 200_000)
        self.assertLess(others, 50_000)


if __name__ == "__main__":
    main()
