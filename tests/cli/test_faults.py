"""A fault on one rank ends the job with one message, a failing status, and no process left.

A fault that strikes once the exchange exists is tried with methods of several families, and in the full run with all.
"""

import contextlib
import itertools
import os
import re
import signal

from busy_machine import first_decisive
from harness import (
    EMULATED,
    FULL,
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
TIMEOUTS = (0.5, 5, 30)  # Seconds. A longer one is taken if a sound rank was so slow as to miss the one before.
HANG = 240  # Seconds after which a job counts as hung; the default exchange.timeout is longer.
# The tuner's reductions fall on steps that the clock picks, and would change where a rank is found waiting.
UNTUNED_ON_CPU = sets("parallel={backend: cpu, tile: 12x10}", "exchange.overlap=false")
UNTUNED_ON_GPU = sets("parallel.tile=32x1", "exchange.overlap=true")


class Faults(HaloxTest):
    def each_method(self, test, usual):
        for method in METHODS if FULL else usual:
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
        wait_for(lambda: not self.processes_here())

    def assert_times_out(self, start, pattern, halts_gpu=False):
        """`start` takes the flags of a timeout, and gives a job. In `pattern`, SECONDS stands for that timeout."""

        def attempt(seconds):
            job = start(sets(f"exchange.timeout={seconds}"))
            job.popen.wait(HANG)
            return job, pattern.replace("SECONDS", str(seconds))

        def only_the_fault_timed_out(outcome):
            job, expected = outcome
            return all(re.search(expected, line) for line in job.error_so_far().splitlines() if " waited " in line)

        self.assert_ends(*first_decisive(attempt, TIMEOUTS, only_the_fault_timed_out), halts_gpu)

    def test_a_killed_rank(self):
        # The shell outlives its rank, so that the launcher does not end the other ranks before they have spoken.
        killed = ["sh", "-c", '"$@"; exec sleep infinity', "sh", "env", "HALOX_EMULATED_FAULT=kill-after-check:3"]

        def test(_, flags):
            self.assert_ends(self.start_with_odd_rank(killed, flags, others=2), "rank 2 on .* was killed or crashed")

        self.each_method(test, ["p2p", "rma-put", "shared"])

    def test_a_rank_that_stops_between_steps(self):
        def test(method, flags):
            unknown = "other ranks( inside a blocking call of the exchange)?"
            # Whether MPI itself blocks on a stopped target of a window depends on the library and the transport.
            awaited = {"rma-fence": unknown}.get(method, f"(rank 1|{unknown})" if "rma" in method else "rank 1")
            self.assert_times_out(
                lambda timeout: self.start_with_fault("stop-after-check:3", [*flags, *timeout, *UNTUNED_ON_CPU]),
                f"rank 0 waited SECONDS s for {awaited} at step 16; .*exchange.timeout",
            )

        self.each_method(test, ["persistent", "rma-fence", "rma-pscw", "shared"])

    def stopping_a_rank_behind(self, method, *changes):
        """The votes on signals go by the clock, so a rank that runs ahead must not be held up by one."""
        flags = [*ENDLESS, *UNTUNED_ON_GPU, *sets(f"exchange.method={method}", *changes)]
        environment = {"HALOX_EMULATED_GPUS": 2, "HALOX_EMULATED_FAULT": "vote-alone"}
        return lambda timeout: self.start_with_fault("vote-alone,stop-after-check:1", [*flags, *timeout], **environment)

    @needs_cuda
    def test_a_rank_that_stops_while_the_others_gpus_wait_for_it(self):
        graph = ["exchange.graph=true"]
        backlog_fills_before_a_check = [*graph, "time.check_every=600", "grid.cells=[8]"]
        cases = list(itertools.product(IN_STREAM, ([], graph, backlog_fills_before_a_check)))
        for method, changes in cases if FULL else cases[::2]:
            with self.subTest(method, changes=changes):
                pattern = r"rank 0 waited SECONDS s for rank 1 at step \d+; .*timeout"
                self.assert_times_out(self.stopping_a_rank_behind(method, *changes), pattern, halts_gpu=True)

    @needs_cuda
    def test_a_rank_that_stops_while_the_other_blocks_in_cuda(self):
        """With eight stages, the timer runs out of events before any stage's backlog is full."""
        stages = "equation={type: system, stages: [" + ", ".join(['{u: "u[1]"}'] * 8) + "]}"
        self.assert_times_out(
            self.stopping_a_rank_behind("ipc", stages, "time.check_every=100", "time.dt=1", "grid.cells=[8]"),
            r"rank 0 waited SECONDS s for other ranks inside a blocking call.* at step \d+; ",
        )

    @needs_cuda
    def test_a_transfer_by_nccl_that_fails(self):
        flags = [*ENDLESS, *sets("exchange.method=nccl")]
        job = self.start_with_fault("nccl-transfer:50", flags, HALOX_EMULATED_GPUS=2)
        self.assert_ends(job, r"rank 1: at step \d+, a transfer by NCCL failed: a system call failed", halts_gpu=True)

    def test_a_rank_that_stops_before_a_reduction(self):
        def test(_, flags):
            self.assert_times_out(
                lambda timeout: self.start_with_fault("stop-before-check:3", [*flags, *timeout]),
                "rank 0 waited SECONDS s for other ranks inside a reduction at step 15;",
            )

        self.each_method(test, ["neighbor", "rma-get"])

    def test_a_rank_that_stops_while_auto_tunes(self):
        flags = [*ENDLESS, *sets("parallel.backend=cpu")]
        self.assert_times_out(
            lambda timeout: self.start_with_fault("stop-in-tuning", [*flags, *timeout]),
            r"rank 0 waited SECONDS s for other ranks while it tried another exchange at step \d+;",
        )

    def test_a_rank_that_is_stopped_from_outside(self):
        def attempt(seconds):
            job = self.start(*self.command(*ENDLESS, *sets(f"exchange.timeout={seconds}"), ranks=3))
            wait_for(job.error_so_far, HANG)
            with contextlib.suppress(LookupError, OSError):  # A job that has timed out by itself has no rank to stop.
                os.kill(self.rank_process(1), signal.SIGSTOP)
            job.popen.wait(HANG)
            return job, seconds

        progress = re.compile(r"^halox: step \d+ of 10{14} \(0%\), about .* left\n")
        job, seconds = first_decisive(attempt, TIMEOUTS, lambda outcome: progress.match(outcome[0].error_so_far()))
        self.assertRegex(job.error_so_far(), progress)
        self.assert_ends(job, rf"rank [02] waited {seconds} s for .* at step \d+;")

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

        self.each_method(test, ["neighbor", "rma-pscw", "shared"])

    @needs_cuda
    def test_a_cuda_call_that_fails_mid_run(self):
        def test(_, flags):
            job = self.start_with_fault("launch:200", flags, others=2, HALOX_EMULATED_MPI="aware")
            self.assert_ends(job, r"rank 2: at step \d\d, a kernel launch failed")

        self.each_method(test, ["p2p", "rma-fence"])
        everywhere = self.start(*self.command(*ENDLESS, ranks=3, program=EMULATED), HALOX_EMULATED_FAULT="launch:200")
        self.assert_ends(everywhere, "a kernel launch failed")

    def test_a_report_that_cannot_be_written(self):
        job = self.start(*self.command(*ENDLESS, "--report", "no/such.json", ranks=2))
        self.assert_ends(job, "cannot write no/such.json: No such file or directory")
        self.assertEqual(job.status, 1)

    def test_a_rank_that_never_makes_its_exchange_ends_the_job(self):
        if not FULL:
            self.skipTest("it waits for a minute")
        rank = self.command(*sets("exchange.timeout=1"), program=EMULATED)
        stuck = ["env", "HALOX_EMULATED_FAULT=slow-setup", f"HALOX_EMULATED_PAUSE={2 * HANG}"]
        done = self.start(LAUNCH, "-n", 1, *stuck, *rank, ":", "-n", 1, *rank).finish(HANG)
        self.assertEqual(done.status, 1)
        self.assertIn("waited 61 s for other ranks while it made an exchange", done.err)

    def test_set_up_output_and_serial_validation_have_no_deadline(self):
        output = sets("output={directory: out, every: 3}") if HAS_HDF5 else []

        def attempt(seconds):
            flags = sets(f"exchange.timeout={seconds}", "validate.serial=true")
            rank = self.command(*flags, *output, "--overwrite", program=EMULATED)
            pause = f"HALOX_EMULATED_PAUSE={int(seconds) + 3}"  # Longer than the timeout and the watchdog's grace.
            slow = ["env", "HALOX_EMULATED_FAULT=slow-setup,slow-output,slow-validation", pause]
            return self.start(LAUNCH, "-n", 1, *slow, *rank, ":", "-n", 1, *rank).finish(HANG)

        done = first_decisive(attempt, TIMEOUTS, lambda done: " waited " not in done.err)
        self.assertEqual(done.status, 0, done.err)
        self.assertIn("validation  passed", done.out)


if __name__ == "__main__":
    main()
