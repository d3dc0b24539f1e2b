"""Evaluates the formulas of a run file over arrays."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, Callable, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Function = Callable[..., Any]

CELL_NUMBER = "cell number"  # What noise() reads among the names. No formula can spell it.
TOKEN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\w+|\*\*|[<>=!]=|&&|\|\||\S")

# From the loosest to the tightest. All group to the left.
OPERATORS: list[dict[str, Function]] = [
    {"||": np.logical_or},
    {"&&": np.logical_and},
    {"==": np.equal, "!=": np.not_equal},
    {"<": np.less, ">": np.greater, "<=": np.less_equal, ">=": np.greater_equal},
    {"+": np.add, "-": np.subtract},
    {"*": np.multiply, "/": np.divide},
]
FUNCTIONS: dict[str, Function] = {
    **{name: getattr(np, name) for name in "sin cos tan sinh cosh tanh exp log log2 log10 sqrt".split()},
    **{name: getattr(np, name) for name in "abs sign floor ceil rint mod".split()},
    **{f"a{name}": getattr(np, f"arc{name}") for name in "sin cos tan tan2 sinh cosh tanh".split()},
    "ln": np.log,
    "pow": np.power,
    "round": lambda x: np.trunc(x) + np.trunc(2 * (x - np.trunc(x))),  # Halves go away from zero.
    "min": lambda *values: functools.reduce(np.minimum, values),
    "max": lambda *values: functools.reduce(np.maximum, values),
    "erf": np.vectorize(math.erf),
    "erfc": np.vectorize(math.erfc),
}


class Neighbours(Protocol):
    """Answers `name[di, dj, dk]` and `laplacian(name)`."""

    def at(self, name: str, offset: Sequence[int]) -> Array: ...

    def laplacian(self, name: str) -> Array: ...


def evaluate(formula: object, names: Mapping[str, ArrayLike], neighbours: Neighbours | None = None) -> Array:
    """The value of a number or a formula, broadcast over the names that it uses."""
    reader = _Reader(str(formula), {"pi": math.pi, **names}, neighbours)
    value = reader.choice()
    reader.expect("")
    return value


def _mix(seed: int) -> int:
    """The first output of SplitMix64."""
    z = (seed + 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def _noise(seed: float, cell: float) -> float:
    return (_mix(_mix(int(cell)) ^ int(seed) % 2**64) >> 11) / 2**53


def _doubles(values: ArrayLike) -> Array:
    return np.asarray(values, np.float64)


class _Reader:
    """Recursive descent, with a method for each level of precedence that returns the value of what it has read."""

    def __init__(self, text: str, names: Mapping[str, ArrayLike], neighbours: Neighbours | None) -> None:
        self._text = text
        self._names = names
        self._neighbours = neighbours
        self._tokens: list[str] = [*TOKEN.findall(text), ""]

    def take(self, *wanted: str) -> str | None:
        return self._tokens.pop(0) if self._tokens[0] in wanted else None

    def expect(self, wanted: str) -> None:
        if self.take(wanted) is None:
            raise ValueError(f"cannot read {self._text!r} at {self._tokens[0]!r}")

    def choice(self) -> Array:
        condition = self.infix(0)
        if not self.take("?"):
            return condition
        if_true = self.choice()
        self.expect(":")
        return np.where(condition != 0, if_true, self.choice())

    def infix(self, level: int) -> Array:
        if level == len(OPERATORS):
            return self.signed()
        value = self.infix(level + 1)
        while operator := self.take(*OPERATORS[level]):
            value = _doubles(OPERATORS[level][operator](value, self.infix(level + 1)))
        return value

    def signed(self) -> Array:
        if sign := self.take("+", "-"):
            return -self.signed() if sign == "-" else self.signed()
        base = self.operand()
        return _doubles(np.power(base, self.signed())) if self.take("^", "**") else base

    def operand(self) -> Array:
        if self.take("("):
            value = self.choice()
            self.expect(")")
            return value
        token = self._tokens.pop(0)
        if self._neighbours and self._tokens[:1] == ["["]:
            return self._neighbours.at(token, [int(shift) for shift in self.arguments("[", "]")])
        if token in self._names:
            return _doubles(self._names[token])
        if self._neighbours and token == "laplacian":
            self.expect("(")
            name = self._tokens.pop(0)
            self.expect(")")
            return self._neighbours.laplacian(name)
        if token in FUNCTIONS:
            return _doubles(FUNCTIONS[token](*self.arguments()))
        if token == "noise":
            if CELL_NUMBER not in self._names:
                raise ValueError(f"the oracle has noise() only inside the grid, so not in {self._text!r}")
            return _doubles(np.vectorize(_noise)(*self.arguments(), self._names[CELL_NUMBER]))
        if not re.match(r"\.?\d", token):
            raise ValueError(f"cannot read {self._text!r} at {token!r}")
        return _doubles(float(token))

    def arguments(self, opening: str = "(", closing: str = ")") -> list[Array]:
        self.expect(opening)
        values = [self.choice()]
        while self.take(","):
            values.append(self.choice())
        self.expect(closing)
        return values
