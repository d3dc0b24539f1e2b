"""A fault on one rank ends the job with one message, a failing status, and no process left.

A fault that strikes once the exchange exists is tried with every method.
"""

import os
import re
import signal

from harness import (
    EMULATED,
    HALOX,
    HAS_HDF5,
    IN_STREAM,
    LAUNCH,
    METHODS,
    SANITIZED,
    HaloxTest,
    main,
    needs_cuda,
    sets,
    wait_for,
)

ENDLESS = sets("time={steps: 1e14, check_every: 5}", "exchange.depth=1")
SHORT_TIMEOUT = sets("exchange.timeout=0.5")
HANG = 60  # Seconds after which a job counts as hung; the default exchange.timeout is far longer.


class Faults(HaloxTest):
    def each_method(self, test):
        for method in METHODS:
            with self.subTest(method):
                test(method, [*ENDLESS, *sets(f"exchange.method={method}")])

    def start_with_odd_rank(self, prefix, flags, program=EMULATED, others=1, **environment):
        """The last rank is started through the words of `prefix`."""
        rank = [program, "run", "run.yaml", *flags]
        return self.start(LAUNCH, "-n", others, *rank, ":", "-n", 1, *prefix, *rank, **environment)

    def start_with_fault(self, fault, flags, **more):
        return self.start_with_odd_rank(["env", f"HALOX_EMULATED_FAULT={fault}"], flags, **more)

    def assert_ends(self, job, pattern, halts_gpu=False):
        self.assertNotEqual(job.finish(HANG, halts_gpu).status, 0)
        self.assert_one_error(job)
        self.assertRegex(job.errors[0], pattern)
        wait_for(lambda: not self.processes_here(), 5)

    def test_a_killed_rank(self):
        def test(_, flags):
            # Open MPI's own default, which leaves the other ranks a second to speak.
            job = self.start_with_fault("kill-after-check:3", flags, others=2, OMPI_MCA_odls_base_sigkill_timeout=1)
            self.assert_ends(job, "rank 2 on .* was killed or crashed")

        self.each_method(test)

    def test_a_rank_that_stops_between_steps(self):
        def test(method, flags):
            job = self.start_with_fault("stop-after-check:3", [*flags, *SHORT_TIMEOUT, *sets("parallel.backend=cpu")])
            unknown = "other ranks( inside a blocking call of the exchange)?"
            # Whether MPI itself blocks on a stopped target of a window depends on the library and the transport.
            awaited = {"rma-fence": unknown}.get(method, f"(rank 1|{unknown})" if "rma" in method else "rank 1")
            self.assert_ends(job, f"rank 0 waited 0.5 s for {awaited} at step 16; .*exchange.timeout")

        self.each_method(test)

    def stop_a_rank_behind(self, method, *changes):
        flags = [*ENDLESS, *SHORT_TIMEOUT, *sets(f"exchange.method={method}", *changes)]
        return self.start_with_fault("stop-after-check:1", flags, HALOX_EMULATED_GPUS=2)

    @needs_cuda
    def test_a_rank_that_stops_while_the_others_gpus_wait_for_it(self):
        backlog_fills_before_a_check = ["exchange.graph=true", "time.check_every=600", "grid.cells=[8]"]
        for method in IN_STREAM:
            for changes in ([], ["exchange.graph=true"], backlog_fills_before_a_check):
                with self.subTest(method, changes=changes):
                    job = self.stop_a_rank_behind(method, *changes)
                    self.assert_ends(job, r"rank 0 waited 0.5 s for rank 1 at step \d+; .*timeout", halts_gpu=True)

    @needs_cuda
    def test_a_rank_that_stops_while_the_other_blocks_in_cuda(self):
        """With eight stages, the timer runs out of events before any stage's backlog is full."""
        stages = "equation={type: system, stages: [" + ", ".join(['{u: "u[1]"}'] * 8) + "]}"
        changes = "time.check_every=100", "time.dt=1", "grid.cells=[8]", "exchange.overlap=true", "parallel.tile=32x1"
        flags = [*ENDLESS, *SHORT_TIMEOUT, *sets("exchange.method=ipc", stages, *changes)]
        environment = {"HALOX_EMULATED_GPUS": 2, "HALOX_EMULATED_FAULT": "vote-alone"}
        job = self.start_with_fault("vote-alone,stop-after-check:1", flags, **environment)
        self.assert_ends(job, r"rank 0 waited 0.5 s for other ranks inside a blocking call.* at step \d+; ")

    @needs_cuda
    def test_a_transfer_by_nccl_that_fails(self):
        flags = [*ENDLESS, *sets("exchange.method=nccl")]
        job = self.start_with_fault("nccl-transfer:50", flags, HALOX_EMULATED_GPUS=2)
        self.assert_ends(job, r"rank 1: at step \d+, a transfer by NCCL failed: a system call failed", halts_gpu=True)

    def test_a_rank_that_stops_before_a_reduction(self):
        def test(_, flags):
            job = self.start_with_fault("stop-before-check:3", [*flags, *SHORT_TIMEOUT])
            self.assert_ends(job, "rank 0 waited 0.5 s for other ranks inside a reduction at step 15;")

        self.each_method(test)

    def test_a_rank_that_stops_while_auto_tunes(self):
        job = self.start_with_fault("stop-in-tuning", [*ENDLESS, *SHORT_TIMEOUT, *sets("parallel.backend=cpu")])
        self.assert_ends(job, r"rank 0 waited 0.5 s for other ranks while it tried another exchange at step \d+;")

    def test_a_rank_that_is_stopped_from_outside(self):
        job = self.start(*self.command(*ENDLESS, *SHORT_TIMEOUT, ranks=3))
        wait_for(lambda: re.search(r"^halox: step \d+ of 10{14} \(0%\), about .* left\n", job.error_so_far()))
        os.kill(self.rank_process(1), signal.SIGSTOP)
        self.assert_ends(job, r"rank [02] waited 0.5 s for .* at step \d+;")

    def test_a_rank_without_host_memory(self):
        limit = ["prlimit", f"--as={800 << 20}"]
        if SANITIZED:  # AddressSanitizer needs terabytes of address space, and has a limit of its own.
            limit = ["env", f"ASAN_OPTIONS={os.environ.get('ASAN_OPTIONS', '')}:max_allocation_size_mb=100"]
        job = self.start_with_odd_rank(limit, [*ENDLESS, *sets("grid.cells=[480,480,480]")], program=HALOX)
        self.assert_ends(job, r"rank 1: cannot allocate \d+ MiB of host memory; use a smaller grid")

    @needs_cuda
    def test_a_rank_without_device_memory_for_its_messages(self):
        def test(_, flags):
            job = self.start_with_fault("malloc:3", flags, others=2, HALOX_EMULATED_MPI="aware")
            self.assert_ends(job, r"rank 2: cudaMalloc of [1-9]\d* KiB failed: out of memory; use fewer cells")

        self.each_method(test)

    @needs_cuda
    def test_a_cuda_call_that_fails_mid_run(self):
        def test(_, flags):
            job = self.start_with_fault("launch:200", flags, others=2, HALOX_EMULATED_MPI="aware")
            self.assert_ends(job, r"rank 2: at step \d\d, a kernel launch failed")

        self.each_method(test)
        everywhere = self.start(*self.command(*ENDLESS, ranks=3, program=EMULATED), HALOX_EMULATED_FAULT="launch:200")
        self.assert_ends(everywhere, "a kernel launch failed")

    def test_a_report_that_cannot_be_written(self):
        job = self.start(*self.command(*ENDLESS, "--report", "no/such.json", ranks=2))
        self.assert_ends(job, "cannot write no/such.json: No such file or directory")
        self.assertEqual(job.status, 1)

    def test_set_up_output_and_serial_validation_have_no_deadline(self):
        output = sets("output={directory: out, every: 3}") if HAS_HDF5 else []
        rank = self.command(*SHORT_TIMEOUT, *output, *sets("validate.serial=true"), program=EMULATED)
        slow = ["env", "HALOX_EMULATED_FAULT=slow-setup,slow-output,slow-validation"]
        self.assertIn("validation  passed", self.call(LAUNCH, "-n", 1, *slow, *rank, ":", "-n", 1, *rank).out)


if __name__ == "__main__":
    main()
