"""The library from C, Fortran and Python. The programs are in tests/bindings/ and app/examples/."""

import re

from busy_machine import first_decisive
from harness import BUILD, FULL, IN_STREAM, LAUNCH, METHODS, OPTIONS, ROOT, HaloxTest, main, needs_cuda

PROGRAMS = BUILD / "bindings"
SCRIPTS = ROOT / "tests/bindings"
ON_GPUS = {"HALOX_EMULATED_GPUS": 4, "HALOX_EMULATED_MPI": "aware", "HALOX_TRIAL": BUILD / "halox-emulated-trial"}


class BindingTest(HaloxTest):
    turn = 0  # Outside the full run, the three languages share the methods out.

    def assert_the_methods_pass(self, *command, memory):
        methods = METHODS + IN_STREAM * (memory == "device")
        methods = methods if FULL else methods[self.turn :: 3]
        variables = ON_GPUS if memory == "device" else {}
        done = self.launch(4, *command, memory, *methods, "partitioned", **variables)
        self.assertLessEqual(set(methods), set(re.findall(r"(\S+) passed", done.out)))

    def launch(self, ranks, *command, **more):
        return self.call(LAUNCH, "-n", ranks, *command, PYTHONPATH=BUILD / "python", HALOX_BUILD=BUILD, **more)

    def assert_right_on_any_rank_count(self, *command):
        for ranks in (1, 6):
            self.assertRegex(self.launch(ranks, *command).out, r": right\n\Z")


class C(BindingTest):
    def test_random_fields_on_the_host(self):
        self.assert_the_methods_pass(PROGRAMS / "property-c", memory="host")

    @needs_cuda
    def test_random_fields_on_the_device(self):
        self.assert_the_methods_pass(PROGRAMS / "property-c-emulated", memory="device")

    def test_random_patterns_on_the_host(self):
        self.assert_the_methods_pass(PROGRAMS / "patterns-c", memory="host")

    @needs_cuda
    def test_random_patterns_on_the_device(self):
        self.assert_the_methods_pass(PROGRAMS / "patterns-c-emulated", memory="device")

    def test_the_example(self):
        self.assert_right_on_any_rank_count(PROGRAMS / "deposit")

    def test_the_shared_library_exports_the_public_names_alone(self):
        listing = self.call("nm", "--dynamic", "--demangle", "--defined-only", BUILD / "libhalox.so").out
        names = {line.split(" ", 2)[2] for line in listing.splitlines()}
        header = (ROOT / "comm/include/halox/halox.h").read_text()
        declared = set(re.findall(r"^(?!static|/)\w[\w* ]* (halox_\w+)\(", header, re.MULTILINE))
        self.assertEqual({name for name in names if "::" not in name}, declared)
        public = (
            r"halox::(Decomposition::|Exchange::|Pending::|(all_)?method_names|prepare)|typeinfo for halox::\w*Error"
        )
        self.assertEqual([name for name in names - declared if not re.match(public, name)], [])
        self.assertIn("libhalox.so.0.2", self.call("objdump", "-p", BUILD / "libhalox.so").out)


@needs_cuda
class Containers(BindingTest):
    def setUp(self):
        super().setUp()
        if OPTIONS["sanitize"]:
            self.skipTest("the sanitizers would add nothing to the suites of the exchange")

    def test_mdspan_and_kokkos_views(self):
        if not (PROGRAMS / "containers").exists():
            self.leave_out("it needs Kokkos")
        layouts = re.findall(r"(\S+) passed", self.launch(2, PROGRAMS / "containers").out)
        self.assertEqual(layouts, ["layout_right", "layout_left", "LayoutRight", "LayoutLeft"])

    def test_lattice_boltzmann_with_thrust(self):
        for ranks in (1, 3, 8):
            self.assertRegex(self.launch(ranks, BUILD / "lattice_boltzmann-emulated", **ON_GPUS).out, r": right\n\Z")


class Fortran(BindingTest):
    turn = 1

    def setUp(self):
        super().setUp()
        if not OPTIONS["fortran"]:
            self.leave_out("it needs gfortran, and an MPI with mpi_f08")

    def test_random_fields_on_the_host(self):
        self.assert_the_methods_pass(PROGRAMS / "property-fortran", memory="host")

    @needs_cuda
    def test_random_fields_on_the_device(self):
        self.assert_the_methods_pass(PROGRAMS / "property-fortran-emulated", memory="device")

    def test_random_patterns_on_the_host(self):
        self.assert_the_methods_pass(PROGRAMS / "patterns-fortran", memory="host")

    @needs_cuda
    def test_random_patterns_on_the_device(self):
        self.assert_the_methods_pass(PROGRAMS / "patterns-fortran-emulated", memory="device")

    def test_the_examples(self):
        self.assert_right_on_any_rank_count(PROGRAMS / "shallow_water")
        self.assert_right_on_any_rank_count(PROGRAMS / "ocean")

    def test_a_failure_without_stat_stops_with_its_cause(self):
        self.assert_one_error(
            self.launch(1, PROGRAMS / "property-fortran", "stop", status=1), "cannot be used in place"
        )

    def test_what_would_be_copied_does_not_compile(self):
        for argument, status in [("u(1:2)", 0), ("u([1, 3])", 1), ("2*u", 1), ("no_target", 1)]:
            declarations = "real, target :: u(4)\nreal :: no_target(4)\ntype(halox_array) :: view"
            self.write("a.f90", f"use halox\n{declarations}\nview = halox_view({argument})\nend\n")
            modules = BUILD / "comm/bindings/fortran/modules"
            self.call(OPTIONS["fortran"], "-fsyntax-only", "-I", modules, "a.f90", status=status)


class Python(BindingTest):
    turn = 2
    python = (OPTIONS["python"], "-B", "-m", "mpi4py")

    def setUp(self):
        super().setUp()
        if not OPTIONS["python"]:
            self.leave_out("it needs nanobind, mpi4py and NumPy for the python3 on the PATH")

    def test_random_fields_on_the_host(self):
        self.assert_the_methods_pass(*self.python, SCRIPTS / "property.py", memory="host")

    @needs_cuda
    def test_random_fields_on_the_device(self):
        self.assert_the_methods_pass(*self.python, SCRIPTS / "property.py", memory="device")

    def test_random_patterns_on_the_host(self):
        self.assert_the_methods_pass(*self.python, SCRIPTS / "patterns.py", memory="host")

    @needs_cuda
    def test_random_patterns_on_the_device(self):
        self.assert_the_methods_pass(*self.python, SCRIPTS / "patterns.py", memory="device")

    def test_the_examples(self):
        for name in ("heat", "unstructured"):
            self.assert_right_on_any_rank_count(*self.python, ROOT / f"app/examples/python/{name}.py")

    def test_misuse_gives_exceptions(self):
        self.assertEqual(self.launch(2, *self.python, SCRIPTS / "misuse.py").out, "2 ranks passed\n")

    def test_exit_with_exchanges_alive_is_clean(self):
        leave = [*self.python[:2], SCRIPTS / "leave.py"]
        for state in ("idle", "in-flight"):
            self.assertNotRegex(self.launch(2, *leave, state, *METHODS).err, "Traceback|nanobind|signal")
        self.assertIn("after MPI_Finalize", self.launch(2, *leave, "finalized", *METHODS).out)
        self.assertIn("KeyError", self.launch(2, *leave, "raising", *METHODS, status=1).err)

    @needs_cuda
    def test_a_subset_keeps_the_deadline_of_a_method_in_a_stream(self):
        variables = {**ON_GPUS, "HALOX_EMULATED_NODES": 2, "PYTHONPATH": BUILD / "python", "HALOX_BUILD": BUILD}

        def attempt(seconds):
            job = self.start(LAUNCH, "-n", 4, *self.python, SCRIPTS / "stall.py", seconds, **variables)
            return f"rank 0 waited {seconds} s", job.finish(halts_gpu=True).out

        self.assertIn(*first_decisive(attempt, [3, 30], lambda outcome: outcome[0] in outcome[1]))

    def test_a_timeout_on_one_rank_ends_the_job(self):
        for how in ("uncaught", "caught"):
            done = self.launch(2, *self.python[:2], SCRIPTS / "time_out.py", how, status=None)
            self.assertEqual("TimeoutError" in done.err, how == "uncaught")

    @needs_cuda
    def test_a_frameworks_own_stream_is_ordered_both_ways(self):
        self.assertEqual(self.launch(1, *self.python, SCRIPTS / "streams.py").out, "ordered\n")

    def test_pytorch_and_jax(self):
        if not FULL:
            self.skipTest("only the full run installs them")
        self.assertIn("Ran 3 tests", self.launch(1, *self.python, SCRIPTS / "frameworks.py", JAX_PLATFORMS="cpu").err)
        self.assert_right_on_any_rank_count(*self.python, ROOT / "app/examples/python/unstructured_gradient.py")

    def test_the_version_is_that_of_the_library(self):
        numbers = re.findall(
            r"VERSION_(?:MAJOR|MINOR|PATCH) (\d+)", (ROOT / "comm/include/halox/version.h").read_text()
        )
        rule = self.module("tomllib").loads((ROOT / "pyproject.toml").read_text())["tool"]["scikit-build"]["metadata"][
            "version"
        ]
        found = re.search(rule["regex"], (ROOT / rule["input"]).read_text(), re.MULTILINE)
        self.assertEqual(rule["result"].format(**found.groupdict()), ".".join(numbers))
        self.assertIn(f"halox {'.'.join(numbers)}\n", self.call(BUILD / "halox", "--version").out)

    def test_importing_it_does_not_start_mpi(self):
        script = "import sys, halox; halox.prepare(); print('mpi4py.MPI' in sys.modules)"
        self.assertEqual(self.launch(1, *self.python[:2], "-c", script).out, "False\n")


if __name__ == "__main__":
    main()
