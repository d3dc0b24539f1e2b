"""The two kinds of field that callers describe, and the form in which the native code takes them."""

from __future__ import annotations

import array
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

from halox import _frameworks, _native
from halox._arguments import Halo, Indices, Periodic, listed, per_axis, sides_of, whole
from halox.errors import UsageError


@dataclass(frozen=True, eq=False)
class Field:
    """An array on a grid, or a list of this rank's blocks. What is None is the exchange's.

    For a list, `start` has an entry for each block, and the list may be empty.
    `ghosts` are those that the array has, where they are more than `halo`.
    `components` is the axis that counts tracers or populations. It has no ghosts, and no entry in the other arguments.
    `reads` lists, for each component, the offsets at which your stencil reads it. Only those ghosts are exchanged.
    """

    array: Any
    _: KW_ONLY
    shape: Indices | None = None
    start: Indices | Sequence[Indices] | None = None
    halo: Halo | None = None
    periodic: Periodic | None = None
    ghosts: Halo | None = None
    components: int | None = None
    reads: Sequence[Sequence[Indices]] | None = None
    name: str = ""


@dataclass(frozen=True, eq=False)
class Indexed:
    """An array whose first axis counts entries, in any order. Its other axes are components.

    `ids` holds each entry's global number, or -1 to leave it alone. `owned` is true where this rank owns the entry.
    Any other entry gets the value of its owner, times its 1 or -1 in `signs`.
    """

    array: Any
    ids: Any
    owned: Any
    signs: Any = None
    _: KW_ONLY
    name: str = ""


class FieldArguments(NamedTuple):
    """The members of halox.h's halox_field. Its lists are the bytes of C arrays."""

    array: Any
    name: bytes
    shape: tuple[int, ...] = ()
    start: tuple[int, ...] = ()
    halo_low: tuple[int, ...] = ()
    halo_high: tuple[int, ...] = ()
    periodic: tuple[int, ...] = ()
    faces_only: int = 0
    ghosts_low: tuple[int, ...] = ()
    ghosts_high: tuple[int, ...] = ()
    component_axis: int = 0
    reads: bytes = b""
    starts: bytes = b""
    holes: int = 0
    entry_axis: int = 0
    ids: bytes = b""
    owned: bytes = b""
    signs: bytes = b""


class Defaults(NamedTuple):
    """What the exchange's own arguments say."""

    field: Field
    corners: bool
    holes: bool
    cart_has_the_periods: bool


def array_of(field: Any) -> Any:
    """Or a list of the arrays of its blocks."""
    arrays = field.array if isinstance(field, (Field, Indexed)) else field
    return list(arrays) if isinstance(arrays, (list, tuple)) else arrays


def arguments_of(number: int, field: Any, defaults: Defaults) -> FieldArguments:
    own = field if isinstance(field, (Field, Indexed)) else Field(field)
    title = f"field {number}" + (f" ({own.name})" if own.name else "")
    given = FieldArguments(array_of(own), str(own.name).encode(errors="replace"))
    arrays = _frameworks.flattened([given.array])
    for one in arrays:
        _frameworks.refuse_unwritable(one, number)
    extents = [_native.extents_of(one, number) for one in arrays]
    if isinstance(own, Field):
        return grid_arguments(given, own, title, len(extents[0]) if extents else None, defaults)
    if isinstance(given.array, list):
        raise UsageError(f"{title} is an index list, which takes one array and no blocks")
    return list_arguments(given, own, title, extents[0][0])


def list_arguments(given: FieldArguments, own: Indexed, title: str, entries: int) -> FieldArguments:
    def values_of(key: str) -> list[Any]:
        source = getattr(own, key)
        values = listed(source.tolist() if hasattr(source, "tolist") else source)
        if values is None or len(values) != entries or (values and isinstance(values[0], list)):
            raise UsageError(f"{title} has {entries} entries; give `{key}` one axis, with a value for each")
        return values

    try:
        ids = array.array("q", values_of("ids"))
    except (TypeError, OverflowError):
        raise UsageError(f"the ids of {title} must be whole numbers below 2**63") from None
    # A flag that is no flag becomes -1, and a sign that is no sign 0. The library refuses those, and names the field.
    owned = array.array("i", [1 if flag == 1 else 0 if flag == 0 else -1 for flag in values_of("owned")])
    signs = [] if own.signs is None else [1 if sign == 1 else -1 if sign == -1 else 0 for sign in values_of("signs")]
    return given._replace(
        entry_axis=1, ids=ids.tobytes(), owned=owned.tobytes(), signs=array.array("i", signs).tobytes()
    )


def grid_arguments(
    given: FieldArguments, own: Field, title: str, array_axes: int | None, defaults: Defaults
) -> FieldArguments:
    def chosen(key: str) -> Any:
        return getattr(defaults.field if getattr(own, key) is None else own, key)

    if array_axes is None:
        axes = len(listed(chosen("shape")) or [0])
    else:
        axes = array_axes - (own.components is not None)
    if not 1 <= axes <= 3:
        raise UsageError(f"{title} has {axes} axes for its grid, which takes from 1 to 3; check `components`")

    def indices(value: Any, what: str) -> tuple[int, ...]:
        return tuple(whole(entry, what) for entry in per_axis(value, axes, what, one_for_all=False))

    def widths(key: str) -> list[tuple[int, ...]]:
        what = f"the {key} of {title}"
        return list(zip(*(sides_of(width, what) for width in per_axis(chosen(key), axes, what, one_for_all=True))))

    ghosts = widths("halo" if own.ghosts is None else "ghosts")
    halo = widths("halo") if own.reads is None else ghosts
    if any(width > room for side in (0, 1) for width, room in zip(halo[side], ghosts[side])):
        raise UsageError(f"the halo of {title} is wider than its ghosts; give it more, or a thinner halo")
    if isinstance(given.array, list):
        starts = listed(chosen("start")) or []
        if len(starts) != len(given.array):
            raise UsageError(f"{title} has {len(given.array)} blocks; give `start` an entry for each")
        padded = [(*indices(start, f"the start of a block of {title}"), 0, 0)[:3] for start in starts]
        given = given._replace(starts=array.array("q", [index for start in padded for index in start]).tobytes())
    else:
        start = chosen("start")
        given = given._replace(start=(_native.FROM_CART,) if start is None else indices(start, f"the start of {title}"))
    component_axis = 0 if own.components is None else whole(own.components, f"components of {title}", 2, least=-4)
    return given._replace(
        shape=indices(chosen("shape"), f"the shape of {title}"),
        halo_low=halo[0],
        halo_high=halo[1],
        periodic=periodic_axes(chosen("periodic"), axes, title, defaults.cart_has_the_periods),
        faces_only=int(not defaults.corners),
        ghosts_low=ghosts[0],
        ghosts_high=ghosts[1],
        component_axis=component_axis + (own.components is not None and component_axis >= 0),
        reads=b"" if own.reads is None else packed_reads(own.reads, axes, f"a read of {title}"),
        holes=int(defaults.holes),
    )


def periodic_axes(periodic: Any, axes: int, title: str, cart_has_the_periods: bool) -> tuple[int, ...]:
    if periodic is None:
        return (_native.FROM_CART,) if cart_has_the_periods else ()
    flags = per_axis(periodic, axes, f"periodic of {title}", one_for_all=True)
    if any(flag not in (True, False) for flag in flags):
        raise UsageError(f"periodic of {title} takes True or False, not {periodic!r}")
    return tuple(int(flag) for flag in flags)


def packed_reads(reads: Any, axes: int, what: str) -> bytes:
    """As halox_read. Every component also gets the offset zero, which tells the library how many there are."""
    numbers = array.array("i")
    for component, offsets in enumerate(listed(reads) or [None]):
        of_component = listed(offsets)
        if of_component is None:
            raise UsageError(f"{what} is {offsets!r}; give a list of offsets for each component")
        numbers.extend([component, 0, 0, 0])
        for offset in of_component:
            steps = [whole(step, what, 31, least=-(2**31)) for step in per_axis(offset, axes, what, one_for_all=False)]
            numbers.extend([component, *steps, 0, 0][:4])
    return numbers.tobytes()
