"""What the tests of plot.py share: a quick way to call it, and reports to give it."""

import contextlib
import copy
import importlib
import io
import itertools
import json
import os
import random
import sys
import warnings
from unittest import mock

from harness import HALOX, LAUNCH, ROOT, HaloxTest

PLOT = ROOT / "jobscripts/plot.py"
sys.path.insert(0, str(PLOT.parent))

COMMANDS = {
    "run": [LAUNCH, "-n", 2, HALOX, "run", "run.yaml", "--set", "validate.serial=true"],
    "bench": [LAUNCH, "-n", 2, HALOX, "bench", "run.yaml", "--edges", "4,8", "--set", "exchange.method=p2p"],
    "doctor": [HALOX, "doctor", "--launcher", f"{LAUNCH} -n 2", "--timeout", 300],
    "check": [HALOX, "check", "run.yaml", "--ranks", 8],
}
written = {}


class PlotTest(HaloxTest):
    def setUp(self):
        super().setUp()
        self.module("matplotlib")

    def real_report(self, command, **entries):
        """What the program writes, with some entries replaced. Two busy cores may have an outlier, so that goes."""
        if command not in written:
            self.call(*COMMANDS[command], "--report", "real.json")
            written[command] = self.read_json("real.json")
            (self.folder / "real.json").unlink()
        even = {"outliers": []} if command in ("run", "bench") else {}
        return {**copy.deepcopy(written[command]), **even, **entries}

    def save(self, **reports):
        return [self.write(f"{stem}.json", json.dumps(report)).name for stem, report in reports.items()]

    def plot(self, *arguments):
        """plot.py's own main, in this process, since matplotlib takes a second to load. Returns the lines printed."""
        before = os.getcwd()
        os.chdir(self.folder)
        try:
            with mock.patch.object(sys, "argv", ["plot.py", *map(str, arguments)]), warnings.catch_warnings():
                warnings.simplefilter("error", RuntimeWarning)
                warnings.filterwarnings("ignore", "Glyph")  # unittest has dropped plot.py's own filter.
                with contextlib.redirect_stdout(io.StringIO()) as printed:
                    importlib.import_module("plot").main()
        finally:
            os.chdir(before)
        return printed.getvalue().splitlines()

    def assert_refused(self, arguments, *phrases):
        """With one line, and nothing written."""
        before = {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}
        with self.assertRaises(SystemExit) as refusal:
            self.plot(*arguments)
        self.assertRegex(refusal.exception.code, r"\Aplot\.py: [^\n]*\Z")
        for phrase in phrases:
            self.assertIn(phrase, refusal.exception.code)
        self.assertEqual({path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}, before)


def links_of(hosts, ranks_a_node=1, buffers=("host",), node_pairs=None):
    """An even machine, as bench --links reports it."""
    scatter = random.Random(1).uniform
    nodes = range(len(hosts))
    pairs = [(a * ranks_a_node, b * ranks_a_node) for a, b in node_pairs or itertools.combinations(nodes, 2)]
    for node in nodes:
        pairs += itertools.combinations(range(node * ranks_a_node, (node + 1) * ranks_a_node), 2)
    links = []
    for kind, ranks in itertools.product(buffers, pairs):
        first, second = (rank // ranks_a_node for rank in ranks)
        latency, bandwidth = (2e-6, 11e9) if first != second else (4e-7, 18e9)
        latency, bandwidth = latency * scatter(0.95, 1.05), bandwidth * scatter(0.95, 1.05)
        links.append(
            {
                "ranks": list(ranks),
                "hosts": [hosts[first], hosts[second]],
                "between_nodes": first != second,
                "buffers": kind,
                "latency_seconds": latency,
                "latency_quartiles": [0.98 * latency, 1.04 * latency],
                "bytes_per_second": bandwidth,
                "bandwidth_quartiles": [0.97 * bandwidth, 1.01 * bandwidth],
            }
        )
    return links


def slow_down(links, ratio=3):
    """Cuts the bandwidth of those links, and returns their entries for `outliers`."""
    for link in links:
        link["bytes_per_second"] /= ratio
        link["bandwidth_quartiles"] = [rate / ratio for rate in link["bandwidth_quartiles"]]
    named = {"kind": "link", "figure": "bandwidth", "ratio": ratio}
    return [{**named, **{key: link[key] for key in ("ranks", "hosts", "buffers")}} for link in links]


def baseline_of(ratios, file="old.json"):
    """From each figure's name and ratio, which is None if it is no longer usable."""
    figures = [
        {
            "name": name,
            "baseline_seconds": 1e-5,
            "seconds": ratio and ratio * 1e-5,
            "ratio": ratio,
            "noise": 0.04,
            "worse": ratio is None or ratio > 1.15,
            **({"reason": "it hung"} if ratio is None else {}),
        }
        for name, ratio in ratios.items()
    ]
    passed = not any(figure["worse"] for figure in figures)
    return {"file": file, "date": None, "tolerance": 0.15, "passed": passed, "notes": [], "figures": figures}


PREDICTION = {
    "seconds_per_step": 2.5e-3,
    "efficiency": 0.87,
    "glups": 53.7,
    "nodes": 4,
    "ranks_per_node": 2,
    "seconds": {"compute": 2.175e-3, "exchange": 3e-4, "checks": 2.5e-5},
    "leaves_out": ["contention in the network"],
}
