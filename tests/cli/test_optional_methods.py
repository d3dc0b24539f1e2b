"""partitioned, ipc, nccl and graphs: what a run says of them, and why it refuses one."""

from harness import EMULATED, HALOX, IN_STREAM, LAUNCH, HaloxTest, main, needs_cuda, sets


class Partitioned(HaloxTest):
    def test_it_runs_or_names_the_mpi_that_lacks_it(self):
        flags = sets("exchange.method=partitioned")
        if not self.mpi_has_partitions():
            done = self.run_halox(*flags, ranks=2, status=1)
            self.assert_one_error(done, "partitioned cannot run", "MPI 4, and this is Open MPI v", "use persistent")
            return
        expected = self.checksum()
        self.assertEqual(self.checksum(*flags, ranks=3), expected)
        for mpi, buffers in [("aware", "device"), ("lying", "host")]:
            report = self.run_halox(*flags, ranks=3, program=EMULATED, HALOX_EMULATED_MPI=mpi).report
            self.assertEqual(report["fields"]["u"]["checksum"], expected)
            self.assertEqual(report["exchange"]["buffers"], buffers if report["backend"] == "cuda" else "host")


class OnCpu(HaloxTest):
    def test_a_method_in_a_stream_is_refused(self):
        for method in IN_STREAM:
            done = self.run_halox(*sets(f"exchange.method={method}"), ranks=2, status=1)
            self.assert_one_error(done, f"{method} cannot run: it moves GPU memory", "use shared or p2p")

    def test_no_graph_runs(self):
        done = self.run_halox(*sets("exchange.graph=true"))
        self.assertIs(done.report["exchange"]["graph"], False)
        self.assertIn("none ran, since this is a CPU run", done.out)

    def test_the_program_needs_neither_nccl_nor_a_driver_to_start(self):
        libraries = self.call("ldd", HALOX).out
        self.assertIn("libmpi", libraries)
        self.assertNotRegex(libraries, r"libnccl|libcuda\.")


@needs_cuda
class OnGpu(HaloxTest):
    def run_on_gpus(self, exchange, *changes, ranks=2, gpus=8, **more):
        """The MPI has no CUDA support unless `more` gives it some."""
        flags = sets(f"exchange={{{exchange}}}", "time.steps=12", *changes)
        return self.run_halox(*flags, ranks=ranks, program=EMULATED, HALOX_EMULATED_GPUS=gpus, **more)

    def assert_ran(self, done, method, buffers, graph):
        self.assertEqual(done.report["fields"]["u"]["checksum"], self.checksum(*sets("time.steps=12")))
        self.assertEqual(
            [done.report["exchange"][key] for key in ("method", "buffers", "graph")], [method, buffers, graph]
        )

    def test_they_need_no_cuda_support_in_mpi(self):
        for method, gpus in [("ipc", 1), ("nccl", 3)]:
            done = self.run_on_gpus(f"method: {method}, graph: true", ranks=3, gpus=gpus)
            self.assert_ran(done, method, "device", True)
            self.assertIn("rounds were replayed as CUDA graphs", done.out)

    def test_auto_takes_none_of_them_and_loads_no_nccl(self):
        done = self.run_on_gpus("method: auto, graph: auto", HALOX_NCCL="no-such.so")
        self.assert_ran(done, "p2p", "host", False)
        self.assertNotIn("graph", done.out)

    def test_a_graph_that_cannot_run_is_explained(self):
        done = self.run_on_gpus("method: p2p, graph: true")
        self.assert_ran(done, "p2p", "host", False)
        self.assertIn("none ran, since MPI needs the host in every round", done.out)
        self.assertIn("no round came twice", self.run_on_gpus("method: ipc, graph: true", "time.steps=1").out)

    def test_ipc_leaves_other_nodes_to_p2p(self):
        for mpi, buffers in [("unaware", "host"), ("aware", "device")]:
            nodes = {"HALOX_EMULATED_NODES": 2, "HALOX_EMULATED_MPI": mpi}
            done = self.run_on_gpus("method: ipc, graph: true, trial: false", ranks=4, **nodes)
            self.assert_ran(done, "ipc", "device", False)
            self.assertRegex(done.out, f"some links use p2p on {buffers} buffers, since rank .* is on another node")

    def test_ipc_leaves_what_it_cannot_map_to_p2p(self):
        done = self.run_on_gpus("method: ipc", HALOX_EMULATED_FAULT="no-ipc")
        self.assert_ran(done, "p2p", "host", False)
        self.assertIn("no link uses ipc, since rank 0's neighbour 1 cannot be mapped (cudaIpcOpenMemHandle", done.out)
        # In a ring of three, each rank maps its first neighbour alone. So rank 2 maps rank 0, but not the reverse.
        done = self.run_on_gpus("method: ipc", "parallel.process_grid=1x1x3", ranks=3, HALOX_EMULATED_FAULT="no-ipc:2")
        self.assert_ran(done, "ipc", "device", False)
        self.assertIn("some links use p2p on host buffers, since rank 0's neighbour 2 cannot be mapped", done.out)

    def test_bench_goes_on_after_a_first_exchange_that_fails_or_hangs(self):
        flags = sets("grid.cells_per_rank=[2,2,2]", "exchange={timeout: 1, buffers: device}")
        bench = [LAUNCH, "-n", 2, EMULATED, "bench", "--edges", 2, "--report", "bench.json", *flags]
        machine = {"HALOX_EMULATED_MPI": "aware", "HALOX_EMULATED_GPUS": 2, "HALOX_EMULATED_MEMORY_MB": 64}
        for fault, methods, reason in [
            ("nccl-transfer", ["nccl"], "failed (a transfer by NCCL failed"),
            ("lose-signal", IN_STREAM, "did not finish (rank 0 waited 1 s for rank 1"),
        ]:
            self.call(*bench, HALOX_EMULATED_FAULT=fault, **machine)
            unusable = [way for way in self.read_json("bench.json")["whole_steps"] if not way["usable"]]
            self.assertEqual([way["method"] for way in unusable], methods)
            for way in unusable:
                self.assertIn(f"cannot run: the first exchange of device memory {reason}", way["reason"])

    def test_refusals(self):
        for exchange, more, phrases in [
            ("method: ipc, buffers: host", {}, ["it has no host buffers"]),
            ("method: nccl", {"gpus": 1}, ["ranks 0 and 1 share the GPU", "start one rank a GPU, or use ipc"]),
            ("method: nccl", {"HALOX_EMULATED_MIG": 2}, ["ranks 0 and 1 share the GPU"]),
            ("method: nccl", {"HALOX_NCCL": "no-such.so"}, ["NCCL cannot be loaded (no-such.so", "HALOX_NCCL"]),
            ("method: nccl", {"HALOX_NCCL": "libm.so.6"}, ["NCCL cannot be loaded", "ncclGetUniqueId"]),
            ("method: nccl", {"HALOX_EMULATED_FAULT": "nccl-init"}, ["ncclCommInitRank failed", "NCCL_DEBUG"]),
        ]:
            with self.subTest(exchange, **more):
                self.assert_one_error(self.run_on_gpus(exchange, status=1, **more), " cannot run: ", *phrases)


if __name__ == "__main__":
    main()
