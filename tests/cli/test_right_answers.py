"""With the default tolerance, status 0 means that a solve's answer is right."""

import importlib
import json
import math
import os
import random
import sys

from harness import EMULATED, FULL, HAS_CUDA, HAS_HDF5, ROOT, HaloxTest, main, sets

DRAWS = int(os.environ.get("HALOX_TEST_DRAWS") or (240 if FULL else 24))
POISSON = """\
grid: {cells: [256, 256], length: [1, 1]}
equation: {type: poisson}
fields: {u: {initial: 0}}
boundary: {dirichlet: 0}
"""
BARRIERS = (
    "grid={cells: [100, 100]}",
    "equation.diffusivity='abs(abs(x - 50) - 20) < 10 ? 1e-11 : 1e-2'",
    "boundary={x: {low: {dirichlet: 110}, high: {dirichlet: 100}}, y: {neumann: 0}}",
    "fields.u.initial=100",
    "output.probes=[[50, 50]]",
)
ROD = "grid={cells: 8, length: 1}", "equation={type: heat}"


class AnswerTest(HaloxTest):
    def setUp(self):
        super().setUp()
        self.write("run.yaml", POISSON)

    def field(self, *changes, **how):
        return self.run_halox(*sets(*changes), **how).report["fields"]["u"]

    def need_hdf5(self):
        if not HAS_HDF5:
            self.leave_out("it needs HDF5")
        self.h5py, self.numpy = self.module("h5py"), self.module("numpy")


class Examples(AnswerTest):
    def test_a_region_behind_barriers_finds_its_level_on_any_ranks(self):
        alone = self.field(*BARRIERS, "validate.serial=true")
        self.assertAlmostEqual(alone["probes"][0], 105, delta=1e-5)
        self.assertEqual(self.field(*BARRIERS, ranks=3), alone)
        if HAS_CUDA:
            small = *BARRIERS, "grid={cells: [20, 4], length: [100, 20]}", "output=null"
            self.assertEqual(self.field(*small, program=EMULATED, ranks=2), self.field(*small))

    def test_serial_validation_fails_a_solve_whose_small_residual_hides_its_error(self):
        done = self.run_halox(*sets(*BARRIERS, "solver.tolerance=1e-10", "validate.serial=true"), status=3)
        self.assert_one_error(done, "u differs from an independent solve")
        self.assertEqual([failure["check"] for failure in done.report["verdict"]["failures"]], ["validation"])

    def test_a_level_far_from_zero_hides_no_source(self):
        level = "grid.precision=single", "equation.source=40", "fields.u.initial=300", "boundary.dirichlet=300"
        self.assertAlmostEqual(self.field(*level)["max"], 302.947, delta=0.003)

    def test_a_residual_that_stalls_on_the_right_answer_is_no_failure(self):
        single = self.field("grid.precision=single", "grid.cells=[64, 64]", "equation.source=1")
        self.assertAlmostEqual(single["max"], 0.0736572, delta=7e-5)
        lens = "equation={type: poisson, diffusivity: '(x-0.5)^2 + (y-0.3)^2 < 0.02 ? 1 : 1/816', source: cos(pi*y)}"
        self.assertAlmostEqual(self.field(lens, "boundary={neumann: 0}")["mean"], 0, delta=1e-9)

    def test_insulated_heat_keeps_its_heat_in_a_step_too_long_for_the_precision(self):
        box = "grid.cells=[64, 64]", "equation.type=heat", "boundary={neumann: 0}", "fields.u.initial=5 + x*x"
        for precision, dt, error in [("single", 1e3, 1e-3), ("single", 1e8, 1e-3), ("double", 1e16, 1e-6)]:
            steps = f"grid.precision={precision}", f"time={{scheme: implicit, dt: {dt}, steps: 2}}"
            for method in ("multigrid", "cg"):
                field = self.field(*box, *steps, f"solver.method={method}", f"equation.source=1/{dt}")
                for end in ("min", "max"):
                    self.assertAlmostEqual(field[end], 7 + 1 / 3 - 1 / (12 * 64**2), delta=error)

    def test_jacobi_must_be_asked_for(self):
        at_one = "boundary.dirichlet=1", "grid.cells=[32, 32]"
        self.assertAlmostEqual(self.field(*at_one, "time={steps: 1e6, tolerance: 1e-3}")["min"], 1, delta=1e-12)
        for asking in (["time.steps=3"], ["solver.method=jacobi"], ["equation.omega=0.9"]):
            tolerance = [] if asking == ["time.steps=3"] else ["time={steps: 3, tolerance: 100}"]
            report = self.run_halox(*sets(*at_one, *tolerance, *asking)).report
            self.assertEqual((report["steps"], "solver" in report), (3, False))

    def test_backward_euler_takes_the_new_time(self):
        step = "time={scheme: implicit, dt: 100, steps: 1}", "validate.serial=true"
        ramp = self.field(*ROD, *step, "boundary.dirichlet=t")
        self.assertAlmostEqual(ramp["min"], 99.875, delta=0.001)  # 100 less an eighth, as for a parabola.
        self.assertAlmostEqual(ramp["max"], 99.969, delta=0.001)
        steps = "time={dt: 10, steps: 3, scheme: implicit}", "boundary={neumann: 0}", "output.probes=[4]"
        for add, mean in [("dt", 30 / 8), ("t", 60 / 8)]:
            heated = self.field(*ROD, *step, *steps, f"sources=[{{field: u, cell: 4, add: {add}}}]", ranks=2)
            self.assertAlmostEqual(heated["mean"], mean, delta=1e-8)
            self.assertAlmostEqual(heated["probes"][0], mean, delta=0.04)


class Restarts(AnswerTest):
    STORED = "grid.cells=[40, 30]", "equation.source=1", "output={directory: out, checkpoint_every: 1}"

    def setUp(self):
        super().setUp()
        self.need_hdf5()

    def test_a_rough_solution_is_solved_on(self):
        right = self.field(*self.STORED, "output=null")["max"]
        self.assertNotAlmostEqual(self.field(*self.STORED, "solver.tolerance=0.3")["max"], right, delta=1e-5)
        resumed = self.run_halox(*sets(*self.STORED), "--restart").report
        self.assertLess(resumed["solver"]["residual"], 1e-10)
        with self.h5py.File(self.folder / "out/step_000001.h5") as snapshot:
            self.assertAlmostEqual(snapshot["u"][...].max(), right, delta=1e-9)
        again = self.run_halox(*sets(*self.STORED), "--restart").report
        self.assertEqual((again["first_step"], again["fields"]), (1, resumed["fields"]))

    def test_rough_steps_are_not_passed_off_as_right(self):
        heat = *self.STORED, "equation.type=heat", "time={scheme: implicit, dt: 1, steps: 2}"
        self.run_halox(*sets(*heat, "solver={method: cg, tolerance: 0.3}"))
        done = self.run_halox(*sets(*heat, "time.steps=3"), "--restart", status=2)
        self.assert_one_error(done, "were solved only to a residual of", "give a solver.tolerance")

    def test_a_failed_solve_keeps_the_steps_before_it(self):
        late = "grid.cells=[40, 30]", "equation.type=heat", "boundary.dirichlet='t > 3.5 ? sin(40*x) : 1'"
        heat = *late, "fields.u.initial=1", "time={scheme: implicit, dt: 1, steps: 6, check_every: 1}"
        output = "output={directory: out, receivers: [[0, 3]]}"
        self.run_halox(*sets(*heat, output, "solver.max_iterations=2"), ranks=2, status=3)
        with self.h5py.File(self.folder / "out/traces.h5") as traces:
            self.assertEqual(traces["u"][...].tolist(), [[1]] * 4)
        resumed = self.run_halox(*sets(*heat, output), "--restart").report
        unbroken = self.run_halox(*sets(*heat)).report
        self.assertEqual(resumed["first_step"], 3)
        self.assertEqual((resumed["fields"], resumed["history"]), (unbroken["fields"], unbroken["history"]))


class HardProblem(random.Random):
    """Layers, lenses, barriers and random jumps, on a level far from zero."""

    def __init__(self, seed, numpy):
        super().__init__(f"hard {seed}")
        self.numpy = numpy
        self.precision = "single" if seed % 3 == 2 else "double"
        self.cells = self.choice([[self.randint(50, 600)], [self.randint(12, 36), self.randint(12, 36)], [11, 9, 10]])
        self.spacing = [self.choice([1, 1, 0.01, 0.3]) * 0.5 ** self.randint(0, 1)] * len(self.cells)
        most = 4 if self.precision == "single" else 12
        self.diffusivity = self.material(seed % 4, 10 ** self.choice([most, most, self.uniform(1, most)]))
        self.level = self.choice([0, 100, -300, 1e6 if self.precision == "double" else 30])
        self.ends = self.choice(
            [("dirichlet", "dirichlet"), ("fixed", "dirichlet"), ("dirichlet", "neumann"), ("neumann", "neumann")]
        )
        resistance = (self.cells[0] * self.spacing[0]) ** 2 / self.diffusivity.min()
        self.dt = self.choice([None, None, resistance * 10 ** self.uniform(-3, 0)])
        self.steps = self.randint(1, 5) if self.dt else 1
        # Opposite in the two halves, so that it balances exactly.
        ramp = numpy.arange(self.cells[0]) - (self.cells[0] - 1) / 2
        strength = 2.0 ** round(math.log2(10 / resistance)) * (self.ends[1] == "neumann" or self.random() < 0.5)
        self.source = strength * numpy.sign(ramp) + 0 * self.diffusivity
        self.method = self.choice(["multigrid", "multigrid", "cg"])

    def material(self, kind, contrast):
        numpy = self.numpy
        draw = numpy.random.default_rng(self.getrandbits(32))
        shape = self.cells[::-1]
        places = numpy.indices(shape) / numpy.reshape(shape, [-1] + [1] * len(shape))
        if kind == 0:
            exponent = draw.random(8)[(places[self.choice([0, -1])] * 8).astype(int)]
        elif kind == 1:
            centres = draw.random([3, len(shape)] + [1] * len(shape))
            exponent = (((places - centres) ** 2).sum(1) < 0.03).any(0) ^ self.choice([True, False])
        elif kind == 2:
            exponent = abs(abs(places[-1] - 0.5) - 0.2) > self.uniform(0.04, 0.1)
        else:
            exponent = draw.random(shape) < self.choice([0.3, 0.5, 0.7]) if self.random() < 0.5 else draw.random(shape)
        return self.choice([1e-11, 1, 1e3]) * contrast ** exponent.astype(float)

    def run_file(self):
        def side(kind, value):
            return {kind: 0 if kind == "neumann" else value}

        sides = {"low": side(self.ends[0], self.level + 10), "high": side(self.ends[1], self.level)}
        return {
            "grid": {
                "cells": self.cells,
                "length": [n * h for n, h in zip(self.cells, self.spacing)],
                "precision": self.precision,
            },
            "coefficients": {name: {"file": "model.h5", "dataset": name} for name in ("kappa", "heating")},
            "equation": {"type": "heat" if self.dt else "poisson", "diffusivity": "kappa", "source": "heating"},
            "fields": {"u": {"initial": self.level}},
            "boundary": {"x": sides, **{axis: {"neumann": 0} for axis in "yz"[: len(self.cells) - 1]}},
            **({"time": {"scheme": "implicit", "dt": self.dt, "steps": self.steps}} if self.dt else {}),
            "solver": {"method": self.method},
            "output": {"directory": "out"},
            "validate": {"serial": True},
        }

    def solution(self, solve_network):
        """Less the level."""
        numpy = self.numpy
        kappa = self.diffusivity.astype(numpy.longdouble) / self.spacing[0] ** 2
        numbers = numpy.arange(kappa.size).reshape(kappa.shape)
        between = numpy.zeros([kappa.size] * 2, numpy.longdouble)
        for axis, n in enumerate(kappa.shape):
            low, high = (numbers.take(range(first, first + n - 1), axis).ravel() for first in (0, 1))
            between[low, high] = between[high, low] = 2 / (1 / kappa.flat[low] + 1 / kappa.flat[high])
        to_ground, inflow = 0 * kappa, self.source + 0 * kappa
        for kind, index, value in zip(self.ends, (0, -1), (10, 0)):
            weight = {"dirichlet": 2, "fixed": 1, "neumann": 0}[kind] * kappa[..., index]
            to_ground[..., index] += weight
            inflow[..., index] += weight * value
        mass, u = 1 / self.dt if self.dt else 0, 0 * kappa.ravel()
        for _ in range(self.steps):
            u = solve_network(between, to_ground.ravel() + mass, inflow.ravel() + mass * u)
        return (u if self.dt or to_ground.any() else u - u.mean()).reshape(kappa.shape)


class Seeded(AnswerTest):
    def test_hard_problems_agree_with_a_direct_solver(self):
        self.need_hdf5()
        solve_network = importlib.import_module("oracle.elimination").solve_network
        for seed in range(DRAWS):
            problem = HardProblem(seed, self.numpy)
            with self.subTest(seed=seed, run_file=problem.run_file()):
                with self.h5py.File(self.folder / "model.h5", "w") as file:
                    file.update(kappa=problem.diffusivity, heating=problem.source)
                self.write("run.yaml", json.dumps(problem.run_file()))
                report = self.run_halox("--overwrite", ranks=2 if seed % 8 == 1 else 1).report
                right = problem.solution(solve_network)
                with self.h5py.File(self.folder / f"out/step_{problem.steps:06}.h5") as snapshot:
                    found = snapshot["u"][...].reshape(right.shape)
                error = abs(found.astype(right.dtype) - problem.level - right).max()
                share = 1e-3 if problem.precision == "single" else 1e-6
                allowed = max(share * self.numpy.ptp(right), 4 * self.numpy.spacing(abs(found).max()))
                print(
                    f"seed {seed}: {error / allowed:.2g} of the allowed error,",
                    report["solver"]["iterations"],
                    "iterations",
                )
                self.assertLessEqual(error, allowed)


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    sys.path.insert(0, str(ROOT / "tests"))
    main()
