"""check --machine, on a real report whose figures are replaced by round ones."""

import json

from harness import HALOX, LAUNCH, ROOT, HaloxTest, main, sets

BLOCKS = sets("grid={cells_per_rank: [16, 16, 16]}", "exchange={depth: 1, method: p2p}", "time.check_every=3")


class Prediction(HaloxTest):
    measured = None

    def setUp(self):
        super().setUp()
        if not Prediction.measured:
            bench = [HALOX, "bench", "run.yaml", *BLOCKS, "--edges", "16,32", "--links", "--report", "m.json"]
            self.call(LAUNCH, "-n", 2, *bench)
            Prediction.measured = (self.folder / "m.json").read_text()
        self.machine = json.loads(Prediction.measured) | {"seconds_per_update": 1e-9}
        self.machine["exchange_alone"][0]["seconds"] = 2e-6
        self.machine["exchange_alone"][1]["seconds"] = 8e-6
        self.machine["median_links"][0] |= {"latency_seconds": 3e-6, "bytes_per_second": 1e9}

    def check(self, ranks, *flags, status=0):
        self.write("m.json", json.dumps(self.machine))
        words = ["--ranks", ranks, "--machine", "m.json", "--report", "plan.json", *BLOCKS, *flags]
        return self.call(HALOX, "check", "run.yaml", *words, status=status)

    def predict(self, *words):
        self.done = self.check(*words)
        return self.read_json("plan.json")["prediction"]

    def assert_seconds(self, prediction, **microseconds):
        for part, expected in microseconds.items():
            self.assertAlmostEqual(prediction["seconds"][part] * 1e6, expected, msg=part)

    def test_the_measured_job_is_the_sum_of_its_parts(self):
        prediction = self.predict(2)
        self.assert_seconds(prediction, compute=4.096, exchange=2, checks=1)
        self.assertAlmostEqual(prediction["efficiency"], 4.096 / 7.096)
        self.assertIn("7.1 us a step, 1.15 GLUP/s, efficiency 58%, on 1 node of 2 ranks", self.done.out)
        self.assert_seconds(self.predict(2, *sets("grid.cells_per_rank=[32,32,32]")), compute=32.768, exchange=8)
        self.assert_seconds(self.predict(2, *sets("grid.precision=single")), compute=2.048)
        self.assertIn("another block and stencil", self.done.out)
        self.assert_seconds(self.predict(2, *sets("exchange.depth=2")), compute=(16**3 + 18**3) / 2000)

    def test_the_network_carries_what_leaves_a_node(self):
        self.assertIn("the network, since the report is of one node", self.predict(512)["leaves_out"])
        self.machine["nodes"] = 2
        self.machine["median_links"][0]["between_nodes"] = True
        face = 16 * 16 * 8 / 1000
        cube = ["--ranks-per-node", 8, *sets("parallel.process_grid=8x8x8")]
        self.assert_seconds(self.predict(512, *cube), exchange=3 + 24 * face, checks=9)
        self.assert_seconds(self.predict(512, *cube, *sets("parallel.placement=linear")), exchange=3 + 32 * face)
        self.assertEqual(self.predict(100_000, "--ranks-per-node", 128)["nodes"], 782)

    def test_a_report_that_cannot_stand_for_the_run_is_refused(self):
        self.assert_one_error(self.check(2, *sets("parallel.backend=cuda"), status=2), "another parallel.backend")
        self.assert_one_error(self.check(2, *sets("parallel.threads=3"), status=2), "1 thread a rank")
        self.assert_one_error(self.check(2, *sets("exchange.method=shared"), status=2), "no exchange by this method")
        self.assert_one_error(self.check(2_000_000, status=2), "lower --ranks")
        self.machine = json.loads((ROOT / "tests/formats/1/bench.json").read_text())
        self.assert_one_error(self.check(2, status=2), "run halox bench again")


if __name__ == "__main__":
    main()
