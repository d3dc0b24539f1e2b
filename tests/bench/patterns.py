#!/usr/bin/env python3
"""Times the library's patterns against PETSc and AMReX, and their set-up, in alternating runs on 2 ranks.

Build the target petsc_peer first, which needs Debian's libpetsc-real-dev.
"""

import argparse
from statistics import median

from compare import BUILD, LAUNCH, last_number, ratio_text

BESIDE_PETSC = ["list 20000 600 1", "list 20000 600 60", "list 1000000 30000 1", "list 1000000 30000 5", "box 32 19"]
# The second of each pair has ten times the entries or blocks.
SET_UPS = [("list 1000000 30000 1", "list 10000000 300000 1"), ("blocks 28 4 1", "blocks 60 4 1")]


def compare(pattern: str, peer: str, rounds: int) -> None:
    ours, theirs = [], []
    for _ in range(rounds):
        ours.append(last_number([*LAUNCH, BUILD / "time-patterns", *pattern.split()]))
        theirs.append(last_number([*LAUNCH, peer, *pattern.split()]))
    print(f"{pattern}: {median(ours):.2f} us, the peer {median(theirs):.2f} us; {ratio_text(theirs, ours)}", flush=True)


def time_set_up(patterns: tuple[str, str], rounds: int) -> None:
    small, large = zip(
        *(
            [last_number([*LAUNCH, BUILD / "time-patterns", "setup", *one.split()]) for one in patterns]
            for _ in range(rounds)
        )
    )
    print(f"set-up of {patterns[0]}: {median(small):.2f} s; {patterns[1]} takes {ratio_text(list(large), list(small))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--amrex", metavar="PROGRAM", help="gets `blocks ACROSS EDGE GHOSTS`; prints microseconds")
    arguments = parser.parse_args()
    for pattern in BESIDE_PETSC:
        compare(pattern, str(BUILD / "petsc_peer"), arguments.rounds)
    if arguments.amrex:
        compare("blocks 8 16 2", arguments.amrex, arguments.rounds)
    for patterns in SET_UPS:
        time_set_up(patterns, min(arguments.rounds, 3))


if __name__ == "__main__":
    main()
