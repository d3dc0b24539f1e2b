#!/usr/bin/env python3
"""Measures the time and memory in which `halox check` answers files at and past each limit."""

import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple, Optional

SECTIONS = {
    "grid": "{cells: [8, 8, 8]}",
    "equation": "{type: heat}",
    "fields": "{u: {initial: 1}}",
    "time": "{steps: 1}",
}


class Case(NamedTuple):
    text: str
    refusal: Optional[str]  # A phrase of the message, or None for a file that is within the limits.
    flags: tuple[str, ...] = ()


def run_file(**sections: str) -> str:
    return "".join(f"{key}: {value}\n" for key, value in {**SECTIONS, **sections}.items())


def entries(count: int, name: str, value: str) -> str:
    return "{" + ", ".join(f"{name}{n}: {value}" for n in range(count)) + "}"


def points(count: int, weight: str) -> str:
    offsets = ([n % 17 - 8, n // 17 % 17 - 8, n // 289 % 17 - 8] for n in range(count))
    each = (f"{{offset: {at}, weight: {weight.format(n % 1000)}}}" for n, at in enumerate(offsets))
    return "{type: custom, points: [" + ", ".join(each) + "]}"


def cases() -> dict[str, Case]:
    laughs = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20))
    merges = "m0: &m0 {a: 1}\n" + "".join(
        f"m{n + 1}: &m{n + 1} {{<<: [*m{n}, *m{n}], k{n}: *m{n}}}\n" for n in range(30)
    )
    longest = "+".join(["sin(x*y*z)"] * 363)
    parameters = entries(1000, "a_long_name_that_many_parameters_", "1")
    each_in_turn = "a_long_name_that_many_parameters_{}/4913"
    large = "{cells: [20000, 20000, 20000]}"
    million = ("--ranks", "1000000")
    return {
        "file size": Case(run_file() + "#" * 50_000_000, "larger than the limit of 1 MiB"),
        "nested brackets": Case("a: " + "[" * 49_000 + "]" * 49_000, "limit of 32 levels"),
        "open brackets": Case("a: " + "{" * 1_000_000, "limit of 100000 brackets"),
        "nested blocks": Case("- " * 90_000, "limit of 32 levels"),
        "aliases": Case(laughs, "limit of 100000 values"),
        "aliases of long text": Case(f"a: &a {'x' * 900_000}\nb: [{'*a, ' * 20_000}]", "limit of 100000 values"),
        "merges": Case(merges, "limit of 100000 values"),
        "unknown keys": Case(run_file() + "".join(f"key{n}: 1\n" for n in range(45_000)), "more than 100 input errors"),
        "unknown names": Case(
            run_file(parameters=parameters, equation=points(4913, "a_long_name_that_many_parameters_x")),
            "more than 100 input errors",
        ),
        "formula length": Case(run_file(fields=f"{{u: {{initial: {'1+' * 400_000}1}}}}"), "limited to 4000 characters"),
        "fields": Case(run_file(fields=entries(20_000, "u", "{}")), "the limit is 128"),
        "parameters": Case(run_file(parameters=entries(1001, "p", "1")), "the limit is 1000"),
        "stencil points": Case(run_file(equation=points(4914, "1")), "the limit is 4913"),
        "cells": Case(run_file(grid="{cells: [4294967296, 4294967296, 4294967296]}"), "the limit is 2^50"),
        "cells on an axis": Case(run_file(grid="{cells: 18446744073709551617}"), "must be from 1 to"),
        "cells per rank": Case(run_file(grid="{cells_per_rank: [1e5, 1e5, 1e5]}"), "the limit is 2^50", million),
        "halo": Case(run_file(grid="{cells: [1, 1, 1]}", exchange="{depth: 256}"), "lower exchange.depth"),
        "most points": Case(run_file(parameters=parameters, equation=points(4913, each_in_turn)), None),
        "most fields": Case(run_file(grid=large, fields=entries(128, "u", f"{{initial: {longest}}}")), None),
        "longest material": Case(run_file(grid=large, equation=f"{{type: wave, speed: 400+{longest}}}"), None),
        "deepest formula": Case(run_file(fields=f"{{u: {{initial: {'(' * 1999}x{')' * 1999}}}}}"), None),
        "a million ranks": Case(run_file(grid=large, equation="{type: heat, diffusivity: 1+noise(1)}"), None, million),
        "a million thin ranks": Case(run_file(grid="{cells: [100, 100, 100]}", exchange="{depth: 20}"), None, million),
        "a prime count of ranks": Case(run_file(grid=large), "cannot each have a block", ("--ranks", "999983")),
    }


def main() -> None:
    build = Path(os.environ.get("HALOX_BUILD", Path(__file__).resolve().parents[2] / "build"))
    print(f"{'case':<26}{'status':>7}{'seconds':>9}{'MB':>6}")
    with tempfile.TemporaryDirectory() as folder:
        path, usage = Path(folder) / "run.yaml", Path(folder) / "usage"
        for name, case in cases().items():
            path.write_text(case.text)
            # GNU time, since a child of this script would count the script's memory as its own.
            command = ["time", "--quiet", "-f", "%M", "-o", str(usage), str(build / "halox"), "check", str(path)]
            start = time.monotonic()
            status = subprocess.run([*command, *case.flags], capture_output=True).returncode
            print(f"{name:<26}{status:>7}{time.monotonic() - start:>9.2f}{int(usage.read_text()) * 1024e-6:>6.0f}")


if __name__ == "__main__":
    main()
