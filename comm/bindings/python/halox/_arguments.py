"""Checks what callers give, and spells it out for each axis."""

from __future__ import annotations

import itertools
import numbers
import operator
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias

from halox import _frameworks, _native
from halox.errors import UsageError

Indices: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Halo: TypeAlias = SupportsIndex | Sequence[Indices]
Periodic: TypeAlias = bool | Sequence[bool]
Buffers: TypeAlias = Literal["auto", "device", "host"]

if TYPE_CHECKING:
    from halox._native import _Field, _Options


@dataclass(frozen=True, eq=False)
class Field:
    """An array with a shape, start, halo or periodic axes of its own. What is None is the exchange's."""

    array: Any
    _: KW_ONLY
    shape: Indices | None = None
    start: Indices | None = None
    halo: Halo | None = None
    periodic: Periodic | None = None
    name: str = ""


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
        raise UsageError(f"{what} is {value!r}, and the array has {axes} axes; give one entry for each")
    return values


def sides_of(width: Any, what: str) -> tuple[int, int]:
    sides = listed(width)
    if sides is not None and len(sides) != 2:
        raise UsageError(f"{what} has the entry {width!r}; give a width or a (low, high) pair for each axis")
    low, high = sides or (width, width)
    return whole(low, what), whole(high, what)


def field_arguments(number: int, field: Any, defaults: Field, corners: bool, cart_has_the_periods: bool) -> _Field:
    own = field if isinstance(field, Field) else Field(field)
    _frameworks.refuse_unwritable(own.array, number)
    axes = _native.axes_of(own.array, number)
    title = f"field {number}" + (f" ({own.name})" if own.name else "")

    def chosen(key: str) -> Any:
        return getattr(defaults if getattr(own, key) is None else own, key)

    def indices(key: str) -> list[int]:
        what = f"the {key} of {title}"
        return [whole(entry, what) for entry in per_axis(chosen(key), axes, what, one_for_all=False)]

    what = f"the halo of {title}"
    low, high = zip(*(sides_of(width, what) for width in per_axis(chosen("halo"), axes, what, one_for_all=True)))
    start = [_native.FROM_CART] if chosen("start") is None else indices("start")
    if chosen("periodic") is None:
        periodic = [_native.FROM_CART] if cart_has_the_periods else []
    else:
        flags = per_axis(chosen("periodic"), axes, f"periodic of {title}", one_for_all=True)
        if any(flag not in (True, False) for flag in flags):
            raise UsageError(f"periodic of {title} takes True or False, not {chosen('periodic')!r}")
        periodic = [int(flag) for flag in flags]
    return own.array, str(own.name), indices("shape"), start, low, high, periodic, not corners


def array_of(field: Any) -> Any:
    return field.array if type(field) is Field else field


def reference_to(array: Any) -> Callable[[], Any]:
    """One that does not keep it alive."""
    try:
        return weakref.ref(array)
    except TypeError:
        return lambda: None


def whole_list(arrays: Any, originals: list[Callable[[], Any]]) -> list[Any]:
    """With None for the fields that a shorter list leaves out. Addresses would not do: NumPy uses them again."""
    given = list(map(array_of, arrays)) if isinstance(arrays, (list, tuple)) else [array_of(arrays)]
    if not 0 < len(given) < len(originals):
        return given
    places = [original() for original in originals]
    for position, array in enumerate(given):
        if not any(array is place for place in places):
            raise UsageError(
                f"this exchange was made for {len(places)} fields, and array {position} of the shorter list is none of "
                "their arrays; give the whole list, with None for the fields to leave out"
            )
    return [place if any(array is place for array in given) else None for place in places]


def pairs_to_tell_apart(fields: Sequence[_Field]) -> list[tuple[int, int]]:
    """The fields whose arrays look alike, though their grids or halos differ."""
    shapes = [getattr(field[0], "shape", None) for field in fields]
    pairs = itertools.permutations(range(len(fields)), 2)
    return [(a, b) for a, b in pairs if shapes[a] == shapes[b] and fields[a][2:] != fields[b][2:]]


def call_of(
    arrays: Any, stream: Any, originals: list[Callable[[], Any]], to_tell_apart: list[tuple[int, int]]
) -> _frameworks.Call:
    given = whole_list(arrays, originals)
    for place, field in to_tell_apart if len(given) == len(originals) else []:
        own = originals[field]()
        if own is not None and given[place] is own and own is not originals[place]():
            raise UsageError(
                f"array {place} is that of field {field}, whose shape, start, halo or periodic axes differ from "
                f"those of field {place}; give the arrays in the order that the exchange was made with"
            )
    return _frameworks.call_on(given, None if stream is None else handle_of(stream))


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
