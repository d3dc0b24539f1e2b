"""halox agrees with the oracle's direct solves on seeded problems of implicit heat and Poisson."""

import importlib
import json
import math
import os
import sys

import test_random_systems as systems
from harness import EMULATED, FULL, HAS_CUDA, METHODS, ROOT, main
from test_oracle import EPSILON, PARAMETERS, Draw, text_of

DRAWS = int(os.environ.get("HALOX_TEST_DRAWS") or (24 if FULL else 12))
TOLERANCE = 1e-12
ABOVE_ROUNDING = 4  # A tolerance is at least this many times the residual that rounding may leave.
FORMULA_ERROR = 1e-13  # Two evaluations of a formula differ by less, relative to its size.
MOST_CELLS = 700  # The bounds need the eigenvalues of a dense matrix.
SIZES = [1, 2, 2, 3, 4, 5, 7, 8, 11, 12, 13, 16, 17, 19, 22, 23]


class Problem(systems.Problem):
    """Each 12 seeds give each equation with each method on each number of axes."""

    def __init__(self, seed):
        Draw.__init__(self, f"solve {seed}", axes=1 + (seed + seed // 4) % 3)
        self.kind = ["heat", "poisson"][seed % 2]
        self.singular = seed % 10 in (3, 9)
        self.cells, process_grid = self.cells_and_process_grid(thin=seed % 5 == 1)
        self.ranks = math.prod(process_grid)
        self.sides = self.choices(["periodic", "neumann"] if self.singular else ["periodic", *3 * ["any"]], k=self.axes)
        if self.kind == "poisson" and not self.singular:
            self.sides[self.randrange(self.axes)] = "level"
        self.steps = self.randint(1, 4) if self.kind == "heat" else 1
        self.fields = ["u", "v_2"][: self.choice([1, 2])]
        self.order, self.far_axes, self.reach = 2, [], [0] * self.axes
        self.datasets, self.magnitudes = {}, {}

        finest = 10 ** self.uniform(-2, 0)
        grid = self.grid(self.cells, "double")
        grid["length"] = [round(n * finest * self.choice([1, 10, self.uniform(1, 10)]), 4) for n in self.cells]
        self.spacing = [length / n for length, n in zip(grid["length"], self.cells)]
        coefficients = self.coefficients()
        diffusivity, largest = self.diffusivity()
        self.run_file = {
            "parameters": {**PARAMETERS},
            "grid": grid,
            **({"coefficients": coefficients} if coefficients else {}),
            "equation": {
                "type": self.kind,
                "diffusivity": diffusivity,
                "source": f"noise(5) + {self.steady()}",
                **self.choice([{}, {"face_mean": "harmonic"}, *2 * [{"face_mean": "arithmetic"}]]),
            },
            "fields": {name: self.field() for name in self.fields},
            "boundary": self.conditions(),
            **(self.time_and_sources(largest) if self.kind == "heat" else {}),
            "solver": {"method": ["cg", "multigrid"][seed // 2 % 2]},
            "output": self.output(),
            "exchange": {"method": self.choice(METHODS)},
            "parallel": {**self.parallel(), "process_grid": process_grid},
            "validate": {"serial": True, "tolerance": 0},
        }

    def cells_and_process_grid(self, thin):
        """With `thin`, the blocks are one cell thick."""
        while True:
            cells, process_grid = self.choices(SIZES, k=self.axes), [1] * self.axes
            for factor in self.choice([[], [], [2], [2], [3], [2, 2], [2, 2], [5]]):
                process_grid[self.randrange(self.axes)] *= factor
            if thin:
                cells = [ranks if ranks > 1 else n for ranks, n in zip(process_grid, cells)]
            fits = all(ranks <= n for ranks, n in zip(process_grid, cells)) and (max(process_grid) > 1 or not thin)
            # A singular problem of one cell has no equation.
            if fits and self.singular < math.prod(cells) <= MOST_CELLS:
                return cells, process_grid

    def diffusivity(self):
        """A formula, and a bound for it."""
        index = self.choice("ijk"[: self.axes])
        return self.choice(
            [
                ("2*third", 2 / 3),
                (f"2 + {self.steady(noise=False)}", 3),
                (f"10^mod(floor({index}/2), 3)/10", 10),
                (f"{index} < {self.randint(1, 4)} ? 1000 : 1", 1000),
                (f"noise(7) < {self.choice([0.2, 0.5, 0.8])} ? 1 : 0.001", 1),
            ]
        )

    def unsteady(self, noise=True):
        """Poisson's equation has no t. That of heat is counted in steps, since dt spans many decades."""
        if self.kind == "poisson":
            return self.steady(noise)
        return super().unsteady(noise).replace("*t)", "*t/dt)").replace("*t ", "*t/dt ")

    def condition(self, sides):
        (value,) = super().condition(sides).values()
        kinds = {"neumann": ["neumann"], "level": ["fixed", "dirichlet"], "any": ["fixed", "dirichlet", "neumann"]}
        return {self.choice(kinds[sides]): value}

    def conditions(self):
        by_axis = {}
        for axis, sides in zip("xyz", self.sides):
            if sides != "periodic":
                ends = self.sample([sides, "any" if sides == "level" else sides], 2)
                by_axis[axis] = dict(zip(["low", "high"], map(self.condition, ends)))
        return by_axis or "periodic"

    def field(self):
        field = super().field()
        if not self.singular and self.chance(0.5):
            field["boundary"] = self.conditions()
        return field

    def time_and_sources(self, largest_diffusivity):
        limit = 1 / (2 * largest_diffusivity * sum(h**-2 for h in self.spacing))
        dt = limit * self.choice([1e-6, 0.1, 1, 10, 100, 100, 1000, 1000])
        length = self.choice([{"steps": self.steps}, {"end": (self.steps - 0.3) * dt}])
        check_every, sources = self.choice([1, 2, 100]), self.sources()
        length = {"steps": self.steps} if self.has_a_signal(sources) else length
        time = {"scheme": "implicit", "dt": dt, **length, "check_every": check_every}
        return {"time": time, **({"sources": sources} if sources else {})}

    def output(self):
        output = {"probes": [self.cell()]}
        if self.kind == "heat" and self.chance(0.75):
            output["receivers"] = [self.cell() for _ in range(self.randint(1, 5))]
        if self.chance(0.5):  # Neither moves further than the field does.
            work = f"{self.read(self.choice(self.fields))}*{self.unsteady()}"
            output["integrals"] = {"mass": self.choice(self.fields), "work": work}
        return output


class RandomSolves(systems.RandomSystems):
    test_systems_agree = test_heat_and_waves_agree = None  # Only the helpers are inherited.

    def setUp(self):
        super().setUp()
        self.norm = importlib.import_module("oracle.implicit").norm

    def rewrite(self, problem, path):
        path.write_text(text_of(problem.run_file))

    def balance(self, problem, path):
        """Shifts the source, so that it cancels the fluxes through the boundaries in the discrete sum."""
        run_file = self.oracle.read_run_file(path)
        equation = self.oracle.field_equations(self.oracle.Grid(run_file), run_file)["u"]
        b = equation.right_hand_side(self.numpy.zeros(problem.cells), step=0, dt=1)
        problem.run_file["parameters"]["excess"] = math.fsum(b.flat) / b.size
        problem.run_file["equation"]["source"] += " - excess"
        self.rewrite(problem, path)

    def rounding(self, solve):
        """The relative residual that comes of rounding A, u and their products."""
        magnitudes = abs(solve.matrix.dense) @ abs(solve.u).ravel()
        return EPSILON["double"] * self.norm(magnitudes) / self.norm(solve.b)

    def error_bound(self, solves, tolerance):
        """Of a field's 2-norm. A residual r leaves an error of at most |r| / λ, which no later step makes grow."""
        return sum(
            (tolerance + self.rounding(solve)) * self.norm(solve.b) / solve.matrix.least_eigenvalue
            + FORMULA_ERROR * max(1, self.norm(solve.u))
            for solve in solves
        )

    def assert_results_agree(self, problem, expected, errors, found):
        ((summary, fields), expected_traces), (report, snapshot, traces) = expected, found
        for name, trace in traces.items():
            self.assert_arrays_agree(trace, expected_traces[name], errors[name], f"[step, receiver] of {name}")
        for name, field in fields.items():
            cells = snapshot[name].transpose().reshape(field.shape)
            self.assertLessEqual(self.norm(cells - field), errors[name], f"the 2-norm of the error of {name}")
        error = max(errors.values())
        self.assert_agree(report, summary, error, 2 * error)
        if problem.kind == "heat":
            self.assertAlmostEqual(report["time"] / summary["time"], 1, delta=8 * EPSILON["double"])

        ours, integrals = self.integrals(report), self.integrals(summary)
        self.assertEqual(set(ours), set(integrals))
        volume = math.prod(problem.run_file["grid"]["length"])
        for what, value in integrals.items():
            self.assertAlmostEqual(ours[what], value, delta=error * volume, msg=what)

    def assert_residual_is_true(self, problem, solves, report, snapshot):
        solver = report["solver"]
        self.assertEqual(solver["method"], problem.run_file["solver"]["method"])
        self.assertLessEqual(solver["residual"], problem.run_file["solver"]["tolerance"])
        if problem.kind == "poisson":
            largest = max(solve.residual(snapshot[solve.field].transpose().reshape(problem.cells)) for solve in solves)
            # Besides A u, the formulas in b are rounded.
            error = max(map(self.rounding, solves)) + 32 * EPSILON["double"]
            self.assertAlmostEqual(solver["residual"], largest, delta=error, msg="the residual")

    def bits(self, report, snapshot, traces):
        return {**super().bits(report, snapshot, traces), "iterations": report["solver"]["iterations"]}

    def check_solve(self, seed):
        problem, solves = Problem(seed), []
        path = self.write_problem(problem, f"draw-{seed}")
        if problem.singular:
            self.balance(problem, path)
        expected = self.oracle.solve_with_traces(self.oracle.read_run_file(path), solves)
        tolerance = max(TOLERANCE, ABOVE_ROUNDING * max(map(self.rounding, solves)))
        problem.run_file["solver"]["tolerance"] = tolerance
        self.rewrite(problem, path)
        errors = {
            name: self.error_bound([solve for solve in solves if solve.field == name], tolerance)
            for name in problem.fields
        }
        with self.subTest(seed=seed, ranks=problem.ranks, run_file=json.dumps(problem.run_file)):
            on_cpu = self.run_problem(problem, path, "cpu")
            self.assert_results_agree(problem, expected, errors, on_cpu)
            self.assert_residual_is_true(problem, solves, *on_cpu[:2])
            if HAS_CUDA and seed % 3 == 0:
                on_gpu = self.run_problem(problem, path, "cuda", program=EMULATED)
                self.assertEqual(self.bits(*on_gpu), self.bits(*on_cpu))

    def test_solves_agree(self):
        for seed in range(DRAWS):
            self.check_solve(seed)


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # On a busy machine, threads make these small solves far slower.
    sys.path.insert(0, str(ROOT / "tests"))
    main()
