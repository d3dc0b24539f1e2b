#!/usr/bin/env python3
"""Times one exchange of 16³ doubles a rank from each language, in alternating runs. Keep the machine quiet."""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median, quantiles

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("HALOX_BUILD", HERE.parents[1] / "build")).resolve()
ROUNDS = 31
COMMANDS = {
    "C++": [str(BUILD / "bindings/time-cpp")],
    "C": [str(BUILD / "bindings/time-c")],
    "Fortran": [str(BUILD / "bindings/time-fortran")],
    "Python": [sys.executable, "-B", str(HERE / "bindings/time_python.py")],
}


def microseconds(command: list[str]) -> float:
    launch = [os.environ.get("HALOX_MPIEXEC", "mpiexec"), "-n", "2"]
    printed = subprocess.check_output(launch + command, env={**os.environ, "PYTHONPATH": str(BUILD / "python")})
    return median(map(float, printed.split()))


def main() -> None:
    rounds = [{name: microseconds(command) for name, command in COMMANDS.items()} for _ in range(ROUNDS)]
    for name in COMMANDS:
        low, ratio, high = quantiles(times[name] / times["C++"] for times in rounds)
        added = median(times[name] - times["C++"] for times in rounds)
        own = median(times[name] for times in rounds)
        print(f"{name:8} {own:.2f} µs, {ratio:.3f} of C++ (middle half {low:.3f} to {high:.3f}), adds {added:.2f} µs")


if __name__ == "__main__":
    main()
