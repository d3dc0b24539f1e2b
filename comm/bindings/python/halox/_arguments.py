"""Checks what callers give, and spells it out for each axis."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias

from halox.errors import UsageError

Indices: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Halo: TypeAlias = SupportsIndex | Sequence[Indices]
Periodic: TypeAlias = bool | Sequence[bool]
Buffers: TypeAlias = Literal["auto", "device", "host"]

if TYPE_CHECKING:
    from halox._native import _Options


def whole(value: Any, what: str, bits: int = 63, least: int = -1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise UsageError(f"{what} takes whole numbers, not {value!r}") from None
    if not least <= number < 2**bits:
        raise UsageError(f"{what} cannot be {number}")
    return number


def listed(value: Any) -> list[Any] | None:
    """None for a single value."""
    return list(value) if isinstance(value, Iterable) and getattr(value, "ndim", None) != 0 else None


def per_axis(value: Any, axes: int, what: str, one_for_all: bool) -> list[Any]:
    values = listed(value)
    if values is None and (one_for_all or axes == 1):
        return [value] * axes
    if values is None or len(values) != axes:
        raise UsageError(f"{what} is {value!r}, and the grid has {axes} axes; give one entry for each")
    return values


def sides_of(width: Any, what: str) -> tuple[int, int]:
    sides = listed(width)
    if sides is not None and len(sides) != 2:
        raise UsageError(f"{what} has the entry {width!r}; give a width or a (low, high) pair for each axis")
    low, high = sides or (width, width)
    return whole(low, what), whole(high, what)


def option_arguments(method: str, buffers: Buffers, trial: bool, timeout: float = 300, threads: int = 1) -> _Options:
    kinds = ["auto", "device", "host"]  # In the order of halox_buffers.
    if buffers not in kinds:
        raise UsageError(f"buffers is one of {', '.join(kinds)}, not {buffers!r}")
    if not isinstance(timeout, numbers.Real) or not float(timeout) > 0:
        raise UsageError(f"timeout takes a positive number of seconds, not {timeout!r}")
    if whole(threads, "threads", bits=31) < 1:
        raise UsageError("threads must be at least 1")
    return str(method), kinds.index(buffers), not trial, float(timeout), int(threads)


def handle_of(stream: Any) -> int:
    """Of a number, of CuPy's stream or of PyTorch's."""
    return whole(getattr(stream, "ptr", getattr(stream, "cuda_stream", stream)), "stream", least=0)
