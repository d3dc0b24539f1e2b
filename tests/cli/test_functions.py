"""The functions of formulas: how far they are from the truth, and that every kind of kernel gives the same bits."""

import ctypes
import ctypes.util
import itertools
import json
import math

from harness import EMULATED, HAS_HDF5, HaloxTest, main, needs_cuda, sets

# The largest error allowed in double precision, in units in the last place.
MOST_ULPS = {
    "exp": 0.9,
    "log": 0.6,
    "log2": 0.6,
    "log10": 0.6,
    "pow": 1.2,
    "sinh": 2,
    "cosh": 1.5,
    "tanh": 2.6,
    "asinh": 2,
    "acosh": 2.5,
    "atanh": 2,
    "sin": 0.8,
    "cos": 0.8,
    "tan": 1,
    "asin": 2.5,
    "acos": 2.5,
    "atan": 2,
    "atan2": 2,
    "erf": 1.5,
    "erfc": 2,
}
MOST_ULPS_IN_SINGLE = 0.501  # The result in double precision, rounded once more.
BINARY = ("pow", "atan2")
TYPES = {"double": "float64", "single": "float32"}
LARGEST_ANGLE = 2.0**48
SAMPLES = 600

SPECIAL = [math.nan] + [sign * size for size in (0, 0.5, 1, 2, 3, 2000, 1e300, math.inf) for sign in (1.0, -1.0)]
# Fields must be finite, so a result is told by four answers: together they single out NaN, each infinity and each zero.
ANSWERS = "({result} > 1e308) + 2*({result} >= -1e308) + 4*(1/{result} <= 0) + 8*({result} == {expected})"
LIBM = ctypes.CDLL(ctypes.util.find_library("m"))


def call(name, first, second):
    return f"{name}({first}, {second})" if name in BINARY else f"{name}({first})"


def draw_arguments(np, dtype):
    """For each function, a row of values for each of its arguments. All results are finite in the given type."""
    random = np.random.default_rng(1)
    limits = np.finfo(dtype)
    tiny, huge, epsilon = float(limits.smallest_subnormal), float(limits.max), float(limits.eps)
    underflow, overflow = math.log(tiny), math.log(huge) * (1 - epsilon)

    def even(low, high):
        return np.append([low, high], random.uniform(low, high, SAMPLES - 2))

    def spread(low, high):
        return np.clip(np.exp(even(math.log(low), math.log(high))), low, high)

    def mixed(*kinds):
        return np.concatenate([kind[: SAMPLES // len(kinds)] for kind in kinds]).astype(dtype)

    def signed(values):
        return values * random.choice([-1, 1], SAMPLES).astype(values.dtype)

    def any_size():
        return signed(mixed(even(0, 1), even(0, 5), spread(1e-9, 1e9), spread(tiny, huge)))

    below_one, above_one = 1 - spread(epsilon / 2, 0.5), 1 + spread(epsilon, 1)
    positive = mixed(even(0.5, 2), even(2, 100), below_one, above_one, spread(tiny, huge))
    fractions = signed(mixed(even(0, 1 - epsilon), below_one, spread(tiny, 0.5)))
    quarter_turns = np.rint(spread(1, LARGEST_ANGLE / 2)) * (math.pi / 2)
    angles = signed(mixed(even(0, 7), spread(tiny, 1), spread(1, LARGEST_ANGLE), quarter_turns))
    growing = signed(mixed(even(0, 3), even(0, 25), spread(tiny, 1), even(25, overflow + 0.69)))
    tail = even(0, math.sqrt(-underflow))

    # Exponents that take positive bases over the whole range of results, and whole ones for negative bases.
    bases = mixed(even(0.6, 1.5), above_one, spread(tiny, huge), -even(0.1, 10))
    wide = random.uniform(underflow, overflow - 0.01, SAMPLES) / np.log(np.abs(bases).astype(float))
    exponents = np.where(bases > 0, wide, random.integers(-30, 30, SAMPLES)).astype(dtype)

    return {
        "exp": [mixed(even(-2, 2), signed(spread(tiny, 1)), even(underflow, overflow), underflow + even(-1, 40))],
        **dict.fromkeys(("log", "log2", "log10"), [positive]),
        "pow": [bases, exponents],
        **dict.fromkeys(("sinh", "cosh", "tanh"), [growing]),
        **dict.fromkeys(("asinh", "atan"), [any_size()]),
        "acosh": [mixed(even(1, 5), above_one, spread(1, 1e10), spread(1, huge))],
        **dict.fromkeys(("atanh", "asin", "acos"), [fractions]),
        **dict.fromkeys(("sin", "cos", "tan"), [angles]),
        "atan2": [np.where(row == 0, dtype.type(1), row) for row in (any_size(), any_size())],  # mpmath has no -0.
        **dict.fromkeys(("erf", "erfc"), [mixed(even(-1, 1), even(-7, 7), signed(spread(tiny, 1)), tail)]),
    }


def in_c(name, first, second):
    """What the C library gives, but for the angles that halox does not reduce."""
    if name in ("sin", "cos", "tan") and abs(first) > LARGEST_ANGLE:
        return math.nan
    function = getattr(LIBM, name)
    function.restype = ctypes.c_double
    return function(*map(ctypes.c_double, (first, second) if name in BINARY else (first,)))


class Functions(HaloxTest):
    def setUp(self):
        super().setUp()
        if not HAS_HDF5:
            self.leave_out("it needs HDF5")
        self.np, self.h5py = self.module("numpy"), self.module("h5py")

    def write_run(self, precision, formulas, fields, coefficients):
        with self.h5py.File(self.folder / "arguments.h5", "w") as file:
            for name, values in {**fields, **coefficients}.items():
                file[name] = values
                cells = len(values)
        run = {
            "grid": {"cells": [cells], "precision": precision},
            "coefficients": {name: {"file": "arguments.h5", "dataset": name} for name in coefficients},
            "equation": {"type": "system", "stages": [formulas]},
            "fields": {name: {"initial": {"file": "arguments.h5", "dataset": name}} for name in fields},
            "time": {"steps": 1},
        }
        self.write("run.yaml", json.dumps(run))

    def write_ordinary_run(self, precision):
        arguments = draw_arguments(self.np, self.np.dtype(TYPES[precision]))
        self.write_run(
            precision,
            formulas={f"of_{name}": call(name, f"of_{name}", f"second_of_{name}") for name in MOST_ULPS},
            fields={f"of_{name}": arguments[name][0] for name in MOST_ULPS},
            coefficients={f"second_of_{name}": arguments[name][1] for name in BINARY},
        )
        return arguments

    def write_special_run(self):
        """Each cell has a pair of special values, as quotients, and each field starts as the result expected."""
        pairs = list(itertools.product(SPECIAL, repeat=2))
        expected = {name: self.np.array([in_c(name, *pair) for pair in pairs]) for name in MOST_ULPS}
        coefficients = {}
        for name, values in zip(("first", "second"), self.np.transpose(pairs)):
            coefficients[f"{name}_above"] = self.np.nan_to_num(values, nan=0, posinf=1, neginf=-1)
            coefficients[f"{name}_below"] = self.np.isfinite(values).astype(float)
        results = {name: call(name, "first_above/first_below", "second_above/second_below") for name in MOST_ULPS}
        self.write_run(
            "double",
            formulas={f"of_{name}": ANSWERS.format(result=results[name], expected=f"of_{name}") for name in results},
            fields={f"of_{name}": self.np.nan_to_num(values, posinf=0, neginf=0) for name, values in expected.items()},
            coefficients=coefficients,
        )
        return pairs, expected

    def results(self, directory):
        self.run_halox(*sets(f"output.directory={directory}"))
        with self.h5py.File(self.folder / directory / "step_000001.h5") as file:
            return {name: file[f"of_{name}"][0, 0].tolist() for name in MOST_ULPS}

    def checksums(self, setting, **more):
        fields = self.run_halox(*sets(setting), **more).report["fields"]
        return {name: fields[f"of_{name}"]["checksum"] for name in MOST_ULPS}

    def assert_same_bits_as_the_evaluator(self, setting, **more):
        for run in (*TYPES, "special"):
            with self.subTest(run):
                if run == "special":
                    self.write_special_run()
                else:
                    self.write_ordinary_run(run)
                self.assertEqual(self.checksums(setting, **more), self.checksums("parallel.kernels=evaluator"))

    def test_errors_are_within_their_bounds(self):
        mpmath = self.module("mpmath")
        exact = {"log2": lambda x: mpmath.log(x, 2), "pow": mpmath.power}

        def ulps(limits, name, result, *arguments):
            truth = (exact.get(name) or getattr(mpmath, name))(*map(mpmath.mpf, arguments))
            exponent = max(mpmath.frexp(truth)[1] - 1, limits.minexp) if truth else limits.minexp
            return float(mpmath.ldexp(abs(result - truth), limits.nmant - exponent))

        for precision, dtype in TYPES.items():
            arguments, limits = self.write_ordinary_run(precision), self.np.finfo(dtype)
            for name, results in self.results(precision).items():
                with self.subTest(name, precision=precision), mpmath.workprec(100):
                    cases = zip(results, *(row.tolist() for row in arguments[name]))
                    error, (result, *at) = max((ulps(limits, name, *case), case) for case in cases)
                    bound = MOST_ULPS[name] if precision == "double" else MOST_ULPS_IN_SINGLE
                    self.assertLessEqual(error, bound, f"{result} from {at}")

    def test_special_values_are_those_of_c(self):
        pairs, expected = self.write_special_run()
        for name, answers in self.results("special").items():
            with self.subTest(name), self.np.errstate(all="ignore"):
                for pair, answer, value in zip(pairs, answers, expected[name]):
                    kind = (value > 1e308) + 2 * (value >= -1e308) + 4 * (1 / value <= 0)
                    numbers = (value, *pair) if name in BINARY else (value, pair[0])
                    if all(0 < abs(number) < math.inf for number in numbers):
                        self.assertEqual(answer % 8, kind, pair)  # An ordinary result may differ in its last bit.
                    else:
                        self.assertEqual(answer, kind + 8 * math.isfinite(value), pair)

    def test_compiled_kernels_give_the_bits_of_the_evaluator(self):
        self.assert_same_bits_as_the_evaluator("parallel.kernels=compiled")

    @needs_cuda
    def test_gpu_kernels_give_the_bits_of_the_evaluator(self):
        self.assert_same_bits_as_the_evaluator("parallel.backend=cuda", program=EMULATED)


class OneTable(HaloxTest):
    def test_a_function_of_a_field_has_the_bits_of_the_same_function_of_the_position(self):
        arguments = {"acosh": "1 + {}", "pow": "{}, 1.7", "atan2": "{}, 0.3"}
        formulas = [f"{name}({arguments.get(name, '{}')})" for name in MOST_ULPS] + ["{}^3", "{}^-7", "{}^9"]
        stage = ", ".join(
            f"d{n}: '{formula.format('u')} - {formula.format('x')}'" for n, formula in enumerate(formulas)
        )
        fields = ", ".join(f"d{n}: {{initial: 1}}" for n in range(len(formulas)))
        problem = "grid={cells: 999, length: 1}", f"fields={{u: {{initial: x}}, {fields}}}", "time.steps=1"
        report = self.run_halox(*sets(*problem, f"equation={{type: system, stages: [{{{stage}}}]}}")).report
        for n, formula in enumerate(formulas):
            self.assertEqual([report["fields"][f"d{n}"][end] for end in ("min", "max")], [0, 0], formula)

    def test_whole_results_are_exact(self):
        exact = {"2^10": 1024, "10^9": 1e9, "10^15": 1e15, "log10(1000)": 3, "log2(8)": 3, "(-2)^9": -512, "0^0": 1}
        fields = ", ".join(f"u{n}: {{initial: {formula}}}" for n, formula in enumerate(exact))
        report = self.run_halox(*sets(f"fields={{{fields}}}", "time.steps=0")).report
        self.assertEqual([field["max"] for field in report["fields"].values()], list(exact.values()))


if __name__ == "__main__":
    main()
