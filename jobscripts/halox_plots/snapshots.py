"""Reads a snapshot's geometry, and one plane of a field."""

from __future__ import annotations

import json
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from halox_plots import BadInput
from halox_plots.words import listed, printable

AXES = "xyz"
NEWEST_FORMAT = 2
# More cells along an axis than a picture can show are sampled, so that any snapshot fits in memory.
MOST_ALONG_A_PLANE, MOST_ALONG_A_LINE = 2048, 100_000
Values = NDArray[np.float64]


@dataclass(frozen=True)
class Axis:
    name: str
    cells: int
    origin: float
    length: float

    @property
    def ends(self) -> tuple[float, float]:
        return self.origin, self.origin + self.length

    def centre(self, index: float) -> float:
        return self.origin + (index + 0.5) / self.cells * self.length


@dataclass(frozen=True)
class Plane:
    """The cells whose index along `across` is `index`. A grid that lacks that axis is shown whole."""

    across: Axis | None
    index: int
    shown: tuple[Axis, ...]

    def stride(self, axis: Axis) -> int:
        return math.ceil(axis.cells / (MOST_ALONG_A_PLANE if len(self.shown) == 2 else MOST_ALONG_A_LINE))

    @property
    def text(self) -> str:
        parts = [f"1 in {self.stride(axis)} cells along {axis.name}" for axis in self.shown if self.stride(axis) > 1]
        if self.across:
            parts.insert(0, f"{self.across.name} = {self.across.centre(self.index):.6g} (cell {self.index})")
        return ", ".join(parts)


@dataclass
class Snapshot:
    path: Path
    step: int
    time: float | None  # None where the equation has no dt.
    axes: tuple[Axis, ...]
    datasets: dict[str, str]  # By the name of their field.
    problem: dict[str, str]

    def plane(self, choice: tuple[str, int] | None) -> Plane:
        name, index = choice or ("z", self.axes[2].cells // 2 if len(self.axes) == 3 else 0)
        across = next((axis for axis in self.axes if axis.name == name), None)
        others = [axis for axis in self.axes if axis is not across]
        if not others or (across is None and index):
            hint = "leave --slice out" + ", or cut a line at x or y" * (len(self.axes) == 2)
            raise BadInput(f"{self.path} has only {' and '.join(axis.name for axis in self.axes)}; {hint}")
        if across and not 0 <= index < across.cells:
            raise BadInput(f"{self.path} has no plane {name}={index}; give a cell from 0 to {across.cells - 1}")
        return Plane(across, index, tuple([axis for axis in others if axis.cells > 1] or others[:1]))

    def fields(self, wanted: list[str]) -> list[str]:
        for name in wanted:
            if name not in self.datasets:
                raise BadInput(f"{self.path} has no field '{name}'; choose from {listed(self.datasets, 20)}")
        return list(dict.fromkeys(wanted or self.datasets))

    def read(self, field: str, plane: Plane) -> Values:
        where: dict[str, int | slice] = dict.fromkeys(AXES, 0)
        where.update({axis.name: slice(None, None, plane.stride(axis)) for axis in plane.shown})
        if plane.across:
            where[plane.across.name] = plane.index
        with opened(self.path) as file:
            return np.asarray(file[self.datasets[field]][where["z"], where["y"], where["x"]], dtype=np.float64)


def is_snapshot(path: Path) -> bool:
    return path.suffix.lower() in (".h5", ".hdf5") or os.path.isdir(path)


def snapshots_at(path: Path) -> list[Snapshot]:
    """One file, or all of an output directory."""
    if not path.is_dir():
        return [read_snapshot(path)]
    files = sorted(file for file in path.iterdir() if re.fullmatch(r"step_\d+\.h5", file.name))
    if not files:
        raise BadInput(f"{path} holds no step_*.h5; name a run's output.directory, or the files to draw")
    return [read_snapshot(file) for file in files]


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    # A snapshot never changes once it has its name, and many parallel file systems have no locks.
    os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")
    try:
        import h5py
    except ImportError:
        raise BadInput("snapshots need h5py: pip install h5py") from None
    try:
        with h5py.File(path, "r") as file:
            yield file
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else "it is damaged, or not an HDF5 file"
        raise BadInput(f"cannot read {path}: {cause}; name a snapshot that halox wrote") from None
    except (AttributeError, KeyError, OverflowError, RuntimeError, TypeError, ValueError):
        raise BadInput(f"{path} is damaged, or not a snapshot of halox; leave it out") from None


def read_snapshot(path: Path) -> Snapshot:
    with opened(path) as file:
        if file.attrs["format"] > NEWEST_FORMAT:
            raise BadInput(f"{path} was written by a newer halox; use the plot.py that came with it")
        problem = json.loads(file.attrs["problem"])
        axes = axes_of(problem)
        # A colon in a field's name is escaped, so a bare one marks a checkpoint's older level.
        datasets = {printable(unquote(name)): name for name in file if ":" not in name}
        shape = (*[1] * (3 - len(axes)), *(axis.cells for axis in reversed(axes)))
        if not datasets or any(file[name].shape != shape or file[name].dtype.kind != "f" for name in datasets.values()):
            raise ValueError("the datasets do not fit the grid")
        step, time = int(file.attrs["step"]), float(file.attrs["time"])
        return Snapshot(path, step, time if "time.dt" in problem or time != step else None, axes, datasets, problem)


def axes_of(problem: dict[str, str]) -> tuple[Axis, ...]:
    cells = [int(count) for count in problem["grid.cells"].split("x")]
    origins = [float(number) for number in json.loads(problem["grid.origin"])]
    lengths = [float(number) for number in json.loads(problem["grid.length"])] if "grid.length" in problem else cells
    if not len(cells) == len(origins) == len(lengths) <= 3 or min(*cells, *lengths) <= 0:
        raise ValueError("no grid")
    return tuple(Axis(*parts) for parts in zip(AXES, cells, origins, lengths))


def in_step_order(snapshots: list[Snapshot]) -> list[Snapshot]:
    """One for each step, all of one problem. A restart may have changed its dt."""

    def identity(snapshot: Snapshot) -> object:
        return {key: value for key, value in snapshot.problem.items() if not key.startswith("time.")}

    for snapshot in snapshots:
        if identity(snapshot) != identity(snapshots[0]):
            raise BadInput(f"{snapshots[0].path} and {snapshot.path} are of different problems; animate one at a time")
    by_step = {snapshot.step: snapshot for snapshot in snapshots}
    return [by_step[step] for step in sorted(by_step)]
