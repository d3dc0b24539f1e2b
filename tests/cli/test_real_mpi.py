"""The fallback and doctor's advice, against real CUDA-aware MPIs that are set up wrongly."""

import os

from harness import BUILD, EMULATED, FULL, HALOX, ON_MPI, REAL_MPIS, HaloxTest, main, needs_cuda, sets

SUPPORT_OFF = {"OMPI_MCA_opal_cuda_support": 0}
NO_CUDA_COPY = {"UCX_TLS": "self,sm"}
NO_DRIVER = {"HALOX_EMULATED_DRIVER": "off"}
# A launcher for doctor. Outside the full run it starts only these checks on device memory, and lets the others pass.
LAUNCHER = """#!/bin/sh
case $3:$4 in
  : | ring:device | p2p:device | rma-put:device | $MORE) exec "$ON_MPI" "$MPI" 2 "$@" ;;
  *) echo "halox-trial: result works" ;;
esac
"""


@needs_cuda
class Fallback(HaloxTest):
    def assert_path(self, mpi, environment, method, expected, reason):
        with self.subTest(mpi=mpi, method=method, **environment):
            report = self.run_halox(*sets(f"exchange.method={method}"), ranks=2, real_mpi=mpi, **environment).report
            self.assertEqual((report["exchange"]["buffers"], report["exchange"]["evidence"]), expected, report)
            self.assertIn(reason, report["exchange"]["reason"])
            self.assertEqual(report["fields"]["u"]["checksum"], self.checksum())

    def test_open_mpi_5_says_no_without_cuda_support_or_a_driver(self):
        self.assert_path("openmpi5-ob1", SUPPORT_OFF, "p2p", ("host", "query"), "returned 0")
        self.assert_path("openmpi5-ucx", NO_DRIVER, "rma-put", ("host", "query"), "returned 0")

    def test_open_mpi_4_says_yes_without_them_and_crashes_in_the_trial(self):
        self.assert_path("openmpi4", SUPPORT_OFF, "p2p", ("host", "self"), "p2p on device memory crashed")
        self.assert_path("openmpi4", NO_DRIVER, "persistent", ("host", "self"), "persistent on device memory crashed")

    def test_so_does_open_mpi_5_over_a_ucx_without_cuda_copy(self):
        self.assert_path("openmpi5-ucx", NO_CUDA_COPY, "p2p", ("host", "self"), "p2p on device memory crashed")

    def test_sends_can_work_where_windows_do_not(self):
        self.assert_path("openmpi5-ob1", NO_CUDA_COPY, "p2p", ("device", "neighbors"), "passed")
        self.assert_path("openmpi5-ob1", NO_CUDA_COPY, "rma-pscw", ("host", "self"), "rma-pscw on device memory")

    def test_demanding_device_buffers_overrules_a_no_where_ucx_can_do_it(self):
        done = self.run_halox(*sets("exchange.buffers=device"), ranks=2, real_mpi="openmpi5-ucx", **SUPPORT_OFF)
        self.assertEqual(done.report["exchange"]["buffers"], "device")
        self.assertEqual(done.report["fields"]["u"]["checksum"], self.checksum())

    def test_but_not_a_failed_trial(self):
        demand = {"ranks": 2, "real_mpi": "openmpi4", **SUPPORT_OFF}
        done = self.run_halox(*sets("exchange.buffers=device"), status=1, **demand)
        self.assert_one_error(done, "cannot use device buffers: a trial", "OMPI_MCA_opal_cuda_support=1")
        done = self.run_halox(*sets("exchange={buffers: device, trial: false}"), status=None, **demand)
        self.assert_one_error(done, "MPI crashed in its first transfer")

    def test_ipc_leaves_gpus_without_peer_access_to_mpi(self):
        no_peers = {"HALOX_EMULATED_GPUS": 2, "HALOX_EMULATED_PEERS": "off"}
        self.assert_path("openmpi4", no_peers, "ipc", ("device", "neighbors"), "have no peer access")


@needs_cuda
class Doctor(HaloxTest):
    def assert_findings(self, mpi, environment, says, of_sends, of_windows, *phrases):
        self.write("launcher", LAUNCHER).chmod(0o755)
        flags = ["--launcher", "./launcher", "--timeout", 300, "--report", "doctor.json"]
        done = self.call(EMULATED, "doctor", *flags, ON_MPI=ON_MPI, MPI=mpi, MORE="*" if FULL else "", **environment)
        checks = self.read_json("doctor.json")["checks"]
        found = [checks[name]["device"]["result"] for name in ("ring", "p2p", "rma-put")]
        # A library that cannot make the window may refuse it on one rank before it crashes on the other.
        self.assertEqual(found[2].replace("refused", "crashed"), of_windows, done.out)
        self.assertEqual(found[:2], [of_sends, of_sends], done.out)
        for phrase in (f"the library says {says}", *phrases):
            self.assertIn(phrase, done.out)
        return done

    def test_a_right_set_up_gets_no_advice(self):
        done = self.assert_findings("openmpi4", {}, "yes", "works", "works", "buffers: device")
        self.assertNotIn("To fix", done.out)

    def test_cuda_support_that_is_switched_off(self):
        # Otherwise the kernel copies for a window, and this MPI retries the bad address without end.
        own_copies = {"OMPI_MCA_osc": "sm,pt2pt", **SUPPORT_OFF}
        self.assert_findings("openmpi4", own_copies, "yes", "crashed", "crashed", "set OMPI_MCA_opal_cuda_support=1")

    def test_ucx_tls_without_cuda_copy(self):
        self.assert_findings("openmpi5-ucx", NO_CUDA_COPY, "yes", "crashed", "crashed", "self,sm leaves out cuda_copy")

    def test_no_driver(self):
        self.assert_findings("openmpi5-ob1", NO_DRIVER, "no", "crashed", "crashed", "find libcuda.so.1")


@needs_cuda
class Script(HaloxTest):
    def test_ranks_that_share_a_core_get_their_ghosts_through_full_queues(self):
        line = sets("grid.cells=128x128x2", "parallel.process_grid=1x1x2", "time={steps: 2}", "exchange.depth=1")
        expected = self.checksum(*line[:2], *line[4:])
        core = min(os.sched_getaffinity(0))
        for mpi, method in zip(REAL_MPIS, ["rma-fence", "rma-get", "rma-pscw"]):
            flags = [*line, *sets(f"exchange.method={method}", "exchange.buffers=device"), "--report", "job.json"]
            self.call("taskset", "-c", core, *self.command(*flags, ranks=2, real_mpi=mpi), UCX_MM_FIFO_SIZE=4)
            self.assertEqual(self.read_json("job.json")["fields"]["u"]["checksum"], expected, method)

    def test_it_names_what_is_wrong_with_its_arguments(self):
        for words, cause in [
            (["openmpi6", 2, EMULATED], "use openmpi5-ob1, openmpi5-ucx or openmpi4"),
            (["openmpi4", "two", EMULATED], "RANKS must be a whole number"),
            (["openmpi4", 2], "NAME RANKS PROGRAM"),
            (["openmpi4", 2, HALOX], "is not a program for the emulator"),
        ]:
            self.assertIn(cause, self.call(ON_MPI, *words, status=2, HALOX_BUILD=BUILD).err)
        self.assertIn("tests/run.sh", self.call(ON_MPI, "openmpi4", 2, "true", status=2, HALOX_BUILD=self.folder).err)


if __name__ == "__main__":
    main()
