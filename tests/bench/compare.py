#!/usr/bin/env python3
"""Times halox against the textbook solver, and against peers, in alternating runs on 2 ranks. Prints median ratios.

Build with tests/run.sh first, and keep the machine quiet.
"""

import argparse
import json
import os
import shlex
import subprocess
import tempfile
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("HALOX_BUILD", HERE.parents[1] / "build"))
LAUNCH = [os.environ.get("HALOX_MPIEXEC", "mpiexec"), "-n", "2"]
BOX = ", ".join(f"{{offset: {list(offset)}, weight: 1/27}}" for offset in product((-1, 0, 1), repeat=3))


@dataclass
class Case:
    textbook: str  # Its arguments: KERNEL AXES CELLS RADIUS STEPS BOUNDARIES
    halox: list[str] = field(default_factory=list)  # Changes to heat.yaml.
    against_peers: bool = False
    threaded: bool = False


CASES = {
    "7-point": Case("heat 3 512 1 12 fixed", against_peers=True),
    "5-point": Case("heat 2 8192 1 30 fixed", ["grid.cells=[8192,8192]", "time.steps=200"], against_peers=True),
    "25-point": Case("heat 3 512 4 4 fixed", ["equation.order=8", "time.steps=20"], against_peers=True),
    "small": Case("heat 3 32 1 20000 periodic", ["grid.cells=32x32x32", "boundary=periodic", "time.steps=50000"]),
    "periodic": Case("heat 3 512 1 12 fixed", ["boundary=periodic"]),
    "reflecting": Case("heat 3 512 1 12 fixed", ["boundary={neumann: 0}"]),
    "threads": Case("heat 3 512 1 12 fixed", threaded=True),
    "256": Case("heat 3 256 1 60 fixed", ["grid.cells=256x256x256", "time.steps=300"]),
    "560": Case("heat 3 560 1 10 fixed", ["grid.cells=560x560x560"]),
    "avx2": Case("heat 3 384 1 20 fixed", ["grid.cells=384x384x384", "parallel.simd=avx2"]),
    "single": Case("single 3 384 1 30 fixed", ["grid.cells=384x384x384", "grid.precision=single"]),
    "poisson": Case("source 3 384 1 20 fixed", ["grid.cells=384x384x384", "equation={type: poisson, source: sin(z)}"]),
    "wave": Case(
        "wave 3 384 4 6 fixed",
        ["grid.cells=384x384x384", "equation={type: wave, order: 8, speed: 1 + z/nz}", "time.steps=20"],
    ),
    "materials": Case(
        "flux 3 384 1 10 fixed", ["grid.cells=384x384x384", "equation.diffusivity=1 + z/nz", "time.steps=41"]
    ),
    "box": Case(
        "box 3 384 1 10 fixed",
        ["grid.cells=384x384x384", f"equation={{type: custom, points: [{BOX}]}}", "time.steps=41"],
    ),
}


def halox(launch: list[str], *words: str) -> Any:
    with tempfile.NamedTemporaryFile() as file:
        subprocess.check_call(
            [*launch, BUILD / "halox", *words, "--quiet", "--report", file.name, "--set", "parallel.backend=cpu"]
        )
        return json.loads(Path(file.name).read_text())


def solve(changes: list[str], launch: list[str] = LAUNCH) -> Any:
    return halox(launch, "run", str(HERE / "heat.yaml"), *(word for change in changes for word in ("--set", change)))


def last_number(command: list[Any]) -> float:
    return float(subprocess.check_output(command).split()[-1])


def compare_solvers(name: str, case: Case, rounds: int, peers: list[str]) -> None:
    rates: dict[str, list[float]] = {}
    report: Any = None
    for _ in range(rounds):
        rates.setdefault("textbook", []).append(last_number([*LAUNCH, BUILD / "textbook", *case.textbook.split()]))
        report = solve([*case.halox, "parallel.threads=2"], []) if case.threaded else solve(case.halox)
        rates.setdefault("halox", []).append(report["glups"])
        for peer in peers if case.against_peers else []:
            peer_name, command = peer.split("=", 1)
            rates.setdefault(peer_name, []).append(last_number([*shlex.split(command), *case.textbook.split()[1:4]]))
    line = f"{name:11}"
    for solver, values in rates.items():
        ratio = median(values) / median(rates["textbook"])
        line += f" {solver} {median(values):.2f} GLUP/s" + ("," if solver == "textbook" else f" ({ratio:.2f}x),")
    two_arrays = (
        2 * report["glups"] * 1e9 * report["seconds"]["loop"] / report["steps"] * (4 if name == "single" else 8)
    )
    memory = report["ranks"] * report["peak_memory_bytes"]["mean"] / two_arrays
    print(f"{line} depth {report['exchange']['depth']}, memory {memory:.2f} of two arrays", flush=True)


def compare_exchanges(rounds: int) -> None:
    for edge in (16, 64):
        pairs = []
        for _ in range(rounds):
            by_hand = last_number(
                [*LAUNCH, BUILD / "textbook", "exchange", "3", str(edge), "1", str(2_000_000 // edge**2), "periodic"]
            )
            best = halox(LAUNCH, "bench", "--edges", str(edge), "--set", "grid.cells_per_rank=8x8x8")["exchange_alone"][
                0
            ]
            pairs.append((by_hand, best["seconds"] * 1e6))
        hand, ours = (median(times) for times in zip(*pairs))
        ratio = hand / ours
        print(f"exchange {edge}^3: hand-packed {hand:.2f} us, {best['method']} {ours:.2f} us ({ratio:.2f}x)")


def compare_overlap(rounds: int) -> None:
    """With Open MPI over TCP on loopback, and 1 MiB messages."""
    tcp = [*LAUNCH, "--mca", "btl", "tcp,self", "--mca", "btl_tcp_if_include", "lo"]
    shares = []
    for _ in range(rounds):
        common = ["grid.cells=256x256x128", "boundary=periodic", "time.steps=100"]
        off, on = (
            solve([*common, f"exchange={{method: p2p, depth: 1, overlap: {overlap}}}"], tcp)
            for overlap in ("false", "true")
        )
        waits = [report["seconds_over_ranks"]["wait"]["min"] for report in (off, on)]
        shares.append((1 - waits[1] / waits[0], off["seconds"]["loop"] / on["seconds"]["loop"]))
    hidden, speed_up = (median(values) for values in zip(*shares))
    print(f"overlap over TCP: {hidden:.0%} of the wait moves into the interior; the loop runs {speed_up:.2f}x as fast")


def compare_auto(rounds: int) -> None:
    """Against every fixed depth and two methods, on a block that the cache holds and one that it does not."""
    for cells, steps in (("32x32x32", 40000), ("160x160x160", 400)):
        common = [f"grid.cells={cells}", "boundary=periodic", f"time.steps={steps}"]
        choices = [
            f"exchange={{method: {method}, depth: {depth}}}" for method in ("p2p", "shared") for depth in (1, 2, 4, 8)
        ]
        runs = [{choice: solve([*common, choice]) for choice in ["exchange={}", *choices]} for _ in range(rounds)]
        best = max(choices, key=lambda choice: median(run[choice]["glups"] for run in runs))
        ratio = median(run["exchange={}"]["glups"] / run[best]["glups"] for run in runs)
        cost = median(
            run["exchange={}"]["tuning"]["seconds_lost"] / run["exchange={}"]["seconds"]["loop"] for run in runs
        )
        print(f"auto on {cells}: {ratio:.2f} of the best fixed choice, {best}; its trials cost {cost:.1%}")


def compare_subnormals(rounds: int) -> None:
    """A single-precision wave with every cell subnormal, against one with none."""
    wave = ["grid={cells: 160x160x160, precision: single}", "equation={type: wave, order: 8}", "time.steps=30"]
    rates = [
        [solve([*wave, f"fields.u.initial={size}*noise(1)"])["glups"] for size in (1, 1e-39)] for _ in range(rounds)
    ]
    print(f"subnormal numbers: {median(tiny / normal for normal, tiny in rates):.2f} of the usual speed")


def compare_snapshot_memory(_rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        without, writing = (solve(["time.steps=1", *more]) for more in ([], [f"output.directory={folder}"]))
    extra = writing["peak_memory_bytes"]["max"] - without["peak_memory_bytes"]["max"]
    print(f"a 512^3 snapshot: {extra / (8 * 512**3 / 2):.2f} of a block more memory a rank")


def main() -> None:
    others = {
        "subnormals": compare_subnormals,
        "snapshot": compare_snapshot_memory,
        "exchange": compare_exchanges,
        "overlap": compare_overlap,
        "auto": compare_auto,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join([*CASES, *others])}; by default all")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--peer", action="append", default=[], metavar="NAME=COMMAND", help="gets AXES CELLS RADIUS, prints GLUP/s"
    )
    arguments = parser.parse_args()
    for name in arguments.names or [*CASES, *others]:
        if name in others:
            others[name](arguments.rounds)
        elif name in CASES:
            compare_solvers(name, CASES[name], arguments.rounds, arguments.peer)
        else:
            parser.error(f"there is no benchmark called {name}")


if __name__ == "__main__":
    main()
