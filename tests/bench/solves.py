#!/usr/bin/env python3
"""Times implicit solves against hypre and TeaLeaf: whole programs on 2 ranks, in alternating runs."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from compare import BUILD, HERE, LAUNCH, ratio_text

TEALEAF = HERE.parents[1] / "inputs/tealeaf.yaml"
# By cells along an edge, after 10 steps. From tea.problems in UoB-HPC/TeaLeaf.
PUBLISHED = {1000: 97.27733205075556, 2000: 96.05026999605091, 4000: 95.462351582214282}


class Usage(NamedTuple):
    seconds: float
    mebibytes: float  # Of the largest process.


def usage_of(command: list[Any], folder: Path = HERE) -> Usage:
    start = time.perf_counter()
    job = subprocess.Popen([*LAUNCH, *command], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, resources = os.wait4(job.pid, 0)
    if status != 0:
        raise SystemExit(f"{command} failed")
    return Usage(time.perf_counter() - start, resources.ru_maxrss / 1024)


def solve(file: Path, *changes: str) -> tuple[Usage, Any]:
    flags = [word for change in ("parallel.backend=cpu", *changes) for word in ("--set", change)]
    with tempfile.NamedTemporaryFile() as report:
        usage = usage_of([BUILD / "halox", "run", file, "--quiet", "--report", report.name, *flags])
        return usage, json.loads(Path(report.name).read_text())


def tealeaf_at(cells: int) -> list[str]:
    return [f"grid.cells=[{cells},{cells}]", f"validate.reference.integrals.U={PUBLISHED[cells]}"]


def show(name: str, ours: list[tuple[Usage, Any]], theirs: list[Usage]) -> None:
    mine, peers = [usage.seconds for usage, _ in ours], [usage.seconds for usage in theirs]
    print(
        f"{name}: {median(mine):.2f} s and {ours[0][1]['solver']['iterations']} iterations, against "
        f"{median(peers):.2f} s: {ratio_text(peers, mine)}; {ours[0][0].mebibytes:.0f} MiB a rank, against "
        f"{theirs[0].mebibytes:.0f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--tealeaf", type=Path, help="its program, in a folder with tea_bm_4.in as tea.in")
    parser.add_argument("--sizes", action="store_true", help="also iterations up to 512^3, and TeaLeaf up to 4000^2")
    arguments = parser.parse_args()
    rounds = range(arguments.rounds)

    poisson = [(solve(HERE / "poisson.yaml"), usage_of([BUILD / "hypre_peer", "256"])) for _ in rounds]
    show("Poisson, 256^3", [ours for ours, _ in poisson], [theirs for _, theirs in poisson])
    if arguments.tealeaf:
        runs: dict[str, list[tuple[Usage, Any]]] = {"multigrid": [], "cg": []}
        theirs = []
        for _ in rounds:
            theirs.append(usage_of([arguments.tealeaf.resolve()], arguments.tealeaf.parent))
            for method, ours in runs.items():
                ours.append(solve(TEALEAF, *tealeaf_at(1000), f"solver.method={method}"))
        for method, ours in runs.items():
            show(f"TeaLeaf, 1000^2, by {method}", ours, theirs)
    if arguments.sizes:
        for edge in (64, 128, 256, 512):
            _, report = solve(HERE / "poisson.yaml", f"grid.cells={edge}x{edge}x{edge}")
            print(f"Poisson, {edge}^3: {report['solver']['iterations']} iterations", flush=True)
        for cells, published in PUBLISHED.items():
            _, report = solve(TEALEAF, *tealeaf_at(cells), "validate=null")
            print(f"TeaLeaf, {cells}^2: {abs(report['integrals']['U'] / published - 1):.1e} from the published value")


if __name__ == "__main__":
    main()
