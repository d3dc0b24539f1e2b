"""What array frameworks need beyond DLPack: which arrays may be written, and which stream their work is in."""

from __future__ import annotations

import functools
import sys
from typing import Any, NamedTuple

from halox.errors import UsageError

IMMUTABLE = {"jax": "JAX", "jaxlib": "JAX", "tensorflow": "TensorFlow"}
CUDA_MEMORY = (2, 13)  # DLPack's numbers for device and managed memory.
DEFAULT_STREAM_IN_DLPACK = 1


class Call(NamedTuple):
    """The arguments of one exchange, as the native code takes them."""

    arrays: list[Any]
    stream: int
    synchronizes: bool  # The host is to wait for the stream afterwards.


@functools.cache
def packages_of_type(kind: type) -> frozenset[str]:
    return frozenset(base.__module__.partition(".")[0] for base in kind.__mro__)


def packages_of(array: Any) -> frozenset[str]:
    kind: type = type(array)
    return packages_of_type(kind)


def refuse_unwritable(array: Any, position: int) -> None:
    for package in packages_of(array) & IMMUTABLE.keys():
        raise UsageError(
            f"array {position} is {IMMUTABLE[package]}'s and so immutable, and halox writes into it; "
            "give a NumPy, CuPy or PyTorch copy"
        )
    if getattr(array, "requires_grad", False):
        raise UsageError(
            f"array {position} requires a gradient, which autograd would get wrong; give its detach(), "
            "or wrap run and accumulate in a torch.autograd.Function"
        )


def note_the_write(array: Any) -> None:
    """So that autograd refuses a backward pass that needs the tensor's old values."""
    if "torch" in packages_of(array) and not array.is_inference():
        getattr(sys.modules["torch"].autograd.graph, "increment_version", id)(array)  # Since PyTorch 2.1.


def is_on_a_gpu(array: Any) -> bool:
    return hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] in CUDA_MEMORY


def current_stream(array: Any) -> int | None:
    """None for a framework that halox cannot ask."""
    packages = packages_of(array)
    if "torch" in packages:
        return int(sys.modules["torch"].cuda.current_stream(array.device).cuda_stream)
    return int(sys.modules["cupy"].cuda.get_current_stream().ptr) if "cupy" in packages else None


def flattened(fields: list[Any]) -> list[Any]:
    """With the arrays of its blocks in the place of each list."""
    return [array for field in fields for array in (field if isinstance(field, list) else [field])]


def after_its_work(field: Any) -> Any:
    """DLPack has each framework hold back the default stream, but offers no way to hold back the framework's."""
    if isinstance(field, list):
        return [after_its_work(array) for array in field]
    return field.__dlpack__(stream=DEFAULT_STREAM_IN_DLPACK) if is_on_a_gpu(field) else field


def call_on(fields: list[Any], stream: int | None) -> Call:
    """With no stream given, the exchange follows the work on each array, and later work on it follows the exchange."""
    for position, field in enumerate(fields):
        for array in flattened([field]):
            refuse_unwritable(array, position)
    arrays = flattened(fields)
    for array in arrays:
        note_the_write(array)
    if stream is not None:
        return Call(fields, stream, False)
    streams = {current_stream(array) for array in arrays if is_on_a_gpu(array)}
    if len(streams) <= 1 and None not in streams:
        return Call(fields, next((one for one in streams if one), 0), False)
    return Call(after_its_work(fields), 0, True)
