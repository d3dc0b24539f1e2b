"""tests/gpu.sh cannot pass by accident."""

from harness import EMULATED, LAUNCH, METHODS, ROOT, HaloxTest, main, needs_cuda

SENDS, WINDOWS = METHODS[:3], METHODS[3:7]
OPTIONAL = ["partitioned", "ipc", "ipc+graph", "nccl", "nccl+graph"]


class GpuScript(HaloxTest):
    def test_it_refuses_a_machine_without_a_gpu(self):
        no_gpu = self.write("nvidia-smi", "#!/bin/sh\nexit 6\n")
        no_gpu.chmod(0o755)
        self.assertIn("no GPU", self.call(ROOT / "tests/gpu.sh", status=1, PATH=f"{self.folder}:/usr/bin:/bin").err)


@needs_cuda
class Paths(HaloxTest):
    def probe(self, **environment):
        doctor = [EMULATED, "doctor", "--launcher", f"'{LAUNCH}' -n 2", "--timeout", 1.5]
        self.write("doctor.log", self.call(*doctor, **environment).out)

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
