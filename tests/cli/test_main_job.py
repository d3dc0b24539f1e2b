"""The job that halox exists for, on two ranks, through the kernels that nvcc built and a real Open MPI 5."""

import os
import unittest

from harness import ROOT, HaloxTest, main, needs_cuda, sets

WHOLE = bool(os.environ.get("HALOX_TEST_WHOLE"))


@needs_cuda
class MainJob(HaloxTest):
    def run_on_gpu(self, file, flags, on_cpu, mpi, **environment):
        done = self.run_halox(*flags, file=file, ranks=2, real_mpi=mpi, HALOX_EMULATED_COUNTS="counts", **environment)
        report = done.report
        self.assertEqual((report["backend"], report["validation"]["passed"]), ("cuda", True))
        self.assertEqual((report["fields"], report["history"]), (on_cpu["fields"], on_cpu["history"]))
        self.assertRegex(report["versions"]["mpi"], "^Open MPI v5")
        return report["exchange"]

    def test_heat3d_over_device_sends_a_device_window_and_the_host(self):
        file = ROOT / "inputs/heat3d.yaml"
        flags = [] if WHOLE else sets("time.steps=7", f"validate.reference={self.folder / 'short.yaml'}")
        write = [] if WHOLE else ["--write-reference", self.folder / "short.yaml"]
        on_cpu = self.run_halox(*flags, *write, file=file, ranks=2).report
        for mpi, cuda_support, method, depth, buffers in [
            ("openmpi5-ob1", 1, "p2p", "auto", "device"),
            ("openmpi5-ucx", 1, "rma-put", 2, "device"),
            ("openmpi5-ob1", 0, "p2p", "auto", "host"),
        ]:
            with self.subTest(mpi=mpi, method=method):
                # Left to choose, the tuner may find staging faster.
                pinned = "device" if buffers == "device" else "auto"
                how = sets(f"exchange={{method: {method}, depth: {depth}, buffers: {pinned}}}")
                exchange = self.run_on_gpu(file, [*flags, *how], on_cpu, mpi, OMPI_MCA_opal_cuda_support=cuda_support)
                self.assertEqual((exchange["method"], exchange["buffers"]), (method, buffers))
                calls = self.read_json("counts.0.json").get("driver_calls", {})
                self.assertEqual(any(name.startswith("cuMemcpy") for name in calls), buffers == "device", calls)

    @unittest.skipUnless(WHOLE, "solver.gpu_cases runs it shortened")
    def test_the_published_jacobi_problem(self):
        file = ROOT / "tests/cases/published-jacobi.yaml"
        self.run_on_gpu(file, [], self.run_halox(file=file, ranks=2).report, "openmpi5-ucx")


if __name__ == "__main__":
    main()
