"""halox run and halox check: flags, reports and exit statuses."""

import os
import pty
import re
import select
from pathlib import Path

from busy_machine import without_progress
from harness import HALOX, LAUNCH, ROOT, SMALL_RUN, HaloxTest, heavy, main, sets

MASK = 2**64 - 1


def mix(seed):
    z = (seed + 0x9E3779B97F4A7C15) & MASK
    z = ((z ^ z >> 30) * 0xBF58476D1CE4E5B9) & MASK
    z = ((z ^ z >> 27) * 0x94D049BB133111EB) & MASK
    return z ^ z >> 31


def usable_cores():
    """The physical cores that this process may run on, or its cgroup's quota if that is less."""

    def words(*files):
        return [word for file in files if file.exists() for word in file.read_text().split()]

    def siblings(cpu):
        return tuple(words(Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list"))) or cpu

    limits = [len({siblings(cpu) for cpu in os.sched_getaffinity(0)})]
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        for group in (Path(name), *Path(name).parents):
            folder = Path("/sys/fs/cgroup", "cpu" if controllers else "", group.relative_to("/"))
            quota = words(folder / "cpu.max", folder / "cpu.cfs_quota_us", folder / "cpu.cfs_period_us")
            if quota and quota[0].isdigit():
                limits.append(int(quota[0]) / int(quota[1]))
    return min(limits)


class Run(HaloxTest):
    def test_the_report_describes_the_run(self):
        done = self.run_halox(
            *sets("output.probes=[[1,2,15]]", "exchange.method=rma-fence", "exchange.depth=1"), ranks=2
        )
        report = done.report
        self.assertEqual((report["format"], report["name"], report["steps"]), (1, "run", 6))
        self.assertEqual((report["cells"], report["ranks"], report["process_grid"]), ([12, 10, 16], 2, [1, 1, 2]))
        self.assertAlmostEqual(report["time"], 6 * 0.9 / 6)
        self.assertEqual((report["backend"], report["threads"], report["validation"]), ("cpu", 1, None))
        exchange = report["exchange"]
        self.assertEqual((exchange["method"], exchange["buffers"], exchange["evidence"]), ("rma-fence", "host", "none"))
        self.assertEqual((exchange["messages"], exchange["bytes"]), (2, 4 * 12 * 10 * 8))
        self.assertEqual([check["step"] for check in report["history"]], [3, 6])
        self.assertEqual(report["history"][1]["change"]["u"], report["fields"]["u"]["change"])
        self.assertAlmostEqual(report["glups"] * report["seconds"]["loop"] * 1e9, 6 * 12 * 10 * 16)
        self.assertEqual(len(report["placement"]), 2)
        self.assertEqual(report["run_file"]["output"], {"probes": [[1, 2, 15]]})
        self.assertEqual(done.out.count("rma-fence on host buffers"), 1)
        self.assertEqual(without_progress(done.err), "")

    def test_checksum_and_noise_follow_their_definitions(self):
        field = self.run_halox(*sets("time.steps=0", "fields.u.initial=1")).report["fields"]["u"]
        expected = sum(mix(mix(n) ^ 0x3FF0000000000000) for n in range(12 * 10 * 16)) & MASK
        self.assertEqual((field["checksum"], field["mean"], field["change"]), (f"{expected:016x}", 1, 0))
        field = self.run_halox(*sets("time.steps=0", "output.probes=[[3,2,1]]")).report["fields"]["u"]
        self.assertEqual(field["probes"], [(mix(mix(3 + 12 * (2 + 10)) ^ 1) >> 11) / 2**53])

    @heavy
    def test_every_shipped_input_validates(self):
        files = sorted((ROOT / "inputs").glob("*.yaml"))
        self.assertIn(ROOT / "inputs/heat3d.yaml", files)
        for file in files:
            with self.subTest(file.name):
                self.assertTrue(self.run_halox(file=file, ranks=2).report["validation"]["passed"])

    def test_a_written_reference_passes_and_belongs_to_its_problem(self):
        self.run_halox("--write-reference", "expected.yaml", *sets("validate.reference=expected.yaml"))
        validate = sets("validate.reference=expected.yaml")
        self.assertTrue(self.run_halox(*validate, ranks=3).report["validation"]["passed"])
        done = self.run_halox(*validate, *sets("equation.order=4"), status=2)
        self.assert_one_error(done, "equation.order is '2' there and '4' here", "--set validate=null")

    def test_a_failed_validation_names_the_quantity_and_both_values(self):
        done = self.run_halox(
            *sets("fields.u.initial=2", "validate.reference={fields: {u: {max: 2.5}}}"), ranks=2, status=3
        )
        self.assert_one_error(done, "fields.u.max is 2 and the reference has 2.5")
        self.assertFalse(done.report["validation"]["passed"])
        done = self.run_halox(
            *sets("fields.u.initial=2", "validate.exact={u: 2 + (i == 3)*(j == 4)*(k == 12)}"), ranks=2, status=3
        )
        self.assert_one_error(done, "cell [3, 4, 12], with 2 against 3; rank 1 owns it", "do not lie along a cut")

    def test_a_tolerance_stops_the_run_or_fails_it(self):
        done = self.run_halox(*sets("time.steps=1000", "time.tolerance=0.01"))
        changes = [check["change"]["u"] for check in done.report["history"]]
        self.assertTrue(changes[-1] < 0.01 <= changes[-2])
        self.assertEqual((done.report["steps"], done.report["converged"]), (3 * len(changes), True))
        self.assert_one_error(self.run_halox(*sets("time.tolerance=1e-9"), status=3), "was not reached in 6 steps")

    def test_bad_input_is_reported_once_by_many_ranks(self):
        self.assert_one_error(self.run_halox(*sets("time.step=3"), ranks=3, status=2), "did you mean 'steps'")
        self.assert_one_error(self.run_halox(file="absent.yaml", ranks=2, status=2), "absent.yaml: cannot read it")
        self.assert_one_error(self.run_halox("--frobnicate", ranks=2, status=2), "--frobnicate")

    def test_a_grid_too_large_is_refused_by_run_and_warned_of_by_check(self):
        huge = sets("grid.cells=[50000,50000,50000]")
        self.assert_one_error(
            self.run_halox(*huge, ranks=2, status=2), "grid.cells: the run needs", "PiB of memory for 2 ranks"
        )
        self.assertIn("warning: the run needs", self.call(HALOX, "check", "run.yaml", *huge).err)

    def test_check_prints_the_plan(self):
        done = self.call(HALOX, "check", "run.yaml", "--ranks", "4", "--report", "plan.json", *sets("exchange.depth=1"))
        self.assertIn("4 as 1 x 1 x 4, with blocks of up to 12 x 10 x 4 cells", done.out)
        plan = self.read_json("plan.json")
        self.assertEqual((plan["per_rank"]["messages"], plan["per_rank"]["message_bytes"]), (2, 2 * 12 * 10 * 8))
        self.assertAlmostEqual(plan["dt"], 0.15)

    def test_check_counts_the_serial_grid_once(self):
        def needed(*flags):
            huge = sets("grid.cells=[16384,16384,16384]", "exchange.depth=1", *flags)
            return float(
                re.search(r"about (\S+) TiB", self.call(HALOX, "check", "run.yaml", "--ranks", 64, *huge).err)[1]
            )

        self.assertAlmostEqual(needed("validate.serial=true") - needed(), 3 * 32, delta=1)

    def test_check_reads_ranks_as_a_run_file_would(self):
        for spelling, ranks in [("010", 10), ("1e3", 1000), ("1_0", 10)]:
            self.call(HALOX, "check", "run.yaml", "--ranks", spelling, "--report", "plan.json")
            self.assertEqual(self.read_json("plan.json")["ranks"], ranks)

    def test_check_warns_of_a_run_that_would_fail(self):
        self.assertIn(
            "the run will fail",
            self.call(HALOX, "check", "run.yaml", *sets("exchange={method: shared, buffers: device}")).err,
        )

    def test_an_exact_formula_that_fails_at_the_end_leaves_the_report(self):
        done = self.run_halox(*sets("time.tolerance=1e9", "validate.exact={u: log(-t)}"), ranks=2, status=3)
        self.assert_one_error(done, "validate.exact.u: gives NaN")
        self.assertEqual(done.report["steps"], 3)

    def test_results_that_cannot_be_printed_fail_the_command(self):
        self.assert_one_error(
            self.call("sh", "-c", '"$@" >/dev/full', "sh", *self.command(), status=1), "standard output"
        )

    def test_quiet_help_and_version(self):
        done = self.run_halox("--quiet")
        self.assertEqual(done.out + done.err, "")
        self.assertIn("--write-reference", self.call(HALOX, "run", "--help").out)
        version, commit, mpi, cuda = self.call(HALOX, "--version").out.splitlines()
        header = (ROOT / "comm/include/halox/version.h").read_text()
        self.assertEqual(version, "halox " + ".".join(re.findall(r"VERSION_[A-Z]+ (\d+)", header)))
        self.assertRegex(commit, r"commit  [0-9a-f]{7}" if (ROOT / ".git").exists() else "commit  not known")
        versions = self.run_halox().report["versions"]
        self.assertEqual([mpi, cuda], [f"  MPI     {versions['mpi']}", f"  CUDA    {versions['cuda']}"])
        self.assert_one_error(self.call(HALOX, "chekc", status=2), "did you mean 'check'")

    def test_the_run_file_is_never_overwritten(self):
        self.assert_one_error(
            self.call(HALOX, "run", "run.yaml", "--write-reference", "./run.yaml", status=2), "is the run file"
        )
        self.assertEqual((self.folder / "run.yaml").read_text(), SMALL_RUN)

    def test_threads_share_the_cores_unless_told_otherwise(self):
        for ranks in (1, 2):
            threads = self.run_halox(ranks=ranks, OMP_NUM_THREADS=None).report["threads"]
            self.assertEqual(threads, max(int(usable_cores() / ranks + 0.01), 1), f"on {ranks} ranks")
        self.assertEqual(self.run_halox(OMP_NUM_THREADS=3).report["threads"], 3)

    def test_a_terminal_gets_a_progress_line_also_through_a_launcher(self):
        endless = sets("time.steps=1e12", "time.check_every=1e12")
        for launcher in ([], [LAUNCH, "-n", "2"]):
            ours, theirs = pty.openpty()
            process = self.start(
                "sh", "-c", 'exec "$@" 2>"$0"', os.ttyname(theirs), *launcher, HALOX, "run", "run.yaml", *endless
            )
            shown = b""
            while b"left" not in shown:
                self.assertTrue(select.select([ours], [], [], 60)[0], f"the terminal shows only {shown}")
                shown += os.read(ours, 1000)
            process.stop()
            os.close(ours)
            os.close(theirs)
            self.assertTrue(re.search(rb"\r\x1b\[Kstep \d+ of 1000000000000 \(0%\), about .* left", shown), shown)


if __name__ == "__main__":
    main()
