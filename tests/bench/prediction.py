#!/usr/bin/env python3
"""Prints the time of a step that `check --machine` predicts, over the time that `run` takes. Keep the machine quiet."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

HERE = Path(__file__).resolve().parent
HALOX = Path(os.environ.get("HALOX_BUILD", HERE.parents[1] / "build")).resolve() / "halox"
MPIEXEC = os.environ.get("HALOX_MPIEXEC", "mpiexec")
ROUNDS = 5


def cubes(edge: int, steps: int, *settings: str) -> list[str]:
    grid = f"grid={{cells_per_rank: [{edge}, {edge}, {edge}]}}"
    return [grid, "boundary=periodic", f"time.steps={steps}", *settings]


CASES = {
    "7-point, 16³ a rank": cubes(16, 100_000),
    "7-point, 64³ a rank": cubes(64, 4000),
    "7-point, 128³ a rank": cubes(128, 600),
    "7-point, 256³ a rank": cubes(256, 100),
    "Wave at order 8, 128³ a rank": cubes(128, 200, "equation={type: wave, order: 8}"),
}


def halox(command: str, settings: list[str], *flags: str, ranks: int = 0) -> Any:
    """Without a launcher for 0 ranks."""
    launch = [MPIEXEC, "-n", str(ranks)] if ranks else []
    sets = [word for setting in settings for word in ("--set", setting)]
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        words = [*launch, HALOX, command, HERE / "heat.yaml", *sets, *flags, "--quiet", "--report", report]
        subprocess.run([str(word) for word in words], check=True)
        return json.loads(report.read_text())


def predicted(settings: list[str], machine: Any, ranks: int) -> float:
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(machine, file)
        file.flush()
        plan = halox("check", settings, "--ranks", str(ranks), "--machine", file.name)
    return float(plan["prediction"]["seconds_per_step"])


def measured(settings: list[str], ranks: int) -> float:
    report = halox("run", settings, ranks=ranks)
    return float(report["seconds"]["loop"] / report["steps"])


def machine_for(settings: list[str]) -> Any:
    return halox("bench", [*settings, "exchange.method=shared"], "--links", "--edges", "16,32,64,128", ranks=2)


def main() -> None:
    print("| Case | From its own bench | The same, for 1 rank | From a bench of 7-point heat on 128³ |")
    for name, settings in CASES.items():
        rounds = []
        for _ in range(ROUNDS):
            own, other = machine_for(settings), machine_for(cubes(128, 600))
            seconds = {ranks: measured(settings, ranks) for ranks in (2, 1)}
            rounds.append([predicted(settings, bench, n) / seconds[n] for bench, n in ((own, 2), (own, 1), (other, 2))])
        cells = [f"{median(ratios):.2f} ({min(ratios):.2f}–{max(ratios):.2f})" for ratios in zip(*rounds)]
        print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
