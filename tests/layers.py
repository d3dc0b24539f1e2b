#!/usr/bin/env python3
"""Fails if an include points the wrong way. docs/architecture.md explains the layers."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A file may include those of its own folder, and of any folder on a later line.
LAYERS = [
    ["app/commands"],
    ["app/machine"],
    ["app/driver"],
    ["app/codegen"],
    ["app/io", "app/validate"],
    ["app/solver"],
    ["app/model"],
    ["app/input"],
    ["app/expression"],
    ["app/job"],
    ["app/common"],
    ["kernels/linear", "kernels/sample"],
    ["kernels/stage"],
    ["kernels/reduce"],
    ["kernels/grid"],
    ["comm/trial_program", "comm/bindings"],
    ["comm/exchange"],
    ["comm/capability"],
    ["comm/methods"],
    ["comm/plan"],
    ["comm/platform"],
    ["comm/include"],
    ["kernels/runtime"],
    ["kernels/include"],
]
DEPTH = {folder: depth for depth, line in enumerate(LAYERS) for folder in line}

# Headers that only the files which match the second pattern may include.
CONFINED = [
    (r"app/solver/(?!results\.hpp)", r"app/(solver|driver|machine|commands)/"),
    (r"comm/|mpi\.h", r"(app|comm)/"),
    (r"comm/include/halox/(exchange|halox)\.h", r"app/|comm/(exchange|bindings|include)/"),
    (r"(cuda|nvtx|cub/)|.*/cuda/", r".*/cuda/"),
    (r"yaml-cpp/", r"app/input/"),
    (r"hdf5\.h", r"app/io/storage/hdf5/"),
    (r"CLI/", r"app/commands/"),
    (r"fmt/|nlohmann/", r"app/"),
    (r"fstream", r"app/(io|input)/|comm/"),
]


def folder_of(path: str) -> str | None:
    return next((str(parent) for parent in Path(path).parents if str(parent) in DEPTH), None)


def includes_of(root: Path, source: Path) -> Iterator[str]:
    for name in re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', source.read_text(), re.MULTILINE):
        places = [source.parent, root / "comm/include", root / "kernels/include"]
        found = next((place / name for place in places if (place / name).is_file()), None)
        yield found.resolve().relative_to(root).as_posix() if found else name


def fault_of(source: str, header: str) -> str | None:
    own, other = folder_of(source), folder_of(header)
    if own is None:
        return "its folder has no layer"
    if other and other != own and DEPTH[other] <= DEPTH[own]:
        return f"{other}/ is not below {own}/"
    for pattern, users in CONFINED:
        if re.match(pattern, header) and not re.match(users, source):
            return f"that is for {users} alone"
    return None


def faults_in(root: Path) -> Iterator[str]:
    for top in ("app", "comm", "kernels"):
        for path in sorted((root / top).rglob("*.[ch]*")):
            source = path.relative_to(root).as_posix()
            if source.startswith("app/examples/"):  # They are users of the library.
                continue
            for header in includes_of(root, path):
                if fault := fault_of(source, header):
                    yield f"{source} includes {header}: {fault}"


if __name__ == "__main__":
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1]
    sys.exit("\n".join(faults_in(root.resolve())) or None)
