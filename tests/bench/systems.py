#!/usr/bin/env python3
"""Times coupled systems against Devito and against the built-in equations, in alternating runs on 2 ranks."""

import argparse
import math
import os
import shlex
import tempfile
from statistics import median
from typing import Any

from compare import CASES, HERE, halox, last_number, ratio_text, solve

# The peer's arguments, and the arrays that the stages need.
BESIDE_THE_PEER = {"gray-scott": ("2 4096 1", 4), "maxwell": ("3 256 1", 6)}

# The speed names x and y, so that it takes a whole array, as the built-in equation's does.
AS_SYSTEMS = {
    "7-point": ["equation={type: system, stages: [{u: u + dt*laplacian(u)}]}", "time.dt=0.15"],
    "acoustic": [
        "coefficients.c=1 + z/nz + 0*x*y",
        "equation={type: system, order: 8, stages: [{u: 2*u - last + (c*dt)^2*laplacian(u), last: u}]}",
        "fields.last.initial=1 + sin(0.1*i)",
        "time.dt=0.2",
    ],
}


def points_a_second(report: Any) -> float:
    return float(report["glups"] / len(report["fields"]))


def compare_with_peer(name: str, peer: str, rounds: int) -> None:
    arguments, arrays = BESIDE_THE_PEER[name]
    reports, theirs = [], []
    for _ in range(rounds):
        reports.append(solve([], file=f"{name}.yaml"))
        theirs.append(last_number([*shlex.split(peer), *arguments.split(), name]))
    ours, last = [points_a_second(report) for report in reports], reports[-1]
    stored = math.prod(cells / parts + 2 for cells, parts in zip(last["cells"], last["process_grid"]))
    memory = last["peak_memory_bytes"]["mean"] / (8 * arrays * stored)
    evaluated = points_a_second(solve(["parallel.kernels=evaluator", "time.steps=32"], file=f"{name}.yaml"))
    print(f"{name}: {median(ours):.2f} G points/s, {ratio_text(ours, theirs)} the peer, in {memory:.2f} of its arrays")
    print(f"  one run of the evaluator: {evaluated:.2f}", flush=True)


def compare_with_built_in(name: str, rounds: int) -> None:
    built_in, system = [], []
    for _ in range(rounds):
        built_in.append(points_a_second(solve(CASES[name].halox)))
        system.append(points_a_second(solve([*CASES[name].halox, *AS_SYSTEMS[name]])))
    print(f"{name} as a system: {median(system):.2f} G points/s, {ratio_text(system, built_in)} built in", flush=True)


def time_compiling() -> None:
    for file in sorted((HERE.parents[1] / "inputs").glob("*.yaml")):
        if "type: system" not in file.read_text():
            continue
        with tempfile.TemporaryDirectory() as os.environ["HALOX_CACHE"]:
            for target in ([], ["--gpu", "90"]):
                first, again = (halox([], "compile", str(file), *target)["kernels"].values() for _ in range(2))
                seconds = [max(origin["seconds"] for origin in origins) for origins in (first, again)]
                print(f"{file.name} {' '.join(target)}: {seconds[0]:.2f} s, and {seconds[1]:.4f} s from the cache")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peer", default=f"python3 {shlex.quote(str(HERE / 'devito_peer.py'))}", metavar="COMMAND")
    arguments = parser.parse_args()
    for name in BESIDE_THE_PEER:
        compare_with_peer(name, arguments.peer, arguments.rounds)
    for name in AS_SYSTEMS:
        compare_with_built_in(name, arguments.rounds)
    time_compiling()


if __name__ == "__main__":
    main()
