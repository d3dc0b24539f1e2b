#!/usr/bin/env python3
"""Counts how often `bench --baseline` raises a false alarm, and how often it misses a path that is twice as slow.

Further arguments go to every bench. Keep the machine quiet.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

HALOX = Path(os.environ.get("HALOX_BUILD", Path(__file__).resolve().parents[2] / "build")).resolve() / "halox"
LAUNCH = [os.environ.get("HALOX_MPIEXEC", "mpiexec"), "-n", "2"]
WORSE = 3


def bench(flags: list[str], baseline: Any = None) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "old.json").write_text(json.dumps(baseline))
        command = [*LAUNCH, str(HALOX), "bench", "--links", "--quiet", "--report", "new.json", *flags]
        done = subprocess.run(command + ["--baseline", "old.json"] * bool(baseline), cwd=folder, capture_output=True)
        if done.returncode not in (0, WORSE):
            raise SystemExit(done.stderr.decode())
        return json.loads((Path(folder) / "new.json").read_text())


def worse_figures(report: Any) -> list[str]:
    return [f"{one['name']}: {one['ratio']:.2f}" for one in report["baseline"]["figures"] if one["worse"]]


def with_half_the_time(report: Any, method: str) -> Any:
    """Against this, the machine as it is has become twice as slow in one method's exchange."""
    report = json.loads(json.dumps(report))
    for entry in report["exchange_alone"]:
        if entry["method"] == method and entry["usable"]:
            entry["seconds"] /= 2
            entry["quartiles"] = [seconds / 2 for seconds in entry["quartiles"]]
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=20)
    arguments, flags = parser.parse_known_args()
    baseline = bench(flags)
    alarms = uneven = 0
    for repeat in range(arguments.repeats):
        report = bench(flags, baseline)
        alarms += not report["baseline"]["passed"]
        uneven += bool(report["outliers"])
        print(f"repeat {repeat + 1}:", worse_figures(report) + report["outliers"] or "passed", flush=True)

    methods = sorted({entry["method"] for entry in baseline["exchange_alone"] if entry["usable"]})
    caught = 0
    for method in methods:
        worse = worse_figures(bench(flags, with_half_the_time(baseline, method)))
        own = [figure for figure in worse if figure.startswith(f"{method} on ")]
        caught += bool(own)
        print(f"{method}, twice as slow: {len(own)} of its figures are worse, and {len(worse) - len(own)} others")
    print(f"{alarms} false alarms and {uneven} reports with outliers in {arguments.repeats} repeats")
    print(f"{caught} of {len(methods)} slow methods were caught")


if __name__ == "__main__":
    main()
