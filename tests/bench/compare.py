#!/usr/bin/env python3
"""Times halox against the textbook solver in alternating runs, and prints the median ratios."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("HALOX_BUILD", HERE.parents[1] / "build"))
LAUNCH = [os.environ.get("HALOX_MPIEXEC", "mpiexec"), "-n", "2"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    ratios, memory = [], 0.0
    for _ in range(parser.parse_args().rounds):
        textbook = float(subprocess.check_output([*LAUNCH, BUILD / "textbook", "3", "512", "1", "20", "fixed"]))
        with tempfile.NamedTemporaryFile() as file:
            subprocess.check_call([*LAUNCH, BUILD / "halox", "run", HERE / "heat.yaml", "--quiet", "--report", file.name])
            report = json.loads(Path(file.name).read_text())
        ratios.append(report["glups"] / textbook)
        memory = 2 * report["peak_memory_bytes"]["mean"] / (2 * 8 * 512**3)
        print(f"textbook {textbook:.2f} GLUP/s, halox {report['glups']:.2f}")
    print(f"median ratio {statistics.median(ratios):.2f}; memory {memory:.3f} of the two arrays")


if __name__ == "__main__":
    main()
