"""tests/gpu.sh cannot pass by accident."""

import os
import re
import tarfile

from harness import BUILD, EMULATED, LAUNCH, METHODS, ROOT, HaloxTest, main, needs_cuda, wait_for

SENDS = ["p2p", "persistent", "neighbor"]
WINDOWS = [method for method in METHODS if method.startswith("rma-")]
OPTIONAL = ["partitioned", "ipc", "ipc+graph", "nccl", "nccl+graph"]
# A launcher for doctor. The script reads no check on host memory, so those that must work pass unseen.
DEVICE_CHECKS = """#!/bin/sh
case $3:$4 in
  : | partitioned:* | *:device) exec "$LAUNCH" -n 2 "$@" ;;
  *) echo "halox-trial: result works" ;;
esac
"""


class GpuScript(HaloxTest):
    def test_it_refuses_a_machine_without_a_gpu(self):
        no_gpu = self.write("nvidia-smi", "#!/bin/sh\nexit 6\n")
        no_gpu.chmod(0o755)
        self.assertIn("no GPU", self.call(ROOT / "tests/gpu.sh", status=1, PATH=f"{self.folder}:/usr/bin:/bin").err)

    def test_it_refuses_what_it_does_not_know_before_it_builds(self):
        for words, cause in [(["--fast"], "no option --fast"), (["--steps", "sends,speed"], "no step 'speed'")]:
            self.assertIn(cause, self.call(ROOT / "tests/gpu.sh", *words, status=2, HALOX_BUILD="unused").err)
        self.assertFalse((self.folder / "unused").exists())


@needs_cuda
class Steps(HaloxTest):
    def outcomes(self, steps, status, seconds=900, **environment):
        """From the archive. The build is up to date and other tests are using it, so CMake is kept away from it."""
        self.write("cmake", "#!/bin/sh\n").chmod(0o755)
        environment |= {"PATH": f"{self.folder}:{os.environ['PATH']}", "HALOX_BUILD": self.linked_build()}
        words = ["--rehearse", "--steps", steps, "results"]
        self.call(ROOT / "tests/gpu.sh", *words, status=status, HALOX_STEP_SECONDS=seconds, **environment)
        with tarfile.open(self.folder / "results.tar.gz") as archive:
            self.summary = archive.extractfile("results/summary.txt").read().decode()
        return re.findall(r"^(\S+) +\d+ s  (.*)", self.summary, re.MULTILINE)

    def linked_build(self):
        build = self.folder / "build"
        if not build.exists():
            build.mkdir()
            for file in BUILD.resolve().iterdir():
                if file.name != "build.log":
                    (build / file.name).symlink_to(file)
        return build

    def test_a_failure_loses_only_its_own_step(self):
        outcomes = self.outcomes("sends,window,staged", 1, HALOX_EMULATED_MPI="lying")
        self.assertEqual(outcomes, [("sends", "FAILED"), ("window", "not offered"), ("staged", "passed")])
        self.assertIn("a trial of p2p on device memory crashed", self.summary)
        self.assertEqual(self.outcomes("sends", 0, HALOX_EMULATED_MPI="unaware"), [("sends", "not offered")])

    def test_wrong_bytes_between_ranks_are_a_failure(self):
        self.assertEqual(self.outcomes("sends", 1, HALOX_EMULATED_FAULT="garble"), [("sends", "FAILED")])
        self.assertIn("delivered wrong bytes", self.summary)

    def test_a_hang_loses_only_its_own_step(self):
        outcomes = self.outcomes("ipc,graphs", 1, seconds=2, HALOX_EMULATED_FAULT="lose-signal")
        self.assertEqual(outcomes, [("ipc", "FAILED: out of time"), ("graphs", "FAILED: out of time")])
        wait_for(lambda: not self.processes_here())

    def test_a_gpu_in_exclusive_mode_takes_one_rank(self):
        outcomes = self.outcomes("sends,staged,suite-library", 1, HALOX_EMULATED_EXCLUSIVE=self.folder)
        self.assertEqual(outcomes, [("sends", "FAILED"), ("staged", "passed"), ("suite-library", "passed")])
        self.assertIn("Start MPS", self.summary)


@needs_cuda
class Paths(HaloxTest):
    def probe(self, **environment):
        """With osc/pt2pt, a window that cannot take device memory crashes, and does not hang."""
        self.write("launcher", DEVICE_CHECKS).chmod(0o755)
        doctor = [EMULATED, "doctor", "--launcher", "./launcher", "--timeout", 300]
        done = self.call(*doctor, LAUNCH=LAUNCH, OMPI_MCA_osc="sm,pt2pt", **environment)
        self.write("doctor.log", done.out)

    def assert_verdicts(self, status, of_sends, of_windows, **environment):
        done = self.call(ROOT / "tests/gpu_paths.sh", EMULATED, "doctor.log", status=status, **environment)
        verdicts = dict(line.split(maxsplit=1) for line in done.out.splitlines())
        self.assertEqual(list(verdicts), SENDS + WINDOWS + OPTIONAL)
        for method in SENDS + WINDOWS:
            self.assertTrue(verdicts[method].startswith(of_sends if method in SENDS else of_windows), done.out)
        return verdicts

    def test_staging_fails_it_where_the_mpi_offers_more(self):
        self.probe(HALOX_EMULATED_MPI="send-only")
        verdicts = self.assert_verdicts(0, "device buffers ran", "staged", HALOX_EMULATED_MPI="send-only")
        self.assertEqual([verdicts["ipc"], verdicts["ipc+graph"]], ["device buffers ran"] * 2)
        self.assertRegex(verdicts["nccl"], "^not offered: ranks 0 and 1 share the GPU")
        no_trial = {"HALOX_EMULATED_MPI": "send-only", "HALOX_TRIAL": "/bin/false"}
        self.assert_verdicts(1, "FAILED: this MPI offers device buffers, but halox staged", "staged", **no_trial)

    def test_what_works_counts_as_offered_though_the_library_says_no(self):
        modest = {"HALOX_EMULATED_MPI": "aware", "HALOX_EMULATED_FAULT": "deny", "HALOX_EMULATED_GPUS": 2}
        self.probe(**modest)
        verdicts = self.assert_verdicts(0, "device buffers ran", "device buffers ran", **modest)
        self.assertEqual([verdicts[path] for path in OPTIONAL[1:]], ["device buffers ran"] * 4)

    def test_staging_fails_it_where_a_window_works(self):
        self.probe(HALOX_EMULATED_MPI="aware")
        refusing = {"HALOX_EMULATED_MPI": "aware", "HALOX_EMULATED_FAULT": "no-device-window,no-ipc"}
        verdicts = self.assert_verdicts(1, "device buffers ran", "FAILED: this MPI offers device buffers", **refusing)
        self.assertRegex(verdicts["ipc"], "^FAILED: .*no link uses ipc")
        self.assertEqual(verdicts["ipc+graph"], "FAILED: no graph ran")

    def test_it_fails_without_doctors_table(self):
        self.write("doctor.log", "")
        self.assert_verdicts(1, "FAILED: doctor", "FAILED: doctor")


if __name__ == "__main__":
    main()
