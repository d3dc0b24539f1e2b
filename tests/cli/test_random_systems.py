"""halox agrees with the oracle on seeded coupled systems, and on heat and waves with sources and coefficients."""

import json
import math
import os
import sys

from harness import EMULATED, FULL, HAS_CUDA, HAS_HDF5, METHODS, ROOT, main, sets
from test_oracle import PARAMETERS, Draw, WithOracle, text_of

DRAWS = int(os.environ.get("HALOX_TEST_DRAWS") or (24 if FULL else 10))
TOLERANCE = 1e-10
LARGEST_OFFSET = 8
MOST_CELLS_WITH_HALO = 40_000  # A deep halo around far offsets would take the emulator minutes.
DATA_FILE = "data.h5"
DATA_TYPES = ["<f8", "<f4", "<i2", "u1", ">f8", "<i8", ">i4", "<u4", "<f2", "i1"]

# For any a and b, and for c in [-1, 1], none of these moves further than a or b does. So no rounding error grows, and
# none matters to a choice: where a condition reads a field, its two branches meet.
RESPONSES = """
    {a}; -{a}; {a}; {c}*{a}; {c}*{a}; ({a} - {b})/2; ({a} + {c})/(2 + {c}^2); sin({a} + {c}); cos({a}); tanh({a})
    atan({a}); asinh({a}); erf({a}/2); exp(-{a}^2); log(1 + {a}^2); sqrt(1 + {a}**2) - 1; abs({a}); tanh({a})^3
    min({a}, {b}); max({a}, {b}, {c}); ({a} > {b} ? {a} : {b}); (i > 2 ? {a} : {b}); sin({a})*cos({b})/2
    {a}*{b}/(1 + {a}^2 + {b}^2); pow(2 + sin({a}), {c}); atan2({a}, 2 + {c}); 1/cosh({a})
"""
RESPONSES = [form.strip() for line in RESPONSES.strip().splitlines() for form in line.split(";")]


class Problem(Draw):
    """A random run file and its datasets. Fields grow by no more than their boundaries and sources bring in."""

    def __init__(self, seed, kind):
        # Every third seed also runs on the emulator, and those too must have each number of axes.
        super().__init__(f"{kind} {seed}", axes=1 + (seed + seed // 3) % 3)
        self.kind = kind
        self.cells = [self.randrange(5, 12 if self.axes == 3 else 26, 2) for _ in range(self.axes)]
        self.sides = [self.choice(["periodic", "periodic", "fixed", "any", "any", "any"]) for _ in self.cells]
        self.far_axes = [self.randrange(3)] if self.axes == 3 else range(self.axes)
        self.order = self.choice([2, 4, 6, 8])
        self.steps = self.randint(3, 11)
        self.fields = ["u", "old", "older", "v_2"][: self.choice([1, 2, 2, 3, 3, 4, 4] if kind == "system" else [1, 2])]
        self.reach = [0] * self.axes  # Of the formulas drawn since it was last cleared.
        self.halo = [self.order // 2] * self.axes  # Of one step.
        self.datasets = {}  # For each, its type, shape and values.
        self.magnitudes = {}  # A bound for each coefficient.

        grid = self.grid(self.cells, "double")
        self.spacing = [length / n for length, n in zip(grid["length"], self.cells)]
        coefficients, sources = self.coefficients(), self.sources()
        self.run_file = {
            "parameters": PARAMETERS,
            "grid": grid,
            **({"coefficients": coefficients} if coefficients else {}),
            "equation": self.system() if kind == "system" else self.heat_or_wave(),
            "fields": {name: self.field() for name in self.sample(self.fields, len(self.fields))},
            "boundary": self.conditions(),
            **({"sources": sources} if sources else {}),
            "time": self.time(sources),
            "output": self.output(),
            "exchange": self.exchange(),
            "parallel": self.parallel(),
            "validate": {"serial": True, "tolerance": 0},
        }
        self.ranks = math.prod(self.run_file["parallel"]["process_grid"])

    def chance(self, probability):
        return self.random() < probability

    def dataset(self, shape, magnitude):
        kind = self.choice(DATA_TYPES)
        least, value = 0 if "u" in kind else -magnitude, self.uniform if "f" in kind else self.randint
        name = f"/group/values{len(self.datasets)}"
        self.datasets[name] = kind, shape, [value(least, magnitude) for _ in range(math.prod(shape))]
        return {"file": DATA_FILE, "dataset": name}

    def dataset_of_cells(self, magnitude):
        return self.dataset([1] * self.randint(0, 3 - self.axes) + self.cells[::-1], magnitude)

    def coefficients(self):
        drawn = {}
        for name in ["c", "rho", "sponge"][: self.choice([0, 1, 2, 3, 3])]:
            along = [axis for axis in "xyz"[: self.axes] if self.chance(0.5)]
            along_some_axes = "*".join(f"cos({self.uniform(1, 3):.2f}*{axis})" for axis in along) or "third"
            stored = self.chance(0.4)
            drawn[name] = self.dataset_of_cells(100) if stored else self.choice([along_some_axes, self.steady()])
            self.magnitudes[name] = 100 if stored else 1
        return drawn

    def coefficient(self, read=str):
        """One of the coefficients so far, scaled into [-1, 1]."""
        if not self.magnitudes:
            return "third"
        name, magnitude = self.choice(list(self.magnitudes.items()))
        return read(name) if magnitude == 1 else f"({read(name)}/{magnitude})"

    def steady(self, noise=True):
        """A formula of position and coefficients, in [-1, 1]."""
        position = self.formula(depth=self.randint(0, 1), noise=noise)
        return self.choice([f"({position})", f"((({position}) + {self.coefficient()})/2)"])

    def unsteady(self, noise=True):
        """As `steady`, but with t: alone, as a factor, or together with the position inside a function."""
        phase = f"{self.uniform(2, 20):.2f}*t"
        axis = self.choice("xyz"[: self.axes])
        return self.choice(
            [
                f"cos({phase})",
                f"(cos({phase})*{self.steady(noise)})",
                f"sin(2*{axis} - {phase})",
                f"sin({phase} + {self.coefficient()}*{axis})",
            ]
        )

    def offset(self):
        shifts = []
        for axis, (n, sides) in enumerate(zip(self.cells, self.sides)):
            largest = self.choice([1, 1, 2, 3, LARGEST_OFFSET]) if axis in self.far_axes else 1
            largest = min(largest, n) if sides == "any" else largest  # A mirror must lie inside the grid.
            shifts.append(self.choice([0, -largest, largest, self.randint(-largest, largest)]))
        return shifts

    def read(self, name):
        """A value in the cell, at an offset, or a Laplacian scaled so that its weights come to less than 1."""
        if self.chance(0.25):
            return name
        if self.chance(0.25):
            self.reach = [max(reach, self.order // 2) for reach in self.reach]
            return f"(laplacian({name})/{math.ceil(sum(7 / h**2 for h in self.spacing))})"
        offset = self.offset()
        self.reach = [max(reach, abs(shift)) for reach, shift in zip(self.reach, offset)]
        return f"{name}{offset}"

    def response(self):
        form = self.choice(RESPONSES)
        operands = {name: self.read(self.choice(self.fields)) for name in "ab" if f"{{{name}}}" in form}
        if "{c}" in form:
            operands["c"] = (
                self.coefficient(self.read) if self.chance(0.6) else self.choice([self.steady, self.unsteady])()
            )
        return f"({form.format(**operands)})"

    def update(self, name):
        """A weighted mean of the field and some responses, and maybe a forcing."""
        terms = [self.read(name), *(self.response() for _ in range(self.randint(1, 3)))]
        if self.chance(0.4):
            terms.append(f"{self.coefficient(self.read)}*{self.choice(self.fields)}")
        weights = [self.randint(1, 9) for _ in terms]
        mean = " + ".join(f"{weight}/{sum(weights)}*{term}" for weight, term in zip(weights, terms))
        spacing = "d" + self.choice("xyz"[: self.axes])
        return mean + self.choice(["", "", f" + dt*{self.unsteady()}", f" - {spacing}*{self.steady()}/4"])

    def stage(self, must_compute):
        names = self.sample(self.fields, min(self.choice([1, 2, 2, 3, 4]), len(self.fields)))
        shape = self.choice(["formulas", "chain", "rotation"])
        if shape == "formulas" or len(names) == 1:
            stage = {name: self.update(name) for name in names}
        else:
            stage = dict(zip(names[1:], names))  # Each takes the one before it.
            stage[names[0]] = names[-1] if shape == "rotation" else self.update(names[0])
        idle = [name for name in self.fields if name not in stage]
        if idle and self.chance(0.2):  # A copy of what this stage does not write.
            stage[names[-1]] = self.choice([self.choice(idle), self.read(self.choice(idle)), self.coefficient()])
        if must_compute and all(formula in self.fields for formula in stage.values()):
            name = self.choice(idle or names)
            stage[name] = self.update(name)
        return dict(self.sample(list(stage.items()), len(stage)))

    def system(self):
        count = self.randint(1, 3)
        computing = self.randrange(count)
        stages, self.halo = [], [0] * self.axes
        for number in range(count):
            self.reach = [0] * self.axes
            stages.append(self.stage(must_compute=number == computing))
            self.halo = [width + reach for width, reach in zip(self.halo, self.reach)]
        return {"type": "system", "order": self.order, "stages": stages}

    def heat_or_wave(self):
        varying = f"2 + {self.steady()}"
        if self.kind == "wave":
            return {"type": "wave", "order": self.order, "speed": self.choice([1.5, varying, varying])}
        self.order = self.choice([2, self.order])
        diffusivity = varying if self.order == 2 else "2*third"
        return {"type": "heat", "order": self.order, "diffusivity": diffusivity, "source": self.steady()}

    def field(self):
        noisy = f"noise({self.randint(0, 99)}) + {self.steady()}/2"
        field = {"initial": self.dataset_of_cells(3) if self.chance(0.3) else noisy}
        if self.kind == "wave":
            field["rate"] = self.steady()
        if self.kind == "system" and self.chance(0.5):
            field["boundary"] = self.conditions()
        return field

    def condition(self, sides):
        kind = "fixed" if sides == "fixed" else self.choice(["fixed", "dirichlet", "dirichlet", "neumann", "neumann"])
        values = [0, round(self.uniform(-1, 1), 3), self.steady(noise=False), *2 * [self.unsteady(noise=False)]]
        return {kind: self.choice(values)}

    def conditions(self):
        if set(self.sides) == {"any"} and self.chance(0.3):
            return self.condition("any")
        by_axis = {
            axis: self.condition(sides) if self.chance(0.3) else {end: self.condition(sides) for end in ("low", "high")}
            for axis, sides in zip("xyz", self.sides)
            if sides != "periodic"
        }
        return by_axis or "periodic"

    def cell(self):
        """Often on an edge or at a cut between ranks, where ghosts must follow it."""
        return [self.choice([0, n - 1, n // 2, self.randrange(n), self.randrange(n)]) for n in self.cells]

    def sources(self):
        places = [{"field": self.choice(self.fields), "cell": self.cell()} for _ in range(self.randint(0, 3))]
        if places and self.chance(0.4):
            places.append(places[0])
        return [
            {**place, "add": self.dataset([self.steps], 2) if self.chance(0.35) else self.unsteady()}
            for place in places
        ]

    def time(self, sources):
        # Heat and waves are stable at 0.002 on each of these grids.
        dt = round(self.uniform(0.05, 0.5), 3) if self.kind == "system" else 0.002
        by_steps = [{"steps": self.steps}, {"steps": self.steps, "dt": dt}]
        by_end = {"end": round((self.steps - 0.3) * dt, 6), "dt": dt}
        length = self.choice([*by_steps, *by_steps, by_end])
        length = by_steps[1] if self.has_a_signal(sources) else length
        return {**length, "check_every": self.choice([1, 2, 3, 4, 5, 100])}

    @staticmethod
    def has_a_signal(sources):
        """A source's dataset needs a dt that is given, and that no time.end shrinks."""
        return any(isinstance(source["add"], dict) for source in sources)

    def output(self):
        output = {"probes": [self.cell()]}
        # Either may make halox take its steps in another way, so some draws go without.
        if self.chance(0.75):
            output["receivers"] = [self.cell() for _ in range(self.randint(1, 5))]
        if self.chance(0.75):
            integrands = {
                "mass": self.choice(self.fields),
                "energy": f"{self.read(self.choice(self.fields))}^2",
                "work": f"{self.response()}*{self.unsteady()} + {self.coefficient(self.read)}",
            }
            output["integrals"] = dict(self.sample(list(integrands.items()), self.randint(1, 3)))
        return output

    def exchange(self):
        def cells_with_halo(depth):
            return math.prod(n + 2 * depth * width for n, width in zip(self.cells, self.halo))

        depths = [depth for depth in range(1, 6) if depth == 1 or cells_with_halo(depth) <= MOST_CELLS_WITH_HALO]
        return {"depth": self.choice(depths), "overlap": self.chance(0.5), "method": self.choice(METHODS)}

    def parallel(self):
        process_grid = [1] * self.axes
        for factor in self.choice([[], [2], [3], [2, 2], [2, 2]]):
            process_grid[self.randrange(self.axes)] *= factor
        tile = [self.randint(2, 9), self.randint(1, 5)]
        kernels = {"kernels": self.choice(["compiled", "evaluator"])} if self.kind == "system" else {}
        return {"process_grid": process_grid, "threads": self.randint(1, 3), "tile": tile, **kernels}


class RandomSystems(WithOracle):
    def setUp(self):
        super().setUp()
        if not HAS_HDF5:
            self.leave_out("it needs HDF5")
        self.numpy, self.h5py = self.module("numpy"), self.module("h5py")

    def write_problem(self, problem, folder):
        """Not in the working directory, since a dataset's file is relative to the run file."""
        (self.folder / folder).mkdir()
        with self.h5py.File(self.folder / folder / DATA_FILE, "w") as file:
            for name, (kind, shape, values) in problem.datasets.items():
                file[name] = self.numpy.array(values, kind).reshape(shape)
        return self.write(f"{folder}/run.yaml", text_of(problem.run_file))

    def read_arrays(self, path, names):
        with self.h5py.File(path) as file:
            return {name: file[name][()] for name in names}

    def run_problem(self, problem, path, backend, **how):
        """Returns the report, the last snapshot and the traces."""
        out = path.parent / backend
        flags = sets(f"output.directory={out.relative_to(self.folder)}", f"parallel.backend={backend}")
        flags += sets("parallel.kernels=auto") if backend == "cuda" else []
        report = self.run_halox(*flags, file=path, ranks=problem.ranks, **how).report
        self.assertTrue(report["validation"]["passed"])
        snapshot = self.read_arrays(out / f"step_{problem.steps:06}.h5", problem.fields)
        has_traces = "receivers" in problem.run_file["output"]
        return report, snapshot, self.read_arrays(out / "traces.h5", problem.fields) if has_traces else {}

    def assert_arrays_agree(self, found, expected, error, what):
        self.assertEqual(found.shape, expected.shape, what)
        worst = tuple(map(int, self.numpy.unravel_index(abs(found - expected).argmax(), found.shape)))
        self.assertAlmostEqual(found[worst], expected[worst], delta=error, msg=f"{what} at {worst}")

    @staticmethod
    def integrals(summary):
        """Those of each check, and the final ones."""
        checks = {f"at step {check['step']}": check for check in summary["history"]}
        return {
            f"integral {name} {when}": value
            for when, entry in {**checks, "at the end": summary}.items()
            for name, value in (entry.get("integrals") or {}).items()
        }

    def assert_matches_oracle(self, problem, path, report, snapshot, traces):
        (expected, fields), expected_traces = self.oracle.solve_with_traces(self.oracle.read_run_file(path))
        scale = max(1, *(abs(field).max() for field in fields.values()))
        error = TOLERANCE * scale
        for name, trace in traces.items():  # These come first, since they tell at which step the two part.
            self.assert_arrays_agree(trace, expected_traces[name], error, f"[step, receiver] of {name}")
        for name, field in fields.items():
            cells = snapshot[name].transpose()
            self.assert_arrays_agree(cells, field.reshape((*field.shape, 1, 1)[:3]), error, f"[i, j, k] of {name}")
        self.assert_agree(report, expected, error, error * math.sqrt(math.prod(problem.cells)))
        self.assertAlmostEqual(report["time"], expected["time"], delta=TOLERANCE * expected["time"])

        found, integrals = self.integrals(report), self.integrals(expected)
        self.assertEqual(set(found), set(integrals))
        volume = math.prod(problem.run_file["grid"]["length"])
        for what, value in integrals.items():
            self.assertAlmostEqual(found[what], value, delta=max(error * volume, TOLERANCE * abs(value)), msg=what)

    def bits(self, report, _, traces):
        return {
            **{f"checksum of {name}": field["checksum"] for name, field in report["fields"].items()},
            **{f"traces of {name}": [value.hex() for value in trace.flat] for name, trace in traces.items()},
            **{what: float(value).hex() for what, value in self.integrals(report).items()},
        }

    def check_draw(self, seed, kind):
        problem = Problem(seed, kind)
        with self.subTest(seed=seed, ranks=problem.ranks, run_file=json.dumps(problem.run_file)):
            path = self.write_problem(problem, f"draw-{seed}")
            on_cpu = self.run_problem(problem, path, "cpu")
            self.assert_matches_oracle(problem, path, *on_cpu)
            if HAS_CUDA and seed % 3 == 0:
                on_gpu = self.run_problem(problem, path, "cuda", program=EMULATED)
                self.assertEqual(self.bits(*on_gpu), self.bits(*on_cpu))

    def test_systems_agree(self):
        for seed in range(DRAWS):
            self.check_draw(seed, "system")

    def test_heat_and_waves_agree(self):
        for seed in range(math.ceil(DRAWS / 3)):
            self.check_draw(seed, ["heat", "wave"][seed % 2])


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT / "tests"))
    main()
