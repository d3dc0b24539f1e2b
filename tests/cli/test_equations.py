"""What the equations send, refuse and report."""

from harness import EMULATED, LAUNCH, ROOT, HaloxTest, main, sets


def custom(*offsets, weight=0.1):
    points = ", ".join(f"{{offset: {list(offset)}, weight: {weight}}}" for offset in offsets)
    return f"equation={{type: custom, points: [{points}]}}"


class Equations(HaloxTest):
    def traffic(self, equation):
        flags = sets(equation, "grid.cells=[24,24]", "parallel.process_grid=[3,3]", "exchange.depth=1")
        exchange = self.run_halox(*flags, ranks=9).report["exchange"]
        return exchange["messages"] / 9, exchange["bytes"] / 9

    def test_only_what_the_shape_needs_is_exchanged(self):
        self.assertEqual(self.traffic(custom((-1, 0), (0, 0))), (1, 64))
        self.assertEqual(self.traffic(custom((-1, 0), (1, 0), (0, -1), (0, 1))), (4, 4 * 64))
        self.assertEqual(self.traffic(custom((-1, -1), (1, 1))), (8, 8 * 64))  # A corner is padded to 64 bytes.

    def test_a_field_that_blows_up_is_named_with_its_steps(self):
        flags = sets(
            custom((0, 0, 0), weight=1e40), "fields={calm: {initial: 0}, wild: {initial: 1}}", "time.steps=100"
        )
        self.assert_one_error(
            self.run_halox(*flags, ranks=2, status=1), "field 'wild' turned non-finite between steps 6 and 9"
        )

    def test_a_bad_value_is_refused_with_its_cell(self):
        bad_cell = "(i == 3)*(j == 4)*(k == 13)"
        for assignment, message in [
            (f"equation.diffusivity=1 - 2*{bad_cell}", "equation.diffusivity: gives -1 at cell [3, 4, 13]"),
            (f"equation={{type: wave, speed: 1/(1 - {bad_cell})}}", "equation.speed: gives inf at cell [3, 4, 13]"),
            (f"fields.u.initial=sqrt(0.5 - {bad_cell})", "fields.u.initial: gives NaN at cell [3, 4, 13]"),
            ("boundary.z={dirichlet: log(z)}", "gives -inf at cell [11, 9, -1]"),
        ]:
            with self.subTest(assignment):
                self.assert_one_error(self.run_halox(*sets(assignment, "exchange.depth=1"), ranks=2, status=2), message)

    def test_one_corrupt_ghost_is_traced_to_its_cut(self):
        flags = sets("grid.cells=[12,10,60]", "boundary={neumann: 0}", "validate.serial=true", "parallel.backend=cpu")
        rank = [EMULATED, "run", "run.yaml", *flags, *sets("exchange={method: p2p, depth: 1}")]
        corrupting = ["env", "HALOX_EMULATED_FAULT=ghost:4", *rank]
        done = self.call(LAUNCH, "-n", 2, *rank, ":", "-n", 1, *corrupting, status=3)
        self.assert_one_error(done, "rank 1 owns it", "along the cut between ranks 1 and 2 at k = 40")

    def test_the_large_inputs_validate_at_a_small_size(self):
        done = self.run_halox(
            *sets("parameters.n=34", "grid.cells=[34,34,34]", "output=null"),
            file=ROOT / "inputs/large/two-billion.yaml",
        )
        self.assertTrue(done.report["validation"]["passed"])
        for name, cells in [("one-gpu", "grid.cells=[8,64,32]"), ("weak-scaling", "grid.cells_per_rank=[8,32,32]")]:
            done = self.run_halox(*sets(cells), file=ROOT / f"inputs/large/{name}.yaml", ranks=3)
            self.assertTrue(done.report["validation"]["passed"])


class OneMachine(HaloxTest):
    def test_the_instructions_of_each_built_in_equation_give_the_bits_of_its_prebuilt_kernel(self):
        points = "[{offset: [-2, 1], weight: 0.3}, {offset: [0, 0], weight: 0.6}, {offset: [1, 0], weight: 0.1}]"
        for equation, grid in [
            ("{type: heat, order: 6, source: x}", "[13, 9, 8]"),
            ("{type: heat, diffusivity: 1 + x*y, source: 2}", "[13, 9]"),
            ("{type: heat, diffusivity: 1 + x*y, source: z}", "[13, 9, 8]"),
            ("{type: wave, order: 4, speed: 1 + x}", "[13, 9, 8]"),
            ("{type: wave}", "[37]"),
            ("{type: poisson, source: y, omega: 0.8}", "[13, 9]"),
            (f"{{type: custom, points: {points}}}", "[13, 9]"),
        ]:
            problem = f"equation={equation}", f"grid.cells={grid}", "fields.v.initial=noise(2)", "exchange.depth=2"
            prebuilt, evaluated = (
                self.run_halox(*sets(*problem, "boundary.x={dirichlet: 1}", f"parallel.kernels={kernels}")).report
                for kernels in ("auto", "evaluator")
            )
            self.assertEqual(prebuilt["fields"], evaluated["fields"], equation)


if __name__ == "__main__":
    main()
