"""The solver in tests/oracle makes the values in tests/cases again, and agrees with halox on seeded problems."""

import importlib
import itertools
import json
import math
import os
import random
import re
import sys

from harness import FULL, ROOT, HaloxTest, main, sets

CASES = ROOT / "tests/cases"
DRAWS = int(os.environ.get("HALOX_TEST_DRAWS") or (36 if FULL else 24))
EPSILON = {"double": 2**-52, "single": 2**-23}
FIGURES = ["min", "max", "mean", "rms"]

# Where a, b and c lie in [-1, 1], each of these does too, and has a modest slope: so rounding errors stay small however
# they nest. What jumps is given only p and q, which are multiples of a quarter, so that both solvers see the same ties.
FORMS = """
    sin(3*{a}); cos(pi*{a}); tan({a})/2; asin({a}/2); acos({a}/2)/3; atan({a}); atan2({a}, {b} - 2 + 4*({p} > 0))^2/10
    sinh({a})/2; cosh({a}) - 1; tanh({a}); asinh({a}); acosh(3 + {a}) - 2; atanh({a}/2); erf({a}); erfc({a}) - 1
    exp({a} - 1); log(2 + {a}) - 1; ln(2 + {a}) - 1; log2(2 + {a}) - 1; log10(2 + {a}); sqrt(2 + {a}) - 1; abs({a})
    pow(2 + {a}, {b})/3; min({a}, {b}); max({a}, {b}, {c}); {a}*{b}; -{a}^2; {a}**3; 2^-{a}^2; (+{a} - {b} - {c})/3
    {a}/2/(2 + {b}); {a}/4*3 + 2.5e-1*-{b}; sign({p})*{a}; sin(floor({p})); sin(ceil({p})); sin(round({p}))
    sin(rint({p})); mod({p}, 3)/3; mod({p}, -2)/2; {p} < {q}; {p} + 1 > {q}; {p} <= {q}; {p} >= 2*{q}; {p} == {q}
    {p} != {q}; {p} && {q}; {p} > 0 || {q} > 0 && {p} < -1; {p} < {q} == 0; {p} ? {a} : {b}
    {p} > 0 ? {a} : {q} > 0 ? {b} : {c}
"""
FORMS = [form.strip() for line in FORMS.strip().splitlines() for form in line.split(";")]
PARAMETERS = {"third": "1/3", "small": "-third^2"}


def text_of(run_file):
    """Without the parameters and coefficients that no draw has used, which halox refuses."""
    kept = {key: value for key, value in run_file.items() if key not in ("parameters", "coefficients")}
    for section in ("coefficients", "parameters"):
        used = {}
        for name, value in reversed(run_file.get(section, {}).items()):  # Each may use those before it.
            if re.search(rf"\b{name}\b", json.dumps([kept, used])):
                used = {name: value, **used}
        kept = {section: used, **kept} if used else kept
    return json.dumps(kept)


class Draw(random.Random):
    """The parts of a random problem on a grid of a given number of axes."""

    def __init__(self, seed, axes):
        super().__init__(seed)
        self.axes = axes

    def quarters(self):
        axis = self.randrange(self.axes)
        index, count = "ijk"[axis], "n" + "xyz"[axis]
        return self.choice([f"({index} - 2)", f"({index}/2 - 1.5)", f"({count} - 2*{index})"])

    def formula(self, depth=2, form=None, noise=True):
        """Its values lie in [-1, 1]."""
        if depth == 0:
            waves = [
                f"sin({self.uniform(1, 3):.2f}*{name} + small)" for name in "xyz"[: self.axes] + "ijk"[: self.axes]
            ]
            return self.choice(waves + noise * [f"noise({self.randint(-9, 99)})"])
        smooth = {name: f"({self.formula(depth - 1, noise=noise)})" for name in "abc"}
        return (form or self.choice(FORMS)).format(p=self.quarters(), q=self.quarters(), **smooth)

    def value(self, **how):
        return self.formula(**how) if self.random() < 0.75 else round(self.uniform(-1, 1), 3)

    def points(self, shape):
        radius = {"box": 1, "star": self.randint(1, 5), "scattered": 8}[shape]
        offsets = list(itertools.product(range(-radius, radius + 1), repeat=self.axes))
        if shape == "star":
            offsets = [offset for offset in offsets if offset.count(0) >= self.axes - 1]
        if shape == "scattered":
            offsets = self.choices(offsets, k=self.randint(1, 5))
            offsets.append(offsets[0])  # The weights of equal offsets add up.
        weights = [self.choice([-1, 1, 1, 1]) * self.randint(1, 9) for _ in offsets]
        total = sum(map(abs, weights))
        return [{"offset": offset, "weight": f"{weight}/{total}"} for offset, weight in zip(offsets, weights)]

    def equation(self, kind, variant):
        order, source = 2 + 2 * (variant % 4), self.value()
        varying = f"2 + ({self.formula()})"
        if kind == "heat":
            return {"type": kind, "order": order, "diffusivity": "2*third", "source": source}
        if kind == "materials":
            return {"type": "heat", "diffusivity": f"(noise(3) > 0.2 || i == 0)*({varying})", "source": source}
        if kind == "poisson":
            return {"type": kind, "source": source, **self.choice([{}, {"omega": 1}, {"omega": 0.6}])}
        if kind == "wave":
            return {"type": kind, "order": order, "speed": self.choice([1.5, varying, varying])}
        return {"type": "custom", "points": self.points(kind), "source": source}

    def boundary(self, cells, radius):
        def condition(count):
            kinds = ["fixed"] if count < radius else ["fixed", "dirichlet", "dirichlet", "neumann", "neumann"]
            return {self.choice(kinds): self.value(noise=False)}

        if self.random() < 0.15:
            return condition(min(cells))
        return {
            axis: self.choice(["periodic", condition(n), *2 * [{"low": condition(n), "high": condition(n)}]])
            for axis, n in zip("xyz", cells)
        }

    def grid(self, cells, precision):
        length = [round(count * self.uniform(0.3, 1.2), 2) for count in cells]
        return {
            "cells": cells,
            "length": length,
            "origin": [self.randint(-2, 2) for _ in cells],
            "precision": precision,
        }


def problem(seed):
    """The first 24 seeds give each kind on each number of axes, and heat and waves at each order."""
    turn, kind = divmod(seed, 6)
    axes = 1 + (turn + kind) % 3
    draw = Draw(seed, axes)
    shape = ["star", "box", "scattered"][(turn // 3 + kind) % 3]
    equation = draw.equation(["heat", "materials", "poisson", "wave", shape, shape][kind], turn)
    shifts = [abs(shift) for point in equation.get("points", []) for shift in point["offset"]]
    radius = max(shifts, default=equation.get("order", 2) // 2)
    cells = [
        draw.randint(1, 3) if draw.random() < 0.15 else draw.randint(4, [70, 20, 9][axes - 1]) for _ in range(axes)
    ]

    time = {"steps": draw.randint(1, 10)}
    if equation["type"] in ("heat", "wave"):
        time = draw.choice([time, time, {**time, "dt": "2e-3"}, {"end": 0.1 if equation["type"] == "heat" else 0.5}])
    rate = {"rate": draw.formula()} if equation["type"] == "wave" else {}
    return {
        "parameters": PARAMETERS,
        "grid": draw.grid(cells, ["double", "single"][(turn + turn // 4 + kind) % 2]),
        "equation": equation,
        "fields": {"u": {"initial": f"noise({seed}) + ({draw.formula()})/2", **rate}, "v": {"initial": draw.value()}},
        "boundary": draw.boundary(cells, radius),
        "time": {**time, "check_every": draw.randint(1, 4)},
        "exchange": {"depth": draw.randint(1, 3)},
    }


class WithOracle(HaloxTest):
    def setUp(self):
        super().setUp()
        self.module("numpy")
        self.module("yaml")
        self.oracle = importlib.import_module("oracle.solver")

    def assert_agree(self, found, expected, cell_error, change_error):
        """Compares two summaries, in all that `expected` has. Its numbers may be strings."""

        def compare(ours, theirs, error, what):
            self.assertAlmostEqual(ours, float(theirs), delta=error, msg=what)

        self.assertEqual((found["steps"], set(found["fields"])), (int(expected["steps"]), set(expected["fields"])))
        for name, field in expected["fields"].items():
            ours = found["fields"][name]
            self.assertEqual(len(ours["probes"]), len(field["probes"]))
            for probe, pair in enumerate(zip(ours["probes"], field["probes"])):
                compare(*pair, cell_error, f"probe {probe} of {name}")
            for figure in FIGURES:
                compare(ours[figure], field[figure], cell_error, f"{figure} of {name}")
            if "change" in field:
                compare(ours["change"], field["change"], change_error, f"change of {name}")
        history = expected.get("history", [])
        self.assertEqual([check["step"] for check in found["history"]], [int(check["step"]) for check in history])
        for ours, check in zip(found["history"], history):
            for name, change in check["change"].items():
                compare(ours["change"][name], change, change_error, f"change of {name} at step {check['step']}")


class Cases(WithOracle):
    def test_the_stored_values_are_made_again(self):
        files = sorted(set(CASES.glob("*.yaml")) - {CASES / "published-jacobi.yaml"})
        self.assertIn(CASES / "heat-1d.yaml", files)
        for file in files:
            with self.subTest(file.name):
                case = self.oracle.read_run_file(file)
                # NumPy's sines and sums differ in their last bits from one version or CPU to another.
                # The values of an implicit case come from an iteration, and are only as exact as its tolerance.
                error = float(case.get("solver", {}).get("tolerance", 1e-13))
                self.assert_agree(self.oracle.solve(case).summary, case["validate"]["reference"], error, 1e-12)

    def test_the_oracle_gives_the_published_integral_of_tealeaf(self):
        case = self.oracle.read_run_file(ROOT / "inputs/tealeaf.yaml")
        published = float(case["validate"]["reference"]["integrals"]["U"])
        self.assertAlmostEqual(self.oracle.solve(case).summary["integrals"]["U"] / published, 1, delta=1e-8)

    def test_the_oracle_gives_the_first_published_norms(self):
        case = self.oracle.read_run_file(CASES / "published-jacobi.yaml")
        case["time"]["steps"] = 101
        case["grid"]["cells"][0] = 64  # In so few steps, what the two boundaries send in hardly meets.
        history = self.oracle.solve(case).summary["history"]
        for published in case["validate"]["reference"]["history"][:2]:
            norm = history[int(published["step"]) - 1]["change"]["u"]
            self.assertAlmostEqual(norm / float(published["change"]["u"]), 1, delta=1e-4)

    def test_the_command_prints_a_reference_that_halox_takes(self):
        self.write("run.yaml", (self.folder / "run.yaml").read_text().replace("steps: 6", "steps: 6e0, dt: 1e-1"))
        self.write(
            "expected.yaml", self.call(sys.executable, "-Bm", "oracle", "run.yaml", PYTHONPATH=ROOT / "tests").out
        )
        validate = sets("validate.reference=expected.yaml")
        self.assertTrue(self.run_halox(*validate).report["validation"]["passed"])
        self.assert_one_error(self.run_halox(*validate, *sets("equation.order=4"), status=3), "fields.u.rms is")


class RandomProblems(WithOracle):
    def assert_halox_agrees(self, run_file, roundings):
        """Compares every cell. One may be off by `roundings(steps)` epsilons of the largest value, or of 1."""
        cells = list(itertools.product(*map(range, run_file["grid"]["cells"])))
        path = self.write("run.yaml", text_of({**run_file, "output": {"probes": cells}}))
        expected, fields = self.oracle.solve(self.oracle.read_run_file(path))
        # Open MPI 4 fails to start if another job, as it ends, removes the temporary folder that they share.
        report = self.run_halox().report
        scale = max(1, *(abs(field).max() for field in fields.values()))
        error = roundings(expected["steps"]) * EPSILON[run_file["grid"]["precision"]] * scale
        self.assert_agree(report, expected, error, 2 * error * math.sqrt(len(cells)))
        self.assertAlmostEqual(report["time"], expected["time"], delta=8 * EPSILON["double"] * expected["time"])

    def test_every_operator_and_function_agrees(self):
        draw = Draw(0, axes=3)
        fields = {f"u{n}": {"initial": draw.formula(1 + n % 2, form)} for n, form in enumerate(sorted(2 * FORMS))}
        run_file = {"parameters": PARAMETERS, "grid": draw.grid([7, 6, 5], "double"), "equation": {"type": "heat"}}
        # An argument of up to 32 is rounded on its way into a sine.
        self.assert_halox_agrees({**run_file, "fields": fields, "time": {"steps": 0}}, lambda _: 32)

    def test_every_cell_agrees(self):
        # The formulas are evaluated in double, as above. Then each step rounds the weights and their sum, and no scheme
        # here makes an error grow, except that a wave carries it on as a rate.
        for seed in range(DRAWS):
            run_file = problem(seed)
            start = 32 if run_file["grid"]["precision"] == "double" else 1
            growth = 2 if run_file["equation"]["type"] == "wave" else 1
            with self.subTest(seed=seed, run_file=json.dumps(run_file)):
                self.assert_halox_agrees(run_file, lambda steps, start=start, growth=growth: start + 4 * steps**growth)


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT / "tests"))
    main()
