"""Coupled systems, as a user meets them: what they exchange, their restarts, and their bad input."""

import os
import signal

from harness import EMULATED, FULL, HAS_HDF5, IN_STREAM, METHODS, ROOT, HaloxTest, main, needs_cuda, sets, wait_for

WATER = ROOT / "tests/cases/system-shallow-water.yaml"
SHOT = """\
grid: {cells: [14, 12]}
coefficients: {c: 0.3 + x/100}
equation:
  type: system
  stages:
    - p: 2*p - last + (c*dt)^2*laplacian(p)
      last: p
fields:
  p: {initial: noise(1), boundary: {y: {fixed: sin(t)}}}
  last: {initial: 0}
boundary: {y: {neumann: 0}}
sources: [{field: p, cell: [0, 5], add: cos(t)}]
time: {steps: 20, check_every: 4}
"""
RECORDING = "output={directory: out, receivers: [[13, 11], [2, 1], [2, 1]], integrals: {slope: '(p[1,0] - p)^2'}}"


class SystemTest(HaloxTest):
    def setUp(self):
        super().setUp()
        self.write("run.yaml", SHOT)

    def assert_refused(self, changes, *phrases):
        with self.subTest(changes=changes):
            self.assert_one_error(self.run_halox(*sets(*changes), status=2), *phrases)


class Exchanges(SystemTest):
    def test_a_stage_sends_only_the_fields_and_sides_that_it_reads(self):
        stages = "equation.stages=[{p: 'last[0,2]'}, {last: p + last}, {last: 'p[0,-1] + c[1,1]'}]"
        flags = sets(stages, "grid.cells=[16,12]", "parallel.process_grid=1x2", "exchange={method: p2p, depth: 1}")
        exchange = self.run_halox(*flags, ranks=2).report["exchange"]
        self.assertEqual((exchange["messages"], exchange["bytes"]), (2, 3 * 16 * 8))

    def test_every_method_gives_the_same_bits(self):
        expected = self.run_halox(file=WATER).report
        for number, method in enumerate(METHODS if FULL else ["neighbor", "rma-fence", "rma-put", "shared"]):
            exchange = f"exchange={{method: {method}, depth: {1 + number % 2}, overlap: true}}"
            report = self.run_halox(*sets(exchange), file=WATER, ranks=2).report
            self.assertEqual(
                [report[key] for key in ("fields", "integrals")], [expected["fields"], expected["integrals"]]
            )

    @needs_cuda
    def test_graphs_replay_each_stage_unless_the_steps_differ(self):
        how = {"program": EMULATED, "ranks": 2, "HALOX_EMULATED_GPUS": 2}
        for method, depth in zip(IN_STREAM, (1, 3)):
            exchange = f"exchange={{method: {method}, depth: {depth}, graph: true}}"
            report = self.run_halox(*sets(exchange), file=WATER, **how).report
            self.assertTrue(report["exchange"]["graph"])
            self.assertEqual(report["fields"], self.run_halox(file=WATER).report["fields"])
        done = self.run_halox(*sets(exchange), **how)
        self.assertIn("none ran, since sources, receivers or t", done.out)
        self.assertEqual(done.report["fields"], self.run_halox().report["fields"])

    def test_bench_ranks_the_methods_on_a_system(self):
        changes = "exchange.method=p2p", "sources=[{field: p, cell: [1, 1], add: sqrt(20 - t)}]"
        command = self.command("--edges", "4", "--report", "bench.json", *sets(*changes), ranks=2)
        done = self.call(*(word if word != "run" else "bench" for word in command))
        self.assertIn("kernels", done.out)
        self.assertNotIn("WRONG", done.out)
        self.assertIn("p2p", str(self.read_json("bench.json")))


class Meaning(SystemTest):
    def value_after_a_step(self, formula, *changes):
        plain = "sources=null", "coefficients=null", "boundary=null", "time={steps: 1}"
        report = self.run_halox(*sets(*plain, f"equation.stages=[{{p: '{formula}'}}]", *changes)).report
        return report["fields"]["p"]["mean"]

    def test_a_name_of_the_users_hides_a_new_built_in_one(self):
        names = "parameters={dt: 1}", "fields={p: {}, t: {initial: 400}}"
        self.assertEqual(self.value_after_a_step("dt + t + dy", *names), 402)

    def test_a_part_that_is_left_out_need_not_be_finite(self):
        self.assertEqual(self.value_after_a_step("i > 0 ? p*(i/i) : 3", "fields={p: {initial: 3}}"), 3)

    def test_a_long_run_turns_the_pages_of_its_sources(self):
        counting = "equation.stages=[{p: p}]", "fields.p.initial=0", "sources=[{field: p, cell: [1, 1], add: t}]"
        report = self.run_halox(*sets(*counting, "time={steps: 2500}", "exchange.depth=7")).report
        self.assertEqual(report["fields"]["p"]["max"], sum(range(2500)))

    def test_a_run_that_blows_up_names_the_field_and_the_step(self):
        done = self.run_halox(*sets("equation.stages=[{last: (last + 1e40)^2}]", "time.check_every=1"), status=1)
        self.assert_one_error(done, "field 'last' turned non-finite between steps 2 and 3")

    def test_an_integral_passes_by_the_integral_of_its_magnitude(self):
        wavy = "output.integrals={odd: x - 7}", "validate.tolerance=1e-6"  # Its magnitude is 588.
        self.run_halox(*sets(*wavy, "validate.reference={integrals: {odd: 5.8e-4}}"))
        done = self.run_halox(*sets(*wavy, "validate.reference={integrals: {odd: 5.9e-4}}"), status=3)
        self.assert_one_error(done, "integrals.odd is 0 and the reference has 0.00059")


class BadInput(SystemTest):
    def test_formulas(self):
        for formula, phrase in [
            ("lats", "did you mean 'last'?"),
            ("p[9, 0]", "p is read 9 cells away, and the limit is 8"),
            ("p[1]", "a whole number for each axis, as in p[-1, 0]"),
            ("p[0.5, 0]", "a whole number for each axis"),
            ("p(1, 0)", "write p[1, 0] for an offset"),
            ("x[1, 0]", "only a field or a coefficient"),
            ("laplacian(2*p)", "the name of one field"),
            ("p*noise(t)", "the seed of noise() must be a constant"),
            ("+".join(f"sin(p + {n})" for n in range(120)), "its limit of 1500 operations"),
        ]:
            self.assert_refused([f"equation.stages=[{{p: '{formula}'}}]"], "equation.stages[0].p: ", phrase)

    def test_keys(self):
        many_fields = ", ".join(f"f{n}: {{}}" for n in range(63))
        for change, *phrases in [
            ("equation.stages=[{q: 1}]", "equation.stages[0].q: the run has no such field"),
            (f"equation.stages=[{', '.join(['{p: p}'] * 17)}]", "the limit is 16"),
            (f"fields={{p: {{}}, last: {{}}, {many_fields}}}", "the limit is 64"),
            ("fields.k={}", "fields.k: k is built in"),
            ("coefficients.p=1", "a field has this name too"),
            ("coefficients.c=p", "only a stage or an integral may use p"),
            ("coefficients.c=1/(i - 3)", "coefficients.c: gives inf at cell [3, 0]"),
            ("fields.p.boundary=periodic", "y is periodic here, and not for 'last'"),
            ("sources=[{field: p, cell: [14, 0], add: 1}]", "sources[0].cell: cell [14, 0] is outside"),
            ("sources=[{field: p, cell: [1, 0], add: 1/(t - 9)}]", "sources[0].add: gives inf", "t = 9"),
            ("output.receivers=[[0, 12]]", "output.receivers[0]: cell [0, 12] is outside"),
            ("coefficients={c: 2*d, d: 1}", "only those before it; move d up"),
            ("coefficients.c=model.h5", "as in {file: model.h5, dataset: /vp}"),
            ("time.dt=auto", "no stability limit"),
        ]:
            self.assert_refused([change], *phrases)

    def test_an_integral_does_not_guess_what_a_name_means(self):
        heat = "equation={type: heat}", "output.integrals={total: p}"
        self.assert_refused([*heat, "parameters.p=2"], "p is a field, and a parameter")

    def test_doubts(self):
        self.assert_refused(["parameters.dt=0.4", "time={dt: dt, end: 1}"], "parameters.dt: a step takes 0.333")
        done = self.run_halox(*sets("output.integrals={a: log(-x)}"))
        self.assertIn("output.integrals.a: this is not finite", done.err)


class Stored(SystemTest):
    def setUp(self):
        super().setUp()
        if not HAS_HDF5:
            self.leave_out("it needs HDF5")
        self.h5py, self.numpy = self.module("h5py"), self.module("numpy")

    def traces(self, folder="out"):
        with self.h5py.File(self.folder / folder / "traces.h5") as file:
            return {name: dataset[()].tolist() for name, dataset in file.items()}

    def assert_ends_as_unbroken(self, report, *changes):
        unbroken = self.run_halox(*sets(RECORDING, *changes, "output.directory=unbroken")).report
        for key in ("fields", "history", "integrals"):
            self.assertEqual(report[key], unbroken[key], key)
        self.assertEqual(self.traces(), self.traces("unbroken"))

    def test_a_restart_on_other_ranks_gives_the_unbroken_traces(self):
        self.run_halox(*sets(RECORDING, "output.checkpoint_every=5", "time.steps=10", "exchange.depth=3"), ranks=3)
        (self.folder / "out/traces.h5").unlink()  # The checkpoint has all that it takes.
        report = self.run_halox(*sets(RECORDING), "--restart", ranks=2, program=EMULATED).report
        self.assertEqual((report["first_step"], len(self.traces()["p"]), len(self.traces()["last"][0])), (10, 21, 3))
        self.assert_ends_as_unbroken(report)

    def test_so_does_one_after_a_signal(self):
        wave = "equation={type: wave, speed: c}", "time={steps: 2e7, check_every: 1000}"
        job = self.start(*self.command(*sets(RECORDING, *wave, "output.every=1e7"), "--report", "stop.json", ranks=2))
        wait_for((self.folder / "out/fields.xdmf").exists)
        os.kill(self.rank_process(1), signal.SIGUSR1)
        self.assertEqual(job.finish().status, 75, job.err)
        further = *wave, f"time.steps={self.read_json('stop.json')['steps'] + 1100}"
        self.assert_ends_as_unbroken(self.run_halox(*sets(RECORDING, *further), "--restart").report, *further)

    def test_no_traces_are_lost(self):
        self.run_halox(*sets(RECORDING, "output.checkpoint_every=10"))
        before, others = self.traces(), sets(RECORDING, "output.receivers=[[1, 1]]")
        self.assert_one_error(self.run_halox(*others, status=2), "traces.h5 is another run's result", "--overwrite")
        self.assert_one_error(self.run_halox(*others, "--restart", status=2), "other receivers")
        late = sets("sources=[{field: p, cell: [1, 1], add: sqrt(18 - t)}]")
        self.assert_one_error(self.run_halox(*others, *late, "--overwrite", status=2), "t = 19")
        self.assertEqual(self.traces(), before)

    def write_model(self, values, **how):
        with self.h5py.File(self.folder / "model.h5", "w") as file:
            file.create_dataset("rock/c", data=values, **how)
        return "coefficients.c={file: model.h5, dataset: /rock/c}"

    def test_other_contents_make_another_problem(self):
        values = self.numpy.full((12, 14), 0.25)
        model = sets(self.write_model(values), "output={directory: out, checkpoint_every: 20}")
        fields = self.run_halox(*model, "--write-reference", "reference.yaml", ranks=3).report["fields"]
        self.assertEqual(fields, self.run_halox(*sets("coefficients.c=0.25")).report["fields"])
        self.write_model(values.astype("f4")[None])
        self.run_halox(*model, *sets("validate.reference=reference.yaml"), "--restart")
        values[11, 13] = 0.125
        self.write_model(values)
        self.assert_one_error(self.run_halox(*model, "--restart", status=2), "another problem: coefficients.c")
        self.assert_refused([model[1], "validate.reference=reference.yaml"], "another problem: coefficients.c")

    def test_bad_datasets(self):
        values = self.numpy.ones((12, 14))
        self.assert_refused([self.write_model(values.T)], "coefficients.c: ", "shaped (14, 12)", "transpose it")
        self.assert_refused([self.write_model(values, compression="lzf")], "which this HDF5 lacks")
        self.assert_refused([self.write_model(values * 1e60), "grid.precision=single"], "too large for the run's")
        self.assert_refused([self.write_model(values * 1j)], "does not hold real numbers")
        self.assert_refused(
            ["coefficients.c={file: model.h5, dataset: rok}"], "is no dataset", "top level holds 'rock'"
        )
        self.assert_refused(["coefficients.c={file: run.yaml, dataset: c}"], "is not HDF5 or NetCDF-4")
        self.assert_refused(["coefficients.c={file: none.h5, dataset: c}"], "there is no file none.h5")
        self.write_model([1] * 19)
        series = "sources=[{field: p, cell: [1, 1], add: {file: model.h5, dataset: rock/c}}]"
        self.assert_refused([series], "sources[0].add: the dataset has 19 values and the run 20 steps")
        self.assert_refused([series, "time={dt: 1, end: 9.5}"], "distorts a source's dataset")
        self.assert_refused([series, "parameters.unused=1"], "nothing uses it")  # Found before the dataset is read.
        values[10, 3] = float("nan")
        done = self.run_halox(*sets(self.write_model(values)), ranks=2, status=2)
        self.assert_one_error(done, "holds NaN at cell [3, 10]")

    def test_a_report_cannot_replace_a_dataset(self):
        command = self.command(*sets(self.write_model(self.numpy.ones((12, 14)))), "--report", "model.h5")
        self.assert_one_error(self.call(*command, status=2), "an input of the run")


if __name__ == "__main__":
    main()
