"""Checkpoints: a stopped, killed or moved run ends with the bits and the history of an unbroken one."""

import os
import random
import shutil
import signal
import subprocess
import time

from harness import EMULATED, ROOT, HaloxTest, main, sets, wait_for

OUT = "output.directory=out"


class Restart(HaloxTest):
    @property
    def checkpoint(self):
        return self.folder / "out/checkpoint.h5"

    def assert_same_end(self, report, unbroken):
        for key in ("steps", "time", "fields", "history"):
            self.assertEqual(report[key], unbroken[key], key)

    def test_a_wave_moves_from_4_ranks_to_3_and_to_a_gpu_and_goes_further(self):
        wave = sets(
            OUT, "equation={type: wave, order: 4}", "fields.v={initial: x, rate: 1}", "output.checkpoint_every=5"
        )
        self.run_halox(*wave, *sets("time.steps=10", "exchange.depth=2"), ranks=4)
        self.run_halox(*wave, *sets("time.steps=17", "exchange.method=rma-put"), "--restart", ranks=3)
        report = self.run_halox(*wave, *sets("time.steps=23"), "--restart", ranks=2, program=EMULATED).report
        self.assertEqual(report["first_step"], 17)
        self.assert_same_end(report, self.run_halox(*wave, *sets("time.steps=23", "output=null")).report)

    def test_restart_starts_afresh_without_a_checkpoint_and_keeps_a_stored_grid(self):
        weak = sets(OUT, "grid={cells_per_rank: [6, 5, 4]}", "output.checkpoint_every=3")
        self.assertEqual(self.run_halox(*weak, "--restart", ranks=2).report["first_step"], 0)
        for ranks, steps in [(3, 9), (1, 12)]:
            report = self.run_halox(*weak, *sets(f"time.steps={steps}"), "--restart", ranks=ranks).report
            self.assertEqual((report["cells"], report["first_step"]), ([6, 5, 8], steps - 3))

    def test_a_signal_at_one_rank_stops_all_with_a_checkpoint(self):
        for number in (signal.SIGUSR1, signal.SIGTERM):
            shutil.rmtree(self.folder / "out", ignore_errors=True)
            flags = sets(OUT, "equation.type=wave", "time={steps: 1e12, check_every: 1000}", "output.every=1e11")
            job = self.start(*self.command(*flags, "--report", "stopped.json", ranks=2))
            wait_for((self.folder / "out/fields.xdmf").exists)
            os.kill(self.rank_process(1), number)
            self.assertEqual(job.finish().status, 75, job.err)
            self.assertIn("resume with --restart", job.err)

            further = sets(f"time.steps={self.read_json('stopped.json')['steps'] + 1500}")
            self.assert_one_error(self.run_halox(*flags, *further, status=2), "holds an unfinished run")
            resumed = self.run_halox(*flags, *further, "--restart").report
            self.assert_same_end(resumed, self.run_halox(*flags, *further, *sets("output=null")).report)

    def test_without_a_directory_a_signal_fails_the_run(self):
        job = self.start(*self.command(*sets("time.steps=1e12")))
        wait_for(lambda: "step" in job.error_so_far())
        job.popen.send_signal(signal.SIGUSR1)
        self.assertEqual(job.finish().status, 1)
        self.assert_one_error(job, "set output.directory")

    def test_kills_during_checkpoints_lose_nothing(self):
        flags = sets(OUT, "grid.cells=[48,48,48]", "time={steps: 1e6, check_every: 2}", "output.checkpoint_every=1")
        draft, draws = self.folder / "out/.checkpoint.h5.part", random.Random(1)
        for _ in range(6):
            draft.unlink(missing_ok=True)
            job = self.start(*self.command(*flags, "--restart", ranks=2))
            wait_for(lambda: self.checkpoint.exists() and draft.exists() and draft.stat().st_size > 1000)
            time.sleep(draws.uniform(0, 0.02))
            for process in [self.rank_process(0), self.rank_process(1)]:
                os.kill(process, signal.SIGKILL)
            self.assertEqual(job.finish().errors, [])
        last = sets("time.steps=300", "output.checkpoint_every=1000")
        report = self.run_halox(*flags, *last, "--restart").report
        self.assertGreater(report["first_step"], 0)
        self.assert_same_end(report, self.run_halox(*flags, *last, *sets("output=null")).report)

    def test_a_full_disk_leaves_the_checkpoint_good(self):
        if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode != 0:
            self.skipTest("needs the right to mount a small file system")
        flags = sets(OUT, "output.checkpoint_every=3")
        self.run_halox(*flags)
        script = """cp -r out kept && mount -t tmpfs -o size=40k none out && cp kept/checkpoint.h5 out/ &&
            { "$@"; echo "status $?"; } && cmp out/checkpoint.h5 kept/checkpoint.h5"""
        done = self.call(
            "unshare",
            "--mount",
            "sh",
            "-c",
            script,
            "sh",
            *self.command(*flags, *sets("time.steps=12"), "--restart", ranks=2),
        )
        self.assert_one_error(done, "cannot write out/checkpoint.h5", "Earlier files are intact")
        self.assertIn("status 1", done.out)

    def test_a_damaged_or_foreign_checkpoint_is_refused_and_kept(self):
        flags = sets(OUT, "output.checkpoint_every=3")
        self.run_halox(*flags)
        good = self.checkpoint.read_bytes()
        done = self.run_halox(*flags, *sets("equation.source=1"), "--restart", ranks=2, status=2)
        self.assert_one_error(done, "equation.source is '0' there and '1' here")
        self.assert_one_error(
            self.run_halox(*flags, *sets("time.steps=4"), "--restart", status=2), "past this run's 4 steps"
        )

        def flipped(place):
            return good[:place] + bytes([good[place] ^ 1]) + good[place + 1 :]

        for damaged in (flipped(len(good) - 100), flipped(good.index(b"history") + 12), good[: len(good) // 2], b""):
            self.checkpoint.write_bytes(damaged)
            self.assert_one_error(self.run_halox(*flags, "--restart", ranks=2, status=2), "checkpoint.h5 is damaged")
            self.assertEqual(self.checkpoint.read_bytes(), damaged)
        self.run_halox(*flags, "--overwrite")

    def test_repeating_a_finished_run_keeps_its_checkpoint(self):
        flags = sets(OUT, "output.checkpoint_every=2")
        self.run_halox(*flags)
        written = self.checkpoint.stat().st_mtime_ns
        self.run_halox(*flags)
        self.assertEqual(self.checkpoint.stat().st_mtime_ns, written)

    def test_files_of_format_1_open(self):
        shutil.copytree(ROOT / "tests/formats/1", self.folder / "out")
        run = {"file": "out/run.yaml", "ranks": 2}
        report = self.run_halox("--restart", *sets("time.steps=9"), **run).report
        self.assertEqual((report["first_step"], report["validation"]["passed"]), (4, True))
        for reference in ("step_000004.h5", "reference.yaml"):
            done = self.run_halox(*sets("output.directory=null", f"validate={{reference: {reference}}}"), **run)
            self.assertTrue(done.report["validation"]["passed"])


if __name__ == "__main__":
    main()
