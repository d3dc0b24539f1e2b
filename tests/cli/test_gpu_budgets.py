"""What the GPU code may cost, in the emulator's counts. docs/performance.md gives today's."""

import re

from busy_machine import first_decisive
from harness import EMULATED, FULL, IN_STREAM, ROOT, HaloxTest, heavy, main, needs_cuda, sets

CELLS = 256 * 64 * 64
WAVE = "equation={type: wave, order: 8, speed: 1 + z/nz}"
MATERIAL = "equation.diffusivity=1 + z/nz"


@needs_cuda
class Counted(HaloxTest):
    def counts(self, steps, *changes, ranks=1, **environment):
        """Those of the first rank."""
        pins = "exchange={method: p2p, depth: 1, overlap: true}", f"time={{steps: {steps}, check_every: 1000}}"
        flags = sets("grid.cells=256x64x64", "parallel.backend=cuda", *pins, *changes)
        environment |= {"HALOX_EMULATED_MPI": "aware", "HALOX_EMULATED_COUNTS": "counts"}
        self.run_halox(*flags, file=ROOT / "tests/bench/heat.yaml", program=EMULATED, ranks=ranks, **environment)
        return self.read_json("counts.0.json")


@heavy
class Instructions(Counted):
    def assert_an_update_takes_at_most(self, budget, depth, *changes):
        # The last step of a run is taken alone, and the first rounds fill each array's fixed ghosts.
        short, long = (self.counts(1 + rounds * depth, f"exchange.depth={depth}", *changes) for rounds in (1, 3))
        counted = (long["thread_instructions"] - short["thread_instructions"]) / (2 * depth * CELLS)
        print(f"{counted:5.1f} instructions an update at depth {depth}", *changes)
        self.assertTrue(10 < counted <= budget, counted)
        return counted

    def test_generated_stages(self):
        built_in = self.assert_an_update_takes_at_most(50, 1)
        self.assert_an_update_takes_at_most(
            1.2 * built_in, 1, "equation={type: system, stages: [{u: u + 0.1*laplacian(u)}]}"
        )
        wave = "equation={type: system, order: 8, stages: [{u: 2*u - last + (c*dt)^2*laplacian(u), last: u}]}"
        self.assert_an_update_takes_at_most(125, 1, wave, "coefficients.c=0.1 + z/nz/10", "fields.last.initial=0")

    def test_heat(self):
        # Depths 1 and 2 are also counted with generated stages and with a varying diffusivity.
        for depth, budget in [(1, 50), (2, 65), (4, 80)] if FULL else [(4, 80)]:
            self.assert_an_update_takes_at_most(budget, depth)

    def test_heat_between_mirrors(self):
        self.assert_an_update_takes_at_most(60, 1, "boundary={neumann: 0}")

    def test_a_varying_diffusivity(self):
        self.assert_an_update_takes_at_most(80, 1, MATERIAL)
        self.assert_an_update_takes_at_most(95, 2, MATERIAL)

    def test_the_wave(self):
        self.assert_an_update_takes_at_most(125, 1, WAVE)

    def test_a_check(self):
        one, two = self.counts(2), self.counts(2, "time.check_every=1")
        counted = (two["thread_instructions"] - one["thread_instructions"]) / CELLS
        print(f"{counted:5.1f} instructions a cell for a check")
        self.assertTrue(10 < counted <= 50, counted)
        self.assertEqual(two["local_bytes"], 0)


class HostWork(Counted):
    def work_of_a_round(self, exchange, ranks, grid, **environment):
        rounds = 122  # In which the timer takes a few samples.
        changes = "grid.cells=12x12x12", f"parallel={{process_grid: {grid}, backend: cuda, tile: 16x4}}", *exchange
        short, long = first_decisive(
            lambda _: [self.counts(steps, *changes, ranks=ranks, **environment) for steps in (5, 5 + rounds)],
            range(20),
            # While a rank waits for a late one, its GPU catches up, and a poll that would have waited does not.
            lambda runs: (runs[1]["host_waits"] - runs[0]["host_waits"]) % rounds == 0,
        )
        calls, launches, waits = ((long[key] - short[key]) / rounds for key in ("calls", "launches", "host_waits"))
        print(f"{calls:5.1f} calls, {launches} launches and {waits:.2g} waits a round on {ranks} ranks", *exchange)
        return calls, launches, waits

    def test_a_round(self):
        for ranks, grid in [(2, "1x1x2"), (8, "2x2x2")]:
            calls, launches, waits = self.work_of_a_round(["exchange.buffers=device"], ranks, grid)
            self.assertLessEqual(calls, 16)
            self.assertEqual((launches, waits), (4, 1))

    def test_a_round_as_a_graph(self):
        for method in IN_STREAM:
            exchange = f"exchange.method={method}", "exchange.graph=true"
            self.assertEqual(self.work_of_a_round(exchange, 2, "1x1x2", HALOX_EMULATED_GPUS=2), (2, 1, 0))

    def test_receives_are_posted_before_packing_and_uploaded_as_they_come(self):
        # R: receives are posted. K: packing or unpacking. v, ^: a copy down or up. D: all messages are done.
        letters = {
            "MPI_Irecv": "R",
            "MPI_Startall": "R",
            "copy_boxes": "K",
            "to host": "v",
            "to device": "^",
            ": done": "D",
        }
        ring = "grid.cells=8x8x12", "boundary=periodic", "parallel.process_grid=1x1x3", "exchange.buffers=host"
        for method in ("p2p", "persistent"):
            changes = *ring, f"exchange.method={method}", "parallel.tile=16x4"  # Which leaves nothing to tune.
            trace = self.counts(100, *changes, ranks=3, HALOX_EMULATED_TRACE="on", HALOX_EMULATED_FAULT="delay")[
                "trace"
            ]
            story = "".join(letter for action in trace for word, letter in letters.items() if word in action)
            rounds = re.findall(r"R+Kvv([D^]+)K", story)
            self.assertEqual([arrivals.count("^") for arrivals in rounds], [2] * 100, story)
            self.assertTrue(any(arrivals.startswith("^") for arrivals in rounds), story)


if __name__ == "__main__":
    main()
