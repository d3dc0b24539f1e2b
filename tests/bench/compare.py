#!/usr/bin/env python3
"""Times halox against the textbook solver, and against peers, in alternating runs on 2 ranks. Prints median ratios.

Build with tests/run.sh first, and keep the machine quiet.
"""

import argparse
import json
import math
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
    peers: str = ""  # Their arguments.
    cell_bytes: int = 16  # In all the arrays that the scheme needs.


MEDIUM = "grid.cells=384x384x384"
WAVE = [MEDIUM, "equation={type: wave, order: 8, speed: 1 + z/nz}"]
CASES = {
    "acoustic": Case("acoustic 3 384 4 10 fixed", [*WAVE, "grid.precision=single"], "3 384 4 acoustic", 12),
    "7-point": Case("heat 3 512 1 12 fixed", peers="3 512 1"),
    "5-point": Case("heat 2 8192 1 30 fixed", ["grid.cells=[8192,8192]", "time.steps=200"], "2 8192 1"),
    "25-point": Case("heat 3 512 4 4 fixed", ["equation.order=8", "time.steps=24"], "3 512 4"),
    "small": Case("heat 3 32 1 20000 periodic", ["grid.cells=32x32x32", "boundary=periodic", "time.steps=50000"]),
    "avx2": Case("heat 3 384 1 20 fixed", [MEDIUM, "parallel.simd=avx2"]),
    "single": Case("single 3 384 1 30 fixed", [MEDIUM, "grid.precision=single"], cell_bytes=8),
    "poisson": Case("source 3 384 1 20 fixed", [MEDIUM, "equation={type: poisson, source: sin(z)}"], cell_bytes=24),
    "wave": Case("wave 3 384 4 6 fixed", [*WAVE, "time.steps=24"], cell_bytes=24),
    "materials": Case("flux 3 384 1 10 fixed", [MEDIUM, "equation.diffusivity=1 + z/nz"], cell_bytes=40),
    "box": Case("box 3 384 1 10 fixed", [MEDIUM, f"equation={{type: custom, points: [{BOX}]}}", "time.steps=41"]),
}

# What a choice costs halox: the changes to heat.yaml in both runs, and those in the second alone.
VARIANTS = {
    "periodic": ([], ["boundary=periodic"]),
    "reflecting": ([], ["boundary={neumann: 0}"]),
    "threads": ([], ["parallel.threads=2"]),
    "tenfold": (["grid.cells=256x256x256", "time.steps=300"], ["grid.cells=560x560x560", "time.steps=100"]),
    "check-10": ([MEDIUM], ["time.check_every=10"]),
    "check-1": ([MEDIUM], ["time.check_every=1"]),
}


def halox(launch: list[str], *words: str, backend: str = "cpu") -> Any:
    with tempfile.NamedTemporaryFile() as file:
        subprocess.check_call(
            [*launch, BUILD / "halox", *words, "--quiet", "--report", file.name, "--set", f"parallel.backend={backend}"]
        )
        return json.loads(Path(file.name).read_text())


def solve(changes: list[str], launch: list[str] = LAUNCH, file: str = "heat.yaml", backend: str = "cpu") -> Any:
    flags = (word for change in changes for word in ("--set", change))
    return halox(launch, "run", str(HERE / file), *flags, backend=backend)


def last_number(command: list[Any]) -> float:
    return float(subprocess.check_output(command).split()[-1])


def ratio_text(ours: list[float], theirs: list[float]) -> str:
    """The median over the rounds, and their range."""
    ratios = [a / b for a, b in zip(ours, theirs)]
    return f"{median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})"


def compare_solvers(name: str, case: Case, rounds: int, peers: list[str]) -> None:
    rivals = {"textbook": [*LAUNCH, str(BUILD / "textbook"), *case.textbook.split()]}
    for peer in peers if case.peers else []:
        peer_name, command = peer.split("=", 1)
        rivals[peer_name] = [*shlex.split(command), *case.peers.split()]
    reports = []
    rates: dict[str, list[float]] = {rival: [] for rival in rivals}
    for _ in range(rounds):
        reports.append(solve(case.halox))
        for rival, words in rivals.items():
            rates[rival].append(last_number(words))
    ours = [report["glups"] for report in reports]
    last = reports[-1]
    radius = int(case.textbook.split()[3])
    stored = math.prod(cells / parts + 2 * radius for cells, parts in zip(last["cells"], last["process_grid"]))
    memory = last["peak_memory_bytes"]["mean"] / (stored * case.cell_bytes)
    print(f"{name}: {median(ours):.2f} GLUP/s at depth {last['exchange']['depth']}, in {memory:.2f} of its arrays")
    for rival, theirs in rates.items():
        print(f"  {ratio_text(ours, theirs)} {rival}, which does {median(theirs):.2f}", flush=True)


def compare_variant(name: str, common: list[str], changes: list[str], rounds: int) -> None:
    launch = [] if name == "threads" else LAUNCH
    changed, plain = [], []
    for _ in range(rounds):
        changed.append(solve([*common, *changes], launch)["glups"])
        plain.append(solve(common)["glups"])
    print(f"{name}: {ratio_text(changed, plain)} the rate without {' '.join(changes)}", flush=True)


def compare_exchanges(rounds: int) -> None:
    for edge in (16, 64):
        textbook = [*LAUNCH, BUILD / "textbook", *f"exchange 3 {edge} 1 {2_000_000 // edge**2} periodic".split()]
        bench = f"bench --edges {edge} --set grid.cells_per_rank=8x8x8 --set exchange.method=shared".split()
        by_hand, ours = [], []
        for _ in range(5 * rounds):  # They are short, and depend on which cores the ranks get.
            by_hand.append(last_number(textbook))
            ours.append(halox(LAUNCH, *bench)["exchange_alone"][0]["seconds"] * 1e6)
        times = f"hand-packed {median(by_hand):.2f} us, shared {median(ours):.2f} us"
        print(f"exchange {edge}^3: {times}; {ratio_text(by_hand, ours)}", flush=True)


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
    """Against fixed depths and two methods, on a block that the cache holds and one that it does not."""
    for cells, steps, fields, depths in (("32x32x32", 40000, "u", (1, 2, 4)), ("200x200x400", 72, "uvw", (4, 8, 12))):
        common = [f"grid.cells={cells}", "boundary=periodic", f"time.steps={steps}"]
        common += [f"fields.{name}.initial=1 + sin(0.1*i)" for name in fields]
        choices = [f"exchange={{method: {method}, depth: {depth}}}" for method in ("p2p", "shared") for depth in depths]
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
    parser.add_argument("names", nargs="*", help=f"any of {', '.join([*CASES, *VARIANTS, *others])}; by default all")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--peer",
        action="append",
        default=[],
        metavar="NAME=COMMAND",
        help="gets AXES CELLS RADIUS, and `acoustic` for that case; prints GLUP/s",
    )
    arguments = parser.parse_args()
    for name in arguments.names or [*CASES, *VARIANTS, *others]:
        if name in others:
            others[name](arguments.rounds)
        elif name in CASES:
            compare_solvers(name, CASES[name], arguments.rounds, arguments.peer)
        elif name in VARIANTS:
            compare_variant(name, *VARIANTS[name], arguments.rounds)
        else:
            parser.error(f"there is no benchmark called {name}")


if __name__ == "__main__":
    main()
