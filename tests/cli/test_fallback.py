"""Which path device memory takes under faults that the emulator plants. test_real_mpi.py has those of real MPIs."""

from harness import BUILD, EMULATED, HALOX, LAUNCH, HaloxTest, main, needs_cuda, sets


@needs_cuda
class Fallback(HaloxTest):
    expected = None  # The checksum on the CPU.

    def setUp(self):
        super().setUp()
        Fallback.expected = Fallback.expected or self.checksum()

    def emulate(self, mpi, *assignments, **more):
        return self.run_halox(*sets(*assignments), program=EMULATED, ranks=2, HALOX_EMULATED_MPI=mpi, **more)

    def assert_path(self, report, buffers, evidence, reason):
        exchange = report["exchange"]
        self.assertEqual((exchange["buffers"], exchange["evidence"]), (buffers, evidence), exchange)
        self.assertIn(reason, exchange["reason"])
        self.assertEqual(report["fields"]["u"]["checksum"], self.expected)

    def test_the_report_names_the_path_and_the_evidence(self):
        self.assert_path(self.emulate("aware").report, "device", "neighbors", "passed")
        self.assert_path(self.emulate("aware", "exchange.method=rma-put").report, "device", "neighbors", "passed")
        self.assert_path(self.emulate("unaware").report, "host", "query", "returned 0")
        self.assert_path(self.emulate("lying").report, "host", "self", "p2p on device memory crashed")

    def test_one_unaware_rank_makes_all_stage(self):
        for method in ("p2p", "rma-fence"):
            rank = [EMULATED, "run", "run.yaml", "--report", "report.json", *sets(f"exchange.method={method}")]
            unaware = ["env", "HALOX_EMULATED_MPI=unaware", *rank]
            self.call(LAUNCH, "-n", 2, *rank, ":", "-n", 1, *unaware, HALOX_EMULATED_MPI="aware")
            self.assert_path(self.read_json("report.json"), "host", "query", "returned 0 on rank 2")

    def test_a_fault_between_ranks_falls_back(self):
        for fault, method, reason in [
            ("garble", "p2p", "delivered wrong bytes"),
            ("refuse", "p2p", "MPI_Isend failed"),
            ("no-device-window", "rma-fence", "MPI_Win_create failed"),
        ]:
            with self.subTest(fault):
                done = self.emulate("aware", f"exchange.method={method}", HALOX_EMULATED_FAULT=fault)
                self.assert_path(done.report, "host", "neighbors", reason)

    def test_a_gate_fails_on_wrong_bytes_that_a_run_survives(self):
        command = [LAUNCH, "-n", 2, EMULATED, "run", "run.yaml", "--require-uniform", "--report", "report.json"]
        command += sets("exchange.trial=false")  # So that the fault strikes between the ranks.
        self.call(*command, status=1, HALOX_EMULATED_MPI="aware", HALOX_EMULATED_FAULT="ghost")
        report = self.read_json("report.json")
        self.assertEqual([failure["check"] for failure in report["verdict"]["failures"]], ["data"])
        self.assert_path(report, "host", "neighbors", "delivered wrong bytes")

    def test_a_crash_or_hang_between_ranks_is_explained(self):
        for method in ("p2p", "rma-fence"):
            with self.subTest(method):
                done = self.emulate(
                    "aware",
                    f"exchange.method={method}",
                    "exchange.timeout=0.2",
                    status=None,
                    HALOX_EMULATED_FAULT="crash",
                )
                self.assert_one_error(done, "first transfer of device memory", "--set exchange.buffers=host")

    def test_without_a_trial_only_a_yes_gets_device_memory(self):
        done = self.emulate("unaware", "exchange.trial=false", HALOX_EMULATED_FAULT="no-answer")
        self.assert_path(done.report, "host", "none", "no way to be asked about device memory, and the trial is off")

    def test_without_a_verdict_auto_stages_and_points_to_doctor(self):
        self.assert_path(self.emulate("aware", HALOX_TRIAL="/bin/false").report, "host", "query", "halox doctor")
        done = self.emulate("aware", "exchange.buffers=device", HALOX_TRIAL="/bin/false")
        self.assert_path(done.report, "device", "neighbors", "passed")

    def test_a_node_has_one_trial_of_the_methods_that_auto_takes_and_none_on_the_cpu(self):
        spy = self.write("spy", f'#!/bin/sh\necho "$*" >>"$0.calls"\nexec "{EMULATED}-trial" "$@"\n')
        spy.chmod(0o755)
        self.emulate("aware", "parallel.backend=cpu", HALOX_TRIAL=spy)
        self.assertFalse((self.folder / "spy.calls").exists())
        self.emulate("aware", HALOX_TRIAL=spy)
        self.assertEqual((self.folder / "spy.calls").read_text(), "trial 0 unless-no p2p persistent\n")

    def assert_bench_blames_the_collective_alone(self, **environment):
        """Returns the reason."""
        bench = [EMULATED, "bench", "--edges", "2", "--report", "bench.json", *sets("grid.cells_per_rank=[2,2,2]")]
        self.call(LAUNCH, "-n", 2, *bench, HALOX_EMULATED_MPI="aware", HALOX_EMULATED_MEMORY_MB=64, **environment)
        unusable = [way for way in self.read_json("bench.json")["whole_steps"] if not way["usable"]]
        self.assertEqual([(way["method"], way["buffers"]) for way in unusable], [("neighbor", "device")])
        return unusable[0]["reason"]

    def test_a_method_is_not_blamed_for_anothers_crash(self):
        reason = self.assert_bench_blames_the_collective_alone(HALOX_EMULATED_FAULT="crash-collective")
        self.assertIn("a trial of neighbor on device memory crashed", reason)

    def test_a_method_is_not_blamed_for_anothers_sticky_error(self):
        trial = self.write("trial", f'#!/bin/sh\nHALOX_EMULATED_FAULT=spoil-collective exec "{EMULATED}-trial" "$@"\n')
        trial.chmod(0o755)
        self.assert_bench_blames_the_collective_alone(HALOX_TRIAL=trial)

    def test_a_named_path_that_cannot_work_fails(self):
        self.assert_one_error(
            self.run_halox(*sets("exchange.buffers=device"), status=1), "the fields are in host memory"
        )
        done = self.emulate("aware", "exchange.method=shared", "exchange.buffers=device", status=1)
        self.assert_one_error(done, "shared works on host memory only")
        done = self.emulate(
            "aware", "exchange.method=rma-put", "exchange.buffers=host", status=1, HALOX_EMULATED_FAULT="no-window"
        )
        self.assert_one_error(done, "rma-put cannot run: MPI_Win_allocate failed", "Use p2p")


class OnTheCpu(HaloxTest):
    def test_auto_does_without_windows(self):
        done = self.run_halox(
            *sets("parallel.backend=cpu"), program=EMULATED, ranks=2, HALOX_EMULATED_FAULT="no-window"
        )
        self.assertEqual(done.report["exchange"]["method"], "p2p")
        self.assertIn("MPI_Win_allocate_shared failed", done.report["exchange"]["reason"])

    def test_the_wrong_launcher_is_detected(self):
        done = self.call(HALOX, "run", "run.yaml", status=1, SLURM_STEP_NUM_TASKS=4)
        self.assert_one_error(done, "wrong launcher: SLURM_STEP_NUM_TASKS is 4", "srun --mpi=list")


class Examples(HaloxTest):
    def lines(self, *command, **environment):
        return sorted(self.call(LAUNCH, "-n", 3, *command, **environment).out.splitlines())

    def test_the_windows(self):
        self.assertEqual(
            self.lines(BUILD / "window_get"), ["rank 0 got 102 to 105", "rank 1 got 202 to 205", "rank 2 got 2 to 5"]
        )
        self.assertEqual(
            self.lines(BUILD / "shared_table"),
            [f"rank {rank} of its node sums the table to 500500" for rank in range(3)],
        )


if __name__ == "__main__":
    main()
