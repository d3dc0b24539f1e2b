"""A run loses no input, publishes only whole files, and has its directory to itself."""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

from busy_machine import listing_shared_memory, may_mount
from harness import EMULATED, FULL, HALOX, SMALL_RUN, HaloxTest, heavy, main, sets, wait_for

OUT = sets("output.directory=out")
ROMIO = "^ompio"  # Its own name changes with its version.
ENDLESS = [*OUT, *sets("time={steps: 1e12, check_every: 1e6}", "output.every=1e11")]


class Inputs(HaloxTest):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "out"
        self.out.mkdir()

    def foreign_file(self, path, **attributes):
        with self.module("h5py").File(path, "w") as file:
            file.create_dataset("u", (16, 10, 12), "f8")[...] = 7
            file.attrs.update(attributes)
        return path.read_bytes()

    def test_a_reference_is_not_replaced_under_any_name(self):
        names = "step_000006.h5", "step_000003.h5", "checkpoint.h5", ".step_000006.h5.part", "fields.xdmf"
        links = [os.symlink, os.link]
        for number, name in enumerate(names):
            for link in links if FULL else [links[number % 2]]:
                with self.subTest(name=name, link=link.__name__):
                    sevens = self.foreign_file(self.out / name)
                    link(self.out / name, self.folder / "expected.h5")
                    flags = [*OUT, *sets("validate.reference=expected.h5"), "--overwrite"]
                    self.assert_one_error(self.run_halox(*flags, status=2), "the run's reference")
                    self.assertEqual([path.read_bytes() for path in self.out.iterdir()], [sevens])
                (self.out / name).unlink()
                (self.folder / "expected.h5").unlink()

    def test_the_run_file_is_not_replaced_by_output(self):
        for name in ("fields.xdmf", "checkpoint.history", ".halox-lock", "u_000006.png"):
            with self.subTest(name):
                file = shutil.copy(self.folder / "run.yaml", self.out / name)
                done = self.run_halox(*OUT, *sets("output.images=true"), "--overwrite", file=file, status=2)
                self.assert_one_error(done, "the run file")
                self.assertEqual(file.read_text(), (self.folder / "run.yaml").read_text())
                file.unlink()

    def test_a_report_or_a_written_reference_replaces_no_checkpoint(self):
        flags = [*OUT, *sets("output.checkpoint_every=3")]
        self.run_halox(*flags)
        kept = (self.out / "checkpoint.h5").read_bytes()
        (self.folder / "alias").symlink_to("out/checkpoint.h5")
        for flag in ("--report", "--write-reference"):
            for path in ("out/checkpoint.h5", "alias"):
                self.assert_one_error(self.call(*self.command(*flags, "--restart", flag, path), status=2), "be lost")
        self.assertEqual((self.out / "checkpoint.h5").read_bytes(), kept)

    def test_bench_spares_the_files_of_its_run_file(self):
        self.write("run.yaml", SMALL_RUN + "validate: {reference: expected.yaml}\noutput: {directory: out}")
        for name in ("expected.yaml", "out/checkpoint.h5"):
            self.write(name, "mine")
            self.assert_one_error(self.call(HALOX, "bench", "run.yaml", "--report", name, status=2), "be lost")
            self.assertEqual((self.folder / name).read_text(), "mine")

    def test_a_killed_runs_drafts_are_removed_and_nothing_like_them(self):
        for name in (".halox-0123456789abcdef.part", ".step_000002.h5.part.data.3", ".notes.part"):
            self.write(f"out/{name}", "")
        self.run_halox(*OUT)
        self.assertEqual([path.name for path in self.out.glob(".*")], [".notes.part"])

    def test_another_programs_attributes_are_no_damage(self):
        flags = sets("fields.u.initial=7", "validate.reference=theirs.h5")
        for attributes in ({"problem": "heat"}, {"problem": 3, "format": 9}, {"problem": b'{"a": "b"}', "step": "end"}):
            self.foreign_file(self.folder / "theirs.h5", **attributes)
            self.assertTrue(self.run_halox(*flags).report["validation"]["passed"])
        self.foreign_file(self.out / "checkpoint.h5", problem="heat")
        self.assert_one_error(self.run_halox(*OUT, "--restart", status=2), "halox did not write out/checkpoint.h5")


class OneRunAtATime(HaloxTest):
    def start_first(self):
        first = self.start(*self.command(*ENDLESS))
        wait_for((self.folder / "out/fields.xdmf").exists)
        return first

    def test_a_second_run_is_refused_and_names_the_first_which_goes_on(self):
        first = self.start_first()
        for flag in ("--restart", "--overwrite"):
            done = self.run_halox(*ENDLESS, flag, ranks=2, status=2)
            self.assert_one_error(done, f"process {first.popen.pid} on {os.uname().nodename}", "is writing to out")
        first.popen.send_signal(signal.SIGUSR1)
        self.assertEqual(first.finish().status, 75)
        self.assertEqual(sorted(os.listdir(self.folder / "out")), ["checkpoint.h5", "fields.xdmf", "step_000000.h5"])

    def test_of_runs_that_start_together_one_goes_on_also_after_a_kill(self):
        for _ in range(3 if FULL else 2):
            runs = [self.start(*self.command(*ENDLESS)) for _ in range(4)]
            wait_for(lambda runs=runs: sum(run.popen.poll() is None for run in runs) <= 1)
            for run in runs:
                run.popen.kill()
            self.assertEqual(sorted(run.finish().status for run in runs), [-signal.SIGKILL, 2, 2, 2])
        self.run_halox(*OUT, "--restart")

    def test_a_run_that_cannot_be_looked_up_counts_while_it_beats_and_gives_way_once_it_has_not(self):
        unseen = ["unshare", "--pid", "--fork", "--mount-proc"]  # As if on another node.
        if subprocess.run([*unseen, "true"], capture_output=True).returncode != 0:
            self.skip_outside_ci("needs the right to make a namespace")
        first = self.start_first()
        self.assert_one_error(self.call(*unseen, *self.command(*ENDLESS), status=2), "is writing to out")
        first.popen.send_signal(signal.SIGSTOP)
        self.call(*unseen, *self.command(*OUT, "--restart"))
        for number in (signal.SIGUSR1, signal.SIGCONT):
            first.popen.send_signal(number)
        self.assertEqual(first.finish().status, 1)
        self.assert_one_error(first, "has taken over out")
        self.assertFalse((self.folder / "out/checkpoint.h5").exists())


class WholeFiles(HaloxTest):
    def small_disk(self):
        script = "mkdir disk && mount -t tmpfs -o size=17m none disk && touch mounted && exec sleep 900"
        if not may_mount():
            self.skip_outside_ci("needs the right to mount a small file system")
        holder = self.start("unshare", "--mount", "sh", "-c", script)
        wait_for((self.folder / "mounted").exists)
        return Path(f"/proc/{holder.popen.pid}/cwd/disk")

    @heavy
    def test_a_disk_that_fills_and_frees_never_yields_a_wrong_file(self):
        disk, draws, cell_bytes = self.small_disk(), random.Random(1), 8 * 128**3
        flags = sets("grid.cells=[128,128,128]", "time.steps=0")
        self.run_halox(*flags, *OUT)
        cells = (self.folder / "out/step_000000.h5").read_bytes()[-cell_bytes:]
        snapshot, failures = disk / "out/step_000000.h5", 0
        for attempt in range(300):
            if attempt >= (12 if FULL else 3) and failures > 0:  # Whether a write meets the full disk is chance.
                break
            io = {"OMPI_MCA_io": ROMIO if attempt % 3 == 2 else None}
            job = self.start(*self.command(*flags, *sets(f"output.directory={disk}/out"), ranks=4), **io)
            written = draws.uniform(0.01, 0.3) * cell_bytes
            while shutil.disk_usage(disk).used < written and job.popen.poll() is None:
                time.sleep(0.0001)
            with open(disk / "filler", "wb", buffering=0) as filler, contextlib.suppress(OSError):
                while filler.write(bytes(1 << 20)):
                    pass
            time.sleep(draws.uniform(0, 0.003))
            (disk / "filler").unlink()

            if job.finish().status == 0:
                self.assertTrue(snapshot.read_bytes()[-cell_bytes:] == cells, f"wrong cells in try {attempt}")
            else:
                self.assertEqual((job.status, snapshot.exists()), (1, False), job.err)
                self.assertIn("cannot write", job.errors[0])
                failures += 1
            shutil.rmtree(disk / "out")
        self.assertGreater(failures, 0, "the disk was never full at a write")

    def test_whichever_write_is_lost_in_silence_no_wrong_file_is_published(self):
        flags = [*OUT, *sets("time.steps=0", "parallel.backend=cpu")]
        snapshot, faults = self.folder / "out/step_000000.h5", []
        for write in range(1, 13):
            done = self.start(*self.command(*flags, program=EMULATED), HALOX_EMULATED_FAULT=f"lose-write:{write}")
            if done.finish().status == 0:
                self.run_halox(*sets("time.steps=0", "validate={reference: out/step_000000.h5, tolerance: 0}"))
                snapshot.unlink()
            else:
                self.assertEqual((done.status, snapshot.exists()), (1, False), done.err)
                faults += done.errors
        self.assertGreater(len(faults), 3)
        self.assertIn("does not read back", "".join(faults))

    def test_any_mpi_io_writes_and_reads_under_a_colon_and_leaves_nothing_else(self):
        expected = self.checksum()
        for io in ("ompio", ROMIO):
            folder = f"nfs:{io} 12:30"
            flags = sets(f"output={{directory: '{folder}', checkpoint_every: 3, hints: {{cb_buffer_size: 4096}}}}")
            for ranks, more in [(2, sets("time.steps=3")), (3, ["--restart"])]:
                command = self.command(*flags, *more, "--quiet", "--report", "report.json", ranks=ranks)
                self.assertEqual(self.call(*listing_shared_memory("left"), *command, OMPI_MCA_io=io).err, "")
                self.assertNotIn("OMPIO", (self.folder / "left").read_text())
            report = self.read_json("report.json")
            self.assertEqual((report["first_step"], report["fields"]["u"]["checksum"]), (3, expected))
            files = ["checkpoint.h5", "fields.xdmf", "step_000003.h5", "step_000006.h5"]
            self.assertEqual(sorted(os.listdir(self.folder / folder)), files)


if __name__ == "__main__":
    main()
