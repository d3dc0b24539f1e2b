"""Checkpoints: a stopped, killed or moved run ends with the bits and the history of an unbroken one."""

import os
import random
import shutil
import signal
import subprocess
import time
import xml.etree.ElementTree as ElementTree

from busy_machine import is_stopped
from harness import EMULATED, FULL, ROOT, HaloxTest, main, sets, wait_for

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

            stopped = self.read_json("stopped.json")
            further = sets(f"time.steps={stopped['steps'] + 1500}")
            self.assert_one_error(self.run_halox(*flags, *further, status=2), "holds an unfinished run")
            resumed = self.run_halox(*flags, *further, "--restart").report
            self.assertEqual((stopped["interrupted"], resumed["first_step"]), (True, stopped["steps"]))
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
        for _ in range(6 if FULL else 3):
            draft.unlink(missing_ok=True)
            job = self.start(*self.command(*flags, "--restart", ranks=2))
            wait_for(lambda: self.checkpoint.exists() and draft.exists() and draft.stat().st_size > 1000)
            time.sleep(draws.uniform(0, 0.02))
            # All stand still first, or one rank could outlive the other for long enough to tell of its death.
            ranks = [self.rank_process(0), self.rank_process(1)]
            for process in [*ranks, job.popen.pid]:
                os.kill(process, signal.SIGSTOP)
            wait_for(lambda processes=(*ranks, job.popen.pid): all(map(is_stopped, processes)))
            for process in ranks:
                os.kill(process, signal.SIGKILL)
            job.popen.send_signal(signal.SIGCONT)
            self.assertEqual(job.finish().errors, [])
        with self.module("h5py").File(self.checkpoint) as file:
            last = sets(f"time.steps={file.attrs['step'] + 300}", "output.checkpoint_every=1000")
        report = self.run_halox(*flags, *last, "--restart").report
        self.assertGreater(report["first_step"], 0)
        self.assertEqual(list((self.folder / "out").glob(".*")), [])
        self.assert_same_end(report, self.run_halox(*flags, *last, *sets("output=null")).report)

    def test_a_full_disk_leaves_the_checkpoint_good(self):
        if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode != 0:
            self.skip_outside_ci("needs the right to mount a small file system")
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

    def test_dt_may_change_and_time_carries_on(self):
        flags = sets(OUT, "equation.source=x", "output={directory: out, every: 4, checkpoint_every: 4}")
        flags += sets("validate={serial: true, tolerance: 0}")
        self.run_halox(*flags, *sets("time={steps: 4, dt: 0.125}"))
        self.run_halox(*flags, *sets("time={steps: 8, dt: 0.0625}"), "--restart", ranks=2)
        for _ in range(2):
            report = self.run_halox(*flags, *sets("time={end: 1.75, dt: 0.1}"), "--restart", ranks=3).report
            self.assertEqual((report["steps"], report["time"], report["validation"]["passed"]), (18, 1.75, True))
        series = ElementTree.parse(self.folder / "out/fields.xdmf")
        times = [round(float(time.get("Value")), 12) for time in series.iter("Time")]
        self.assertEqual(times, [0, 0.5, 0.75, 1.15, 1.55, 1.75])
        self.assert_one_error(self.run_halox(*flags, *sets("time={steps: 18, dt: 0.1}"), status=2), "time.earlier_dt")

    def test_a_run_to_an_end_time_can_be_extended(self):
        flags = sets(OUT, "output.checkpoint_every=100", "validate.serial=true")
        self.run_halox(*flags, *sets("time={end: 1}"))
        report = self.run_halox(*flags, *sets("time={end: 2.5}"), "--restart").report
        self.assertEqual((report["first_step"], report["steps"], report["time"]), (7, 17, 2.5))

    def test_a_refusal_names_the_cause_and_not_what_follows_from_it(self):
        flags = sets(OUT, "equation.type=wave", "output.checkpoint_every=3")
        self.run_halox(*flags)
        further = [*flags, *sets("time.steps=9"), "--restart"]
        self.assert_one_error(self.run_halox(*further, *sets("time.dt=0.1"), status=2), "A wave cannot change dt")
        self.assert_one_error(self.run_halox(*further, *sets("grid.length=[1,1,1]"), status=2), "grid.length is")
        heat = sets("output={directory: heat, checkpoint_every: 3}")
        self.run_halox(*heat)
        for steps in (6, 9):
            done = self.run_halox(*heat, *sets("grid.length=[1,1,1]", f"time.steps={steps}"), "--restart", status=2)
            self.assert_one_error(done, "grid.length is")

    def test_a_dt_that_only_rounds_differently_is_the_same(self):
        flags = sets(OUT, "equation.type=wave", "output.checkpoint_every=9")
        self.run_halox(*flags, *sets("time={dt: 0.1, end: 0.3}"))
        report = self.run_halox(*flags, *sets("time={dt: 0.1, end: 0.5}"), "--restart").report
        self.assertEqual((report["first_step"], report["steps"], report["dt"]), (3, 5, 0.3 / 3))

    def test_a_new_dt_replaces_snapshots_past_the_checkpoint_only_when_told_to(self):
        self.run_halox(*sets(OUT, "output.checkpoint_every=6"))
        older = self.checkpoint.read_bytes()
        self.run_halox(*sets(OUT, "time.steps=8"), "--restart")
        self.checkpoint.write_bytes(older)
        flags = [*sets(OUT, "time={steps: 9, dt: 0.1}"), "--restart"]
        self.assert_one_error(self.run_halox(*flags, status=2), "step_000008.h5 lies past the checkpoint")
        self.assertEqual(self.run_halox(*flags, "--overwrite").report["first_step"], 6)
        self.assertEqual(sorted(path.stem for path in self.folder.glob("out/step*")), ["step_000006", "step_000009"])

    def test_the_history_follows_a_new_check_every(self):
        flags = sets(OUT, "output.checkpoint_every=3")
        self.run_halox(*flags)
        later = sets("time={steps: 12, check_every: 6}")
        resumed = self.run_halox(*flags, *later, "--restart").report
        self.assertEqual(resumed["first_step"], 6)
        self.assert_same_end(resumed, self.run_halox(*later).report)
        done = self.run_halox(*flags, *sets("time={steps: 16, check_every: 4}"), "--restart")
        self.assertEqual([check["step"] for check in done.report["history"]], [12, 16])
        self.assertIn("the history lacks 2 of the checks", done.err)

    def test_a_run_of_no_steps_leaves_a_checkpoint_that_has_not_converged(self):
        flags = sets(OUT, "output.checkpoint_every=3")
        self.run_halox(*flags, *sets("time.steps=0"))
        self.assertTrue(self.checkpoint.exists())
        tolerance = sets("time.tolerance=1e9")
        self.assert_same_end(self.run_halox(*flags, *tolerance, "--restart").report, self.run_halox(*tolerance).report)

    def test_files_of_format_2_open_whatever_has_become_of_their_journal(self):
        samples, run = ROOT / "tests/formats/2", {"file": "out/run.yaml"}
        unbroken = self.run_halox(*sets("output=null"), file=samples / "run.yaml").report
        whole = (samples / "checkpoint.history").read_bytes()
        for journal in (whole, whole + b'{"cut sh', whole[:50]):
            shutil.rmtree(self.folder / "out", ignore_errors=True)
            shutil.copytree(samples, self.folder / "out")
            self.write("out/checkpoint.history", journal)
            done = self.run_halox("--restart", ranks=2, **run)
            self.assertEqual(done.report["first_step"], 80)
            if journal.startswith(whole):
                self.assert_same_end(done.report, unbroken)
            else:
                self.assertEqual(done.report["fields"], unbroken["fields"])
                self.assertIn("checkpoint.history is missing or damaged", done.err)
            self.assertFalse((self.folder / "out/checkpoint.history").exists())

    def test_files_of_format_3_open_with_their_traces(self):
        samples, run = ROOT / "tests/formats/3", {"file": "out/run.yaml"}
        self.run_halox(*sets("output.directory=unbroken"), file=samples / "run.yaml")
        whole = (samples / "checkpoint.traces").read_bytes()
        for journal, status in [(whole[:-8], 2), (whole[::-1], 2), (whole + b"cut short", 0)]:
            shutil.copytree(samples, self.folder / "out", dirs_exist_ok=True)
            self.write("out/checkpoint.traces", journal)
            done = self.run_halox("--restart", ranks=2, status=status, **run)
            self.assertEqual("checkpoint.traces is damaged" in done.err, status == 2)
        self.assertEqual(done.report["first_step"], 60)
        self.assertFalse((self.folder / "out/checkpoint.traces").exists())
        h5py = self.module("h5py")
        with h5py.File(self.folder / "out/traces.h5") as ours, h5py.File(self.folder / "unbroken/traces.h5") as theirs:
            self.assertEqual(
                {name: rows[...].tolist() for name, rows in ours.items()},
                {name: rows[...].tolist() for name, rows in theirs.items()},
            )

    def test_the_speed_counts_only_the_steps_since_the_restart(self):
        flags = sets("output={directory: out, checkpoint_every: 6}")
        self.run_halox(*flags)
        report = self.run_halox(*flags, *sets("time.steps=10"), "--restart").report
        self.assertAlmostEqual(report["glups"] * report["seconds"]["loop"] * 1e9, 4 * 12 * 10 * 16)

    def test_files_of_format_1_open(self):
        shutil.copytree(ROOT / "tests/formats/1", self.folder / "out")
        run = {"file": "out/run.yaml", "ranks": 2}
        report = self.run_halox("--restart", *sets("time.steps=9"), **run).report
        self.assertEqual((report["first_step"], report["validation"]["passed"]), (4, True))
        for reference in ("step_000004.h5", "reference.yaml"):
            done = self.run_halox(*sets("output.directory=null", f"validate={{reference: {reference}}}"), **run)
            self.assertTrue(done.report["validation"]["passed"])

    def test_a_dt_that_the_first_release_took_from_a_varying_material_is_found_again(self):
        shutil.copytree(ROOT / "tests/formats/1/varying-material", self.folder / "out")
        run = {"file": "out/run.yaml", "ranks": 2}
        for reference in ("step_000004.h5", "reference.yaml"):
            flags = sets("output=null", f"validate={{reference: {reference}, tolerance: 0}}")
            self.assertTrue(self.run_halox(*flags, **run).report["validation"]["passed"])
        report = self.run_halox("--restart", *sets("time.steps=9"), **run).report
        self.assertEqual((report["first_step"], report["validation"]["passed"]), (4, True))
        self.assertEqual(report["fields"]["u"]["checksum"], "c95184c258da883c")  # That release's, after 9 steps.

    def test_a_wave_whose_dt_and_parameters_came_from_the_c_librarys_functions_resumes(self):
        shutil.copytree(ROOT / "tests/formats/2/wave", self.folder / "out")
        run = {"file": "out/run.yaml", "ranks": 2}
        self.run_halox(*sets("output=null", "validate={reference: reference.yaml}"), **run)
        unbroken = self.run_halox(*sets("output=null", "time.steps=9"), **run).report
        resumed = self.run_halox("--restart", *sets("time.steps=9"), **run).report
        self.assertEqual(resumed["first_step"], 4)
        self.assertNotEqual(resumed["dt"], unbroken["dt"])  # It keeps the checkpoint's.
        self.assertAlmostEqual(resumed["fields"]["u"]["max"], unbroken["fields"]["u"]["max"], delta=1e-12)
        done = self.run_halox("--restart", *sets("time.steps=12", "parameters.a=1.1^8 - 2.1400001"), status=2, **run)
        self.assert_one_error(done, "another problem")


if __name__ == "__main__":
    main()
