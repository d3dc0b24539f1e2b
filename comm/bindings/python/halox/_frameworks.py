"""What array frameworks need beyond DLPack: which arrays may be written, and which stream their work is in."""

from __future__ import annotations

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


def packages_of(array: Any) -> set[str]:
    return {kind.__module__.partition(".")[0] for kind in type(array).__mro__}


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


def call_on(arrays: list[Any], stream: int | None) -> Call:
    """With no stream given, the exchange follows the work on each array, and later work on it follows the exchange."""
    for position, array in enumerate(arrays):
        refuse_unwritable(array, position)
    for array in arrays:
        note_the_write(array)
    if stream is not None:
        return Call(arrays, stream, False)
    streams = {current_stream(array) for array in arrays if is_on_a_gpu(array)}
    if len(streams) <= 1 and None not in streams:
        return Call(arrays, next((one for one in streams if one), 0), False)
    # DLPack has each framework hold back the default stream, but offers no way to hold back the framework's.
    ordered = [array.__dlpack__(stream=DEFAULT_STREAM_IN_DLPACK) if is_on_a_gpu(array) else array for array in arrays]
    return Call(ordered, 0, True)
