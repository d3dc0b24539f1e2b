#!/usr/bin/env python3
"""Measures how a run's time grows with the number of its snapshots and checkpoints. TMPDIR chooses the disk."""

import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

RUN_FILE = "{grid: {cells: [12, 10]}, equation: {type: heat}, fields: {u: {initial: x*y}}, time: {check_every: 1}}"
HALOX = Path(os.environ.get("HALOX_BUILD", Path(__file__).resolve().parents[2] / "build")) / "halox"
FEW, MANY, ROUNDS = 500, 5000, 3


def seconds_of_output(key: str, count: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "run.yaml").write_text(RUN_FILE)
        flags = ["--set", f"time.steps={count}", "--set", f"output={{directory: out, {key}: 1}}"]
        command = [str(HALOX), "run", "run.yaml", *flags, "--quiet", "--report", "/dev/stdout"]
        return float(json.loads(subprocess.check_output(command, cwd=folder))["seconds"]["output"])


def main() -> None:
    for key in ("every", "checkpoint_every"):
        pairs = [(seconds_of_output(key, FEW), seconds_of_output(key, MANY)) for _ in range(ROUNDS)]
        few, many = (statistics.median(times) for times in zip(*pairs))
        print(f"output.{key}: {FEW} take {few:.2f} s, and {MANY} take {many:.2f} s: {many / few:.1f} times as long")


if __name__ == "__main__":
    main()
