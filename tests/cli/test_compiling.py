"""How a system's stages get compiled, cached, or evaluated instead."""

import re
import shutil

from harness import EMULATED, HALOX, HaloxTest, main, needs_cuda, sets

SYSTEM = """\
name: "wombat\\"; system(\\"id\\")"
parameters: {quokka: 0.123456}
grid: {cells: [20, 12]}
coefficients: {numbat: x*y/500}
equation: {type: system, stages: [{dingo: dingo + quokka*laplacian(dingo) - numbat*tanh(dingo)}]}
fields: {dingo: {initial: noise(1)}}
time: {steps: 5}
"""


class Compiling(HaloxTest):
    def setUp(self):
        super().setUp()
        self.write("run.yaml", SYSTEM)
        self.cache = self.folder / "cache"
        self.checksums = set()

    def origin(self, *changes, **how):
        """Of a run's stages. All runs of a test's first problem must give the same bits."""
        self.done = self.run_halox(*sets(*changes), HALOX_CACHE=self.cache, **how)
        if not changes:
            self.checksums.add(self.done.report["fields"]["dingo"]["checksum"])
            self.assertEqual(len(self.checksums), 1)
        return self.done.report["kernels"]["origin"]

    def test_one_rank_compiles_once(self):
        counting = self.write("counting c++", f'#!/bin/sh\necho >>calls\nexec {shutil.which("c++")} "$@"\n')
        counting.chmod(0o700)
        self.assertEqual([self.origin(ranks=3, HALOX_CXX=counting) for _ in range(2)], ["compiled", "cached"])
        self.assertEqual((self.folder / "calls").read_text(), "\n")
        self.assertEqual([path.stat().st_mode & 0o077 for path in (self.cache, *self.cache.iterdir())], [0, 0])

    def test_the_key_holds_what_changes_the_code_and_no_more(self):
        self.origin()
        self.assertEqual(self.origin("parameters.quokka=0.11", "grid.cells=[31,7]"), "cached")
        for change in ["grid.precision=single", "equation.order=4", "parallel.simd=baseline", "coefficients.numbat=x"]:
            self.assertEqual(self.origin(change), "compiled", change)

    def test_a_node_without_a_compiler_evaluates_or_takes_what_was_compiled_beforehand(self):
        for missing in ("no-such-compiler", "false"):
            self.assertEqual(self.origin(HALOX_CXX=missing), "evaluator")
            self.assertRegex(self.done.out, f"kernels +the evaluator, since {missing} .*halox compile")
        demand = self.run_halox(*sets("parallel.kernels=compiled"), HALOX_CACHE=self.cache, HALOX_CXX="false", status=1)
        self.assert_one_error(demand, "cannot compile the stages")
        self.call(HALOX, "compile", "run.yaml", HALOX_CACHE=self.cache)
        self.assertEqual(self.origin(HALOX_CXX="false"), "cached")

    def test_a_damaged_entry_is_compiled_again(self):
        self.origin()
        (entry,) = self.cache.iterdir()
        whole = entry.read_bytes()
        for damaged in [b"", whole[:-1], whole[:-2000] + bytes([whole[-2000] ^ 1]) + whole[-1999:]]:
            entry.write_bytes(damaged)
            self.assertEqual(self.origin(), "compiled")
        self.assertEqual(self.origin(), "cached")

    def test_code_that_does_not_load_is_not_kept(self):
        odd = self.write("odd", f'#!/bin/sh\nexec {shutil.which("c++")} "$@" -fsanitize=thread\n')
        odd.chmod(0o700)
        self.assertEqual([self.origin(HALOX_CXX=odd), self.origin()], ["evaluator", "compiled"])

    def test_jobs_can_fill_it_at_once(self):
        jobs = [self.start(*self.command(), HALOX_CACHE=self.cache) for _ in range(4)]
        self.assertEqual([(job.finish().status, job.err) for job in jobs], [(0, "")] * 4)
        self.assertEqual((self.origin(), len(list(self.cache.iterdir()))), ("cached", 1))

    def test_a_cache_that_others_can_write_to_is_not_used(self):
        self.origin()
        self.cache.chmod(0o777)
        self.assertEqual(self.origin(), "compiled")
        self.assertIn("other users can write to", self.done.err)

    def test_no_text_of_the_run_file_is_in_the_source(self):
        for target in ([], ["--gpu", "90"]):
            source = self.call(HALOX, "compile", "run.yaml", "--source", *target).out
            self.assertIn("in_double<tanh>", source)
            self.assertNotRegex(source, "wombat|quokka|numbat|dingo|0.123456")

    def test_clang_gives_the_same_bits(self):
        if not shutil.which("clang++-19"):
            self.skip_outside_ci("clang++-19 is not installed")
        self.assertEqual([self.origin(HALOX_CXX=name) for name in ("false", "clang++-19")], ["evaluator", "compiled"])
        self.call(HALOX, "compile", "run.yaml", HALOX_CACHE=self.cache, HALOX_CXX="clang++-19")

    @needs_cuda
    def test_without_nvrtc_auto_takes_the_cpu(self):
        self.origin(program=EMULATED, ranks=2, HALOX_NVRTC="none.so")
        self.assertEqual(self.done.report["backend"], "cpu")
        self.assertIn("NVRTC cannot be loaded", self.done.err)
        demand = {"program": EMULATED, "HALOX_NVRTC": "none.so", "HALOX_CACHE": self.cache}
        self.assert_one_error(self.run_halox(*sets("parallel.backend=cuda"), status=1, **demand), "HALOX_NVRTC")
        self.assertEqual((self.origin(program=EMULATED), self.done.report["backend"]), ("compiled", "cuda"))
        self.run_halox(*sets("parallel.backend=cuda"), **demand)

    @needs_cuda
    def test_nvrtc_compiles_from_a_folder_that_the_loader_does_not_search(self):
        (loader,) = re.findall(r"^\s*(/\S*ld-linux\S*)", self.call("ldd", HALOX).out, re.MULTILINE)
        compile_for_gpu = [HALOX, "compile", "run.yaml", "--gpu", "90"]
        self.call(loader, "--inhibit-cache", *compile_for_gpu, HALOX_CACHE=self.cache, LD_LIBRARY_PATH=None)
        self.assertEqual(len(list(self.cache.iterdir())), 1)


if __name__ == "__main__":
    main()
