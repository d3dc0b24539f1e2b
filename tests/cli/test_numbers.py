"""Norms at the ends of the range, limits on dt, and what a run says of its convergence."""

import math
import re

from harness import EMULATED, FULL, HALOX, HaloxTest, heavy, main, sets

SQUARE = "grid: {cells: [12, 10]}\nequation: {type: heat}\nfields: {u: {initial: x*y}}\nboundary: {dirichlet: 0}\n"
POISSON = sets("grid={cells: [16, 12], length: [1, 2]}", "equation={type: poisson, source: 1}", "fields.u.initial=0")
POISSON += sets("solver.method=jacobi")


class OnASquare(HaloxTest):
    def setUp(self):
        super().setUp()
        self.write("run.yaml", SQUARE + "time: {steps: 2000, check_every: 10}")

    def field(self, *flags, **more):
        return self.run_halox(*flags, **more).report["fields"]["u"]


class Norms(OnASquare):
    def test_a_power_of_two_scales_every_figure_exactly_on_any_ranks_and_back_end(self):
        def run(power, **more):
            flags = sets(f"fields.u.initial=2^({power})*x*y", f"time.tolerance={math.ldexp(1e-6, power)}")
            report = self.run_halox(*flags, **more).report
            self.assertEqual(report["steps"], 430)
            figures = [report["fields"]["u"][key] for key in ("min", "max", "mean", "rms", "change")]
            figures += [check["change"]["u"] for check in report["history"]]
            return [math.ldexp(figure, -power) for figure in figures]

        plain = run(0)
        for power in (-940, -565, -500, -400, 500, 1010) if FULL else (-940, -565, 1010):
            scaled = run(power)
            for figure, expected in zip(scaled, plain):
                self.assertAlmostEqual(figure / expected, 1, delta=1e-15, msg=power)
            if power in (-565, 1010):
                self.assertEqual([run(power, ranks=3), run(power, program=EMULATED)], [scaled, scaled])

    def test_the_largest_and_the_smallest_double_are_their_own_mean_and_rms(self):
        for value in (1.7976931348623157e308, 2**-1022, 2**-1074):
            field = self.field(*sets("grid.cells=[8,8]", "time.steps=0", f"fields.u.initial={value}"))
            self.assertEqual(field["mean"], value)
            self.assertAlmostEqual(field["rms"] / value, 1, delta=1e-15)

    def test_validation_sees_an_error_at_any_scale(self):
        for scale in ("1e-170", "1e170"):
            flags = sets(f"fields.u.initial={scale}*x*y", "time.steps=6", "validate.reference=expected.yaml")
            self.run_halox(*flags, "--write-reference", "expected.yaml")
            report = self.run_halox(*flags, ranks=2).report
            self.assertTrue(report["validation"]["passed"])
            for key in ("rms", "change"):
                twice = f"validate.reference={{fields: {{u: {{{key}: {2 * report['fields']['u'][key]}}}}}}}"
                self.assert_one_error(self.run_halox(*flags, *sets(twice), status=3), f"fields.u.{key} is")


class Stability(HaloxTest):
    CUBE = sets("grid={cells: [12, 12, 12], length: [1, 1, 1]}", "fields.u.initial=noise(3)", "time.steps=100000")

    @heavy
    def test_the_advised_dt_is_stable(self):
        cases = [
            ("wave", 2, "single"),
            ("wave", 8, "single"),
            ("wave", 4, "double"),
            ("heat", 2, "single"),
            ("heat", 6, "single"),
        ]
        for kind, order, precision in cases if FULL else cases[::2]:
            with self.subTest(kind=kind, order=order, precision=precision):
                equation = f"equation={{type: {kind}, order: {order}}}"
                flags = [*self.CUBE, *sets(equation, f"grid.precision={precision}", "time.check_every=1e4")]
                advised = re.search(r"use at most (\S+),", self.run_halox(*flags, *sets("time.dt=1"), status=2).err)[1]
                printed = re.search(r"stable up to (\S+)", self.call(HALOX, "check", "run.yaml", *flags).out)[1]
                self.assertTrue(0.99999 * float(advised) < float(printed) <= float(advised))
                done = self.run_halox(*flags, *sets(f"time.dt={advised}"), "--quiet")
                self.assertLess(done.report["fields"]["u"]["rms"], 0.7)
                self.assertEqual(done.err, "")

    def test_the_exact_limit_is_refused_only_where_it_would_grow_and_auto_is_a_share_of_it(self):
        flags = [*self.CUBE, *sets("equation.type=wave", "grid.precision=single")]
        exact = 2 / math.sqrt(12 * 12**2)
        self.assert_one_error(self.run_halox(*flags, *sets(f"time.dt={exact}"), status=2), "errors double every")
        self.assertIn("may be unstable", self.run_halox(*flags, *sets(f"time.dt={exact}", "time.steps=3000")).err)
        self.assertEqual(self.run_halox(*flags, *sets(f"time.dt={exact}", "time.steps=100"), "--quiet").err, "")
        self.assertAlmostEqual(self.run_halox(*flags, *sets("time.steps=1")).report["dt"] / exact, 0.9, delta=1e-15)


class Convergence(OnASquare):
    def test_the_residual_is_that_of_the_cells(self):
        cells = [[i, j] for j in range(12) for i in range(16)]
        boundary = "boundary={x: {low: {dirichlet: 3}, high: {neumann: 2}}, y: {low: {fixed: 5}, high: {dirichlet: 0}}}"
        flags = [*POISSON, *sets(boundary, "time.steps=50", f"output.probes={cells}")]

        def norm(u):
            def at(i, j):
                if 0 <= i < 16:
                    return 5 if j < 0 else -at(i, 11) if j == 12 else u[i + 16 * j]
                return 6 - at(0, j) if i < 0 else at(15, j) + 2 / 16

            def laplacian(i, j):
                return sum(16**2 * (at(i + d, j) - at(i, j)) + 6**2 * (at(i, j + d) - at(i, j)) for d in (-1, 1))

            return math.hypot(*(1 + laplacian(i, j) for i, j in cells))

        for precision in ("double", "single"):
            run = [*flags, *sets(f"grid.precision={precision}")]
            field = self.field(*run)
            self.assertAlmostEqual(field["residual"] * norm([0] * len(cells)) / norm(field["probes"]), 1, delta=1e-12)
            self.assertEqual(self.field(*run, *sets("exchange.depth=3"), ranks=4), field)
            self.assertEqual(self.field(*run, ranks=2, program=EMULATED), field)
        self.assertNotIn("residual", self.field())

    def test_the_residual_holds_at_any_scale(self):
        scaled = [self.field(*POISSON, *sets(f"equation.source=2^({n})", "time.steps=9")) for n in (0, -900, 900)]
        for field in scaled[1:]:
            self.assertAlmostEqual(field["residual"] / scaled[0]["residual"], 1, delta=1e-15)
        boundaries = [sets(f"boundary={{fixed: 4*2^{n}}}", f"fields.u.initial=3*2^{n}") for n in (0, 1019)]
        wide = [*POISSON, *sets("grid={cells: [640, 640]}", "equation.source=0", "time.steps=2")]
        self.assertAlmostEqual(*(self.field(*wide, *flags)["residual"] for flags in boundaries), delta=1e-15)

    def test_a_references_residual_is_compared_and_a_whole_report_serves(self):
        for source in (0, 1):
            flags = [*POISSON, *sets(f"equation.source={source}", "fields.u.initial=x", "time.steps=50")]
            self.call(*self.command(*flags, "--report", "earlier.json"))
            report = self.run_halox(*flags, *sets("validate.reference=earlier.json"), ranks=2).report
            self.assertTrue(report["validation"]["passed"])
        done = self.run_halox(*flags, *sets("validate.reference={fields: {u: {residual: 1e-30}}}"), status=3)
        self.assert_one_error(done, "fields.u.residual is")

    def test_a_residual_that_belies_the_tolerance_is_warned_of(self):
        done = self.run_halox(*POISSON, *sets("time.tolerance=5e-3"))
        self.assertIn(f"residual {done.report['fields']['u']['residual']:.3g}", done.out)
        self.assertIn("it is not yet a solution", done.err)
        self.assertEqual(self.run_halox(*POISSON, *sets("time.tolerance=1e-9"), "--quiet").err, "")
        decaying = [*POISSON, *sets("equation.source=0", "fields.u.initial=1")]
        self.assertIn("it is not yet a solution", self.run_halox(*decaying, *sets("time.tolerance=0.05")).err)
        self.assertEqual(self.run_halox(*decaying, *sets("time.tolerance=1e-9"), "--quiet").err, "")

    def test_a_problem_without_a_solution_is_called_so(self):
        for boundary, excess in [("periodic", 1), ("{neumann: 1}", 4)]:
            flags = [*POISSON, *sets(f"boundary={boundary}", "time.tolerance=1e-6")]
            done = self.run_halox(*flags, ranks=2, status=3)
            self.assert_one_error(done, "has no solution", f"subtract {excess} from equation.source")
            self.assertNotIn("more steps", done.err)
            self.run_halox(*flags, *sets(f"equation.source=1 - {excess}"))
        heated = sets("boundary=periodic", "equation.source=1", "time.tolerance=1e-6")
        self.assert_one_error(self.run_halox(*heated, status=3), "there may be no steady state")

    def test_check_states_the_order_that_the_boundaries_allow(self):
        for boundary, order in [("periodic", 8), ("{fixed: 0}", 8), ("{dirichlet: 0}", 2), ("{y: {neumann: 0}}", 2)]:
            flags = sets("equation.order=8", f"boundary={boundary}")
            done = self.call(HALOX, "check", "run.yaml", *flags, "--report", "plan.json")
            self.assertRegex(done.out, f"order +{order} in space")
            self.assertEqual(self.read_json("plan.json")["order"], order)


if __name__ == "__main__":
    main()
