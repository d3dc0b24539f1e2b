"""Adds a run file's `sources` to their cells."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .datasets import read_dataset
from .formulas import Array
from .grid import Grid, Section


class Sources:
    def __init__(self, grid: Grid, sections: Sequence[Section], dt: float) -> None:
        self._grid = grid
        self._sections = sections
        self._dt = dt

    def added_to(self, fields: Mapping[str, Array], step: int, at_step: int) -> dict[str, Array]:
        """Leaves `fields` as they are: after a stage such as `last: p`, two of them may share their values."""
        grid = self._grid.at_step(at_step, self._dt)
        result = dict(fields)
        for source in self._sections:
            name, cell, add = source["field"], grid.cell(source["cell"]), source["add"]
            result[name] = result[name].copy()
            result[name][cell] += read_dataset(add)[step] if isinstance(add, dict) else grid.sample(add)[cell]
        return result
