"""Which GPU a rank gets, whether the run fits on it, and what is said when something is amiss."""

import re

from harness import EMULATED, HALOX, LAUNCH, OPTIONS, ROOT, HaloxTest, main, needs_cuda, sets


class WithoutGpu(HaloxTest):
    def test_without_a_gpu_auto_takes_the_cpu_and_cuda_fails(self):
        self.assertEqual(self.run_halox(program=EMULATED, HALOX_EMULATED_GPUS=0).report["backend"], "cpu")
        self.assert_one_error(self.run_halox(*sets("parallel.backend=cuda"), ranks=2, status=1), "cannot run on GPUs")


@needs_cuda
class Choice(HaloxTest):
    def run_bound(self, *flags, status=0, **environment):
        """Two ranks, each of which sees one GPU: the node's first and its second."""
        first, second = (
            ["env", f"HALOX_EMULATED_FIRST_GPU={gpu}", *self.command(*flags, "--quiet", program=EMULATED)]
            for gpu in (0, 1)
        )
        return self.call(LAUNCH, "-n", 1, *first, ":", "-n", 1, *second, status=status, **environment)

    def test_an_unaware_mpi_is_staged_with_the_same_bits(self):
        report = self.run_halox(program=EMULATED, ranks=2).report
        self.assertEqual((report["backend"], report["device"]), ("cuda", "emulated"))
        self.assertEqual((report["exchange"]["buffers"], report["exchange"]["evidence"]), ("host", "query"))
        self.assertEqual(report["fields"]["u"]["checksum"], self.checksum())

    def test_each_rank_takes_its_own_gpu_and_sharing_is_warned_of(self):
        done = self.run_halox("--quiet", program=EMULATED, ranks=2, HALOX_EMULATED_GPUS=4)
        self.assertEqual(([rank["gpu"][0] for rank in done.report["placement"]], done.err), (["0", "1"], ""))
        done = self.run_halox(*sets("parallel.devices=[3,3]"), program=EMULATED, ranks=2, HALOX_EMULATED_GPUS=4)
        self.assertEqual(done.err.count("share 1 GPU while 3 more stand idle"), 1)
        done = self.run_halox(*sets("parallel.devices=[0,7]"), program=EMULATED, ranks=2, status=1)
        self.assert_one_error(done, "GPU 7 was asked for")

    def test_hiding_the_other_gpus_is_warned_of_where_it_matters(self):
        warned = self.run_bound(HALOX_EMULATED_MPI="aware").err
        self.assertRegex(warned, r"\Ahalox: warning: each rank on .* sees only its own GPU.*--gpu-bind=none.*\n\Z")
        self.assertEqual(self.run_bound(HALOX_EMULATED_MPI="unaware").err, "")
        self.assertEqual(self.run_bound(*sets("exchange.buffers=host"), HALOX_EMULATED_MPI="aware").err, "")
        self.assertEqual(self.run_halox("--quiet", program=EMULATED, ranks=2, HALOX_EMULATED_MPI="aware").err, "")

    def test_mig_slices_are_gpus_of_their_own(self):
        fills_one = sets("grid={cells_per_rank: [64,64,128]}", "parallel.backend=cuda")
        done = self.run_bound(*fills_one, HALOX_EMULATED_MIG=2, HALOX_EMULATED_MEMORY_MB=12, HALOX_EMULATED_MPI="aware")
        self.assertEqual(done.err, "")

    def test_gpus_in_exclusive_mode_take_a_trial_and_then_one_rank(self):
        exclusive = {"HALOX_EMULATED_EXCLUSIVE": self.folder, "HALOX_EMULATED_MPI": "aware", "program": EMULATED}
        report = self.run_halox(ranks=2, HALOX_EMULATED_GPUS=2, **exclusive).report
        self.assertEqual(report["exchange"]["buffers"], "device")
        done = self.run_halox(*sets("parallel.backend=cuda"), ranks=2, status=1, **exclusive)
        self.assert_one_error(done, "a GPU in exclusive mode takes one rank")

    def test_each_architecture_of_the_build_gives_the_cpus_bits(self):
        flags = sets("parallel.backend=cuda", "exchange.depth=3", "boundary={neumann: 1}")
        expected = self.checksum(*flags[2:])
        capabilities = re.findall(r"(\d+)(?:;|$|-virtual)", OPTIONS["architectures"])
        if not capabilities:
            self.skip_outside_ci("the build names no architecture that has PTX")
        for capability in capabilities:
            self.assertEqual(self.checksum(*flags, program=EMULATED, HALOX_EMULATED_CAPABILITY=capability), expected)

    def test_a_card_that_the_build_lacks_gets_advice_that_works(self):
        oldest = min(int(number) for number in re.findall(r"\d+", OPTIONS["architectures"]))
        for capability, advice in [
            (61, "needs compute capability 7.0"),
            (70, "with CUDA 12, the last that knows this GPU, and CUDAARCHS=70"),
            (75, "with CUDAARCHS=75"),
        ]:
            if capability < oldest:
                cuda = sets("parallel.backend=cuda")
                done = self.run_halox(*cuda, program=EMULATED, status=1, HALOX_EMULATED_CAPABILITY=capability)
                self.assert_one_error(done, "cannot run this build", advice)


class DefaultArchitectures(HaloxTest):
    def chosen(self, toolkit_knows, cards):
        for name, lines in [("nvcc", [f"sm_{number}" for number in toolkit_knows]), ("nvidia-smi", cards)]:
            self.write(name, "#!/bin/sh\n" + "".join(f"echo {line}\n" for line in lines)).chmod(0o755)
        script = f"""cmake_minimum_required(VERSION 3.22)
            include("{ROOT}/cmake/CudaArchitectures.cmake")
            halox_default_architectures(chosen)
            message(STATUS "${{chosen}}")"""
        self.write("choose.cmake", script)
        done = self.call(OPTIONS["cmake"], "-DCMAKE_CUDA_COMPILER=nvcc", "-P", "choose.cmake", PATH=self.folder)
        return done.out.removeprefix("-- ").strip(), " ".join(done.err.split())

    def test_they_cover_common_cards_and_those_that_are_present(self):
        cuda_12, cuda_13 = [60, 70, 75, 80, 86, 90], [75, 80, 86, 90, 120]
        self.assertEqual(self.chosen(cuda_12, []), ("70;75;80;90", ""))
        self.assertEqual(self.chosen(cuda_12, ["12.0"]), ("70;75;80;90", ""))
        self.assertEqual(self.chosen(cuda_13, ["12.0", "8.6", "8.6"]), ("75;80;86;90;120", ""))
        self.assertIn("(sm_70). Use CUDA 12", self.chosen(cuda_13, ["7.0"])[1])
        self.assertIn("too old", self.chosen(cuda_12, ["6.0"])[1])


@needs_cuda
class Memory(HaloxTest):
    def test_a_grid_too_large_for_the_gpu_is_refused(self):
        done = self.run_halox(
            *sets("grid.cells=[128,128,128]"), program=EMULATED, status=2, HALOX_EMULATED_MEMORY_MB=16
        )
        self.assert_one_error(done, "of memory on GPU 0", "16 MiB is free")

    def test_ranks_that_share_a_gpu_share_its_memory(self):
        flags, gpu = sets("grid={cells_per_rank: [64,64,128]}"), {"HALOX_EMULATED_MEMORY_MB": 12, "program": EMULATED}
        self.assertEqual(self.run_halox(*flags, ranks=3, HALOX_EMULATED_GPUS=3, **gpu).report["backend"], "cuda")
        self.assert_one_error(self.run_halox(*flags, ranks=3, status=2, **gpu), "of memory on GPU 0", "12 MiB is free")

    def test_auto_gives_up_a_deep_halo_that_does_not_fit(self):
        flags = sets("grid.cells=[170,170,170]", "time={steps: 3}", "fields.u.initial=1", "parallel.backend=cuda")
        self.call(HALOX, "check", "run.yaml", *flags, "--report", "plan.json")
        plan = self.read_json("plan.json")
        self.assertEqual(plan["depth"], 2)
        memory = int(plan["per_rank"]["device_bytes"]) >> 20
        report = self.run_halox(*flags, program=EMULATED, HALOX_EMULATED_MEMORY_MB=memory).report
        self.assertEqual(report["exchange"]["depth"], 1)

    def test_the_check_sees_what_mpi_took_and_leaves_headroom(self):
        flags = sets("grid.cells=[256,256,256]", "time={steps: 1}", "fields.u.initial=1", "parallel.backend=cuda")
        self.call(HALOX, "check", "run.yaml", *flags, "--report", "plan.json")
        barely = (int(self.read_json("plan.json")["per_rank"]["device_bytes"]) >> 20) + 1
        done = self.run_halox(*flags, program=EMULATED, status=2, HALOX_EMULATED_MEMORY_MB=barely)
        self.assert_one_error(done, "more for MPI and the driver", f"{barely} MiB is free")
        flags += sets("grid.cells=[128,128,128]")
        enough = {"program": EMULATED, "HALOX_EMULATED_MEMORY_MB": 48}
        self.run_halox(*flags, **enough)
        done = self.run_halox(*flags, status=2, HALOX_EMULATED_FAULT="greedy-mpi", **enough)
        self.assert_one_error(done, "24 MiB is free")

    def test_staging_memory_that_cannot_be_pinned_is_reported(self):
        expected = self.checksum()
        for method in ("p2p", "rma-put", "shared"):
            done = self.run_halox(
                *sets(f"exchange.method={method}"), program=EMULATED, ranks=2, HALOX_EMULATED_FAULT="pin"
            )
            self.assertRegex(done.out, r"staging is slow, since rank 0 could not pin .*cudaHostRegister of \d+ KiB")
            self.assertEqual(done.report["fields"]["u"]["checksum"], expected)
        self.assertNotIn("could not pin", self.run_halox(program=EMULATED, ranks=2).out)


if __name__ == "__main__":
    main()
