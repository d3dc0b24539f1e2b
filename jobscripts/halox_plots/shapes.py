"""Checks JSON against a shape, so that a damaged report is refused before anything is judged by it.

A shape is str, bool, int, float or POSITIVE; [shape] for a list; a tuple of shapes for a list of that length;
{str: shape} for a map with any keys; {"key": shape, "optional?": shape} for a record; or a function that picks one.
"""

from typing import Any

from halox_plots.words import printable, shortened

POSITIVE = "positive"
WANTED = {str: "text", bool: "true or false", int: "a count", float: "a number from 0", POSITIVE: "a number above 0"}


class Mismatch(Exception):
    pass


def fits(value: Any, shape: Any) -> bool:
    if shape in (str, bool):
        return isinstance(value, shape)
    is_number = type(value) is int or (type(value) is float and shape is not int)
    return is_number and (1e-30 if shape == POSITIVE else 0) <= value < 1e30


def checked(value: Any, shape: Any, place: str = "") -> Any:
    """A copy with only the entries that the shape names. Text is made printable; what is absent is None."""

    def require(holds: bool, wanted: str) -> None:
        if not holds:
            found = "missing" if value is None else shortened(repr(value), 40)
            raise Mismatch(f"{place.lstrip('.')} is {found}, where {wanted} belongs")

    if isinstance(shape, (type, str)):
        require(fits(value, shape), WANTED[shape])
        return printable(value) if shape is str else value
    if isinstance(shape, (list, tuple)):
        require(isinstance(value, list), "a list")
        shapes = shape * len(value) if isinstance(shape, list) else shape
        require(len(value) == len(shapes), f"a list of {len(shapes)}")
        return [checked(item, shapes[n], f"{place}[{n}]") for n, item in enumerate(value)]
    require(isinstance(value, dict), "a map")
    if callable(shape):
        shape = shape(value)
    if str in shape:
        return {printable(key): checked(item, shape[str], f"{place}.{key}") for key, item in value.items()}
    record = {}
    for entry, part in shape.items():
        key = entry.rstrip("?")
        record[key] = (
            None if key != entry and value.get(key) is None else checked(value.get(key), part, f"{place}.{key}")
        )
    return record
