"""Prints the expected values of a run file, as a reference for halox to validate against."""

import argparse
from pathlib import Path

import yaml

from .solver import read_run_file, solve


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m tests.oracle", description=__doc__)
    parser.add_argument("file", type=Path, help="a run file, such as tests/cases/heat-1d.yaml")
    summary = solve(read_run_file(parser.parse_args().file)).summary
    if not summary["history"]:
        del summary["history"]
    print(yaml.safe_dump(summary, sort_keys=False, default_flow_style=None, width=120), end="")


if __name__ == "__main__":
    main()
