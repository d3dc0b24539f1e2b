"""A slip in a run file is refused, and a run that has gone wrong fails. Their sound neighbours still run."""

import math

from harness import HALOX, HAS_HDF5, ROOT, HaloxTest, main, sets

WAVE = """\
grid: {cells: [64], length: [1]}
equation: {type: wave}
fields: {u: {initial: sin(2*pi*x)}}
time: {steps: 4}
"""
DIFFUSION = "equation={type: system, stages: [{u: u + dt*laplacian(u)}]}"


def system(*stages):
    return f"equation={{type: system, stages: [{', '.join(stages)}]}}"


class SlipTest(HaloxTest):
    def setUp(self):
        super().setUp()
        self.write("run.yaml", WAVE)

    def assert_refused(self, changes, *phrases):
        with self.subTest(changes=changes):
            self.assert_one_error(self.call(HALOX, "check", "run.yaml", *sets(*changes), status=2), *phrases)

    def assert_accepted(self, *changes):
        self.assertEqual(self.call(HALOX, "check", "run.yaml", *sets(*changes)).err, "")


class Unused(SlipTest):
    def test_what_nothing_uses_is_refused(self):
        for section in ("parameters", "coefficients"):
            self.write("run.yaml", f"{WAVE}{section}: {{speed: 2}}")
            self.assert_refused([], f"{section}.speed: nothing uses it")
            self.assert_accepted("equation.speed=speed")
            self.assert_refused(["equation.speed=speed", f"{section}.sped=3"], "did you mean 'speed'?")
            self.assert_refused(["equation.speed=speed", f"{section}.sped=null"], "there is no 'sped' to remove")

    def test_a_flag_may_take_a_use_away_but_not_sweep_what_is_unused(self):
        self.write("run.yaml", WAVE.replace("wave", "wave, speed: 2*c") + "parameters: {c: 2}")
        self.assert_accepted("equation.speed=3")
        self.assert_accepted("equation={type: heat}")
        self.assert_refused(["equation.speed=3", "parameters.c=5"], "parameters.c: nothing uses it")

    def test_a_field_in_the_wrong_case(self):
        self.assert_refused(["fields.U.initial=1"], "did you mean 'u'?")
        self.assert_accepted("fields.v.initial=1")

    def test_keys_that_would_do_nothing(self):
        self.assert_refused(["output.checkpoint_every=2"], "nothing is written without output.directory")
        self.assert_refused(["validate.tolerance=1e-3"], "nothing is compared")
        self.assert_accepted("output={directory: out, checkpoint_every: 2}", "output.directory=null")


class Ambiguous(SlipTest):
    def test_a_step_or_a_spacing_has_one_value(self):
        self.assert_refused([DIFFUSION, "time={end: 0.1}"], "give time.dt too")
        own_dx = system("{u: u + dx^2/4*laplacian(u)}")
        for section in ("parameters", "coefficients"):
            self.assert_refused([own_dx, f"{section}.dx=1/64", "grid.length=null"], f"{section}.dx", "dx is 1,")
            self.assert_accepted(own_dx, f"{section}.dx=1/64")
        self.assert_refused([DIFFUSION, "parameters.dt=1e-5"], "a step takes 1,")
        self.assert_refused([DIFFUSION, "parameters.dt=1e-5", "time={dt: dt, end: 2.5e-5}"], "parameters.dt")
        self.assert_accepted(DIFFUSION, "parameters.dt=1e-5", "time.dt=dt")
        self.assert_accepted("parameters.dt=1e-5", "time={dt: dt, end: 2.5e-5}")

    def test_formulas(self):
        self.assert_refused([system("{u: u/max(abs(u))}")], "max compares values in one cell")
        self.assert_refused(["fields.u.initial=1 – x"], "retype a typographic minus")

    def test_a_number_that_single_precision_would_lose(self):
        single = "grid.precision=single"
        for change in [
            system("{u: u + 1e-46*u}"),
            system("{u: u*(1e-46*x)}"),
            "fields.u.initial=1e-46",
            "boundary={dirichlet: 1e-46}",
            "equation={type: heat, source: 1e-42}",
            "sources=[{field: u, cell: 3, add: 1e-46}]",
        ]:
            self.assert_refused([single, change], "too small for single precision")
        self.assert_refused([single, "equation={type: custom, points: [{offset: 0, weight: 1e-46}]}"], "out of range")
        self.assert_accepted(single, "fields.u.initial=exp(-(40*x)^2)")

    def test_an_axis_that_a_field_leaves_out(self):
        plate = "grid={cells: [8, 8]}", "fields.u.boundary={x: {neumann: 0}}"
        self.assert_refused([*plate, "boundary={dirichlet: 0}"], "y is left out", "periodic or the run's dirichlet")
        self.assert_accepted(*plate, "boundary={x: {dirichlet: 0}}")

    def test_check_gives_the_order_that_a_run_has(self):
        for side, order in [("{neumann: 2*x}", 1), ("{fixed: x^2}", 2)]:
            problem = sets(
                "equation={type: poisson, diffusivity: 1 + x, source: -2 - 4*x}",
                f"boundary.x={{low: {{dirichlet: 0}}, high: {side}}}",
                "time=null",
                "validate={exact: {u: x^2}, tolerance: 1}",
            )
            self.assertRegex(self.call(HALOX, "check", "run.yaml", *problem).out, f"order +{order} in space")
            coarse, fine = (self.run_halox(*problem, *sets(f"grid.cells={n}")).report["validation"] for n in (64, 128))
            self.assertAlmostEqual(math.log2(coarse["largest_error"] / fine["largest_error"]), order, delta=0.1)

    def test_a_checkpoint_resumes_without_what_was_unused_and_with_a_new_name(self):
        if not HAS_HDF5:
            self.leave_out("it needs HDF5")
        stored = "output={directory: out, checkpoint_every: 4}"
        self.write("old.yaml", WAVE.replace("wave", "wave, speed: spare") + "coefficients: {spare: 2}")
        self.run_halox(*sets(stored, system("{u: u + dx*u}"), "parameters.dx=1/64"), file="old.yaml")
        resumed = self.run_halox(
            *sets(stored, system("{u: u + h*u}"), "parameters.h=1/64", "time.steps=6"), "--restart"
        )
        self.assertEqual(resumed.report["first_step"], 4)


class GoneWrong(SlipTest):
    BUMP = "fields={u: {initial: exp(-200*(x - 0.37)^2)}, v: {initial: 0}}"

    def assert_fails(self, check, phrase, *changes, **how):
        with self.subTest(changes=changes):
            done = self.run_halox(*sets(*changes), status=1, **how)
            self.assert_one_error(done, phrase)
            self.assertEqual([failure["check"] for failure in done.report["verdict"]["failures"]], [check])

    def test_an_unstable_scheme_fails(self):
        for stages, time in [
            (["{u: u + dt*laplacian(u)}"], "{steps: 300, dt: 0.6/64^2}"),
            (["{u: u + dt*laplacian(u)}"], "{steps: 20000, dt: 0.5006/64^2}"),
            (["{v: 'v - dt/dx*(u - u[-1])'}", "{u: 'u - dt/dx*(v[1] - v)'}"], "{steps: 150, dt: 1.02/64}"),
            (["{v: 'v - dt/dx*(u - u[-1])', u: 'u - dt/dx*(v[1] - v)'}"], "{steps: 300, dt: 0.4/64}"),
            (["{u: 'u - dt/dx*(u[1] - u[-1])/2'}"], "{steps: 600, dt: 0.5/64}"),
            (["{u: 'u - dt/dx*(u[1] - u[-1])/2'}"], "{steps: 20000, dt: 0.1/64}"),
            (["{u: 'u - dt/dx*(u[1] - u)'}"], "{steps: 200, dt: 0.3/64}"),
            (["{u: 'u + dt/dx*(v[1] - v)', v: 'v + dt/dx*(u - u[-1])'}"], "{steps: 20000, dt: 0.05/64}"),
        ]:
            self.assert_fails("stability", "unstable", self.BUMP, system(*stages), f"time={time}")
        uniform = "fields={u: {initial: 1}, v: {initial: 0}}"
        for stage, dt in [("{u: u - dt*250*u}", 0.01), ("{u: u + dt*v, v: v - dt*u}", 0.5)]:
            self.assert_fails("stability", "unstable", uniform, system(stage), f"time={{steps: 200, dt: {dt}}}")
        upwind = "equation={type: custom, points: [{offset: -1, weight: 1.2}, {offset: 0, weight: -0.2}]}"
        self.assert_fails("stability", "unstable", upwind, "fields.u.initial=300 + noise(1)", "time.steps=12", ranks=2)
        shot = "validate=null", "time={dt: 0.0016, steps: 140}", "output=null"
        self.assert_fails("stability", "unstable", *shot, file=ROOT / "inputs/seismic-shot.yaml")

    def test_a_field_that_truly_grows_does_not(self):
        for stages, more in [
            (["{u: 2*u}"], ["fields.u.initial=noise(1)"]),
            (["{u: u + dt*(laplacian(u) + 2000*u)}"], ["time.dt=1e-4"]),
            (["{v: 1.02*v - 0.1*u}", "{u: u + 0.1*v}"], []),
            (["{v: 'v - 0.9*(u - u[-1])'}", "{u: 'u - 0.9*(v[1] - v)'}"], ["fields.u.initial=noise(1)"]),
            (["{v: v - 0.25*u + sin(0.505*t)*x}", "{u: u + v}"], []),
            (["{v: v + 0.3*(0.1*v - u)}", "{u: u + 0.3*v}"], []),
            (["{u: 'u - 0.9*(u - u[-1]) + 0.035*u'}"], ["fields.u.initial=sin(6*pi*x)"]),
            (["{u: 1.1*u}"], ["fields.u.initial=1"]),
        ]:
            for steps in (3, 250, 1000):
                self.run_halox(*sets(self.BUMP, system(*stages), f"time.steps={steps}", *more))

    def test_steps_that_are_lost_to_rounding_fail(self):
        heat = "equation={type: heat}", "boundary={neumann: 0}", "time={end: 0.1}", "grid.precision=single"
        level = "grid.cells=512", "fields.u.initial=300 + cos(pi*x)"
        self.assert_fails("rounding", "use double precision", *heat, *level)
        self.assert_fails("rounding", "lost to rounding", *heat, *level, DIFFUSION, "time.dt=1.7e-6")
        self.assert_fails("rounding", "lost to rounding", *heat, *level, "fields.u.initial=300", "equation.source=1")
        for sound in ("fields.u.initial=cos(pi*x)", "grid.precision=double", "grid.cells=64"):
            field = self.run_halox(*sets(*heat, *level, sound)).report["fields"]["u"]
            self.assertAlmostEqual(field["max"] - field["mean"], math.exp(-0.1 * math.pi**2), delta=0.004)
        self.run_halox(*sets(*heat, "fields.u.initial=noise(1)", "time.end=20"))

    def test_a_wave_loses_its_steps_in_the_same_way(self):
        wave = "grid={cells: 256, length: 1, precision: single}", "boundary={neumann: 0}", "time.end=1/3"
        wave = *wave, "time.steps=null", "fields.u.initial=300 + cos(pi*x)"
        for slip in ("time.dt=0.0005", "equation.speed='x < 0.05 ? 10 : 1'"):
            self.assert_fails("rounding", "lost to rounding", *wave, slip)
        for sound in (["grid.cells=64"], ["time.dt=0.0005", "fields.u.initial=cos(pi*x)"]):
            field = self.run_halox(*sets(*wave, *sound)).report["fields"]["u"]
            self.assertAlmostEqual(field["max"] - field["mean"], 0.5, delta=0.01)


if __name__ == "__main__":
    main()
