"""Matches the arrays of a call to the fields that the exchange was made with."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from halox import _frameworks
from halox._arguments import handle_of
from halox._fields import FieldArguments, array_of
from halox.errors import UsageError


def reference_to(array: Any) -> Callable[[], Any]:
    """One that does not keep it alive. A list of blocks has none."""
    try:
        return weakref.ref(array)
    except TypeError:
        return lambda: None


class Block(NamedTuple):
    """One of the arrays that an exchange was made with."""

    array: Callable[[], Any]
    place: tuple[int, int]
    name: str


class Matcher:
    """It goes by the arrays themselves. Addresses would not do: NumPy uses them again."""

    def __init__(self, fields: Sequence[FieldArguments]) -> None:
        self._originals = [reference_to(field.array) for field in fields]
        # Fields get the same number if they have the same grid, halo and blocks, or the same ids. Those may be swapped.
        numbers: dict[tuple[Any, ...], int] = {}
        self._blocks: list[Block] = []
        shapes = []
        for number, field in enumerate(fields):
            kind = numbers.setdefault(field[2:], len(numbers))
            for block, array in enumerate(_frameworks.flattened([field.array])):
                name = f"block {block} of field {number}" if isinstance(field.array, list) else f"field {number}"
                self._blocks.append(Block(reference_to(array), (kind, block), name))
                shapes.append(str(getattr(array, "shape", None)))
        self.checks_order = len({(shape, block.place) for shape, block in zip(shapes, self._blocks)}) > len(set(shapes))
        self._counts = [len(_frameworks.flattened([field.array])) for field in fields]

    def __call__(self, arrays: Any, stream: Any) -> _frameworks.Call:
        given = list(map(array_of, arrays)) if isinstance(arrays, (list, tuple)) else [array_of(arrays)]
        if 0 < len(given) < len(self._originals):
            given = self._whole_list(given)
        elif self.checks_order and len(given) == len(self._originals):
            self._refuse_other_order(given)
        return _frameworks.call_on(given, None if stream is None else handle_of(stream))

    def _whole_list(self, given: list[Any]) -> list[Any]:
        """With None for the fields that a shorter list leaves out."""
        places = [original() for original in self._originals]
        known, wanted = set(map(id, places)), set(map(id, given))
        for position, array in enumerate(given):
            if id(array) not in known:
                raise UsageError(
                    f"this exchange was made for {len(places)} fields, and array {position} of the shorter list is "
                    "none of their arrays; give the whole list, with None for the fields to leave out"
                )
        return [place if id(place) in wanted else None for place in places]

    def _refuse_other_order(self, given: list[Any]) -> None:
        block_of = {id(block.array()): block for block in self._blocks}
        blocks = iter(self._blocks)
        for position, (field, count) in enumerate(zip(given, self._counts)):
            for array, block in zip(_frameworks.flattened([field]), list(itertools.islice(blocks, count))):
                own = block_of.get(id(array), block)
                if array is not None and array is not block.array() and own.place != block.place:
                    raise UsageError(
                        f"array {position} is that of {own.name}, whose place, grid, halo or ids differ from those of "
                        f"{block.name}; give the arrays in the order that the exchange was made with"
                    )
