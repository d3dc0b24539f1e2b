#!/usr/bin/env python3
"""Times halox on one GPU, in turns with a device copy and with the textbook kernel in CuPy. Prints medians.

It needs CuPy, and a GPU that nothing else is using.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import median
from typing import Any

import cupy
from compare import BOX, ratio_text, solve

# One thread for each cell, as the textbooks have it. Its rows start on cache lines, as halox's do.
TEXTBOOK = """
extern "C" __global__ void step(T* __restrict__ out, const T* __restrict__ u, const T* __restrict__ c) {
  const long x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const long z = blockIdx.z * blockDim.z + threadIdx.z;
  const long row = N + 64, plane = row * (N + 2 * R), i = x + 32 + (y + R) * row + (z + R) * plane;
  const T weights[] = {WEIGHTS};
  T sum = 3 * weights[0] * u[i];
  #pragma unroll
  for (int d = 1; d <= R; ++d) {
    sum += weights[d] * (u[i - d] + u[i + d] + u[i - d * row] + u[i + d * row] + u[i - d * plane] + u[i + d * plane]);
  }
  out[i] = WAVE ? 2 * u[i] - out[i] + c[i] * sum : u[i] + T(0.1) * sum;
}
"""
BLOCKS = [(32, 4, 4), (32, 8, 1), (32, 8, 4), (64, 4, 1), (64, 4, 2), (64, 4, 4), (128, 2, 1), (128, 4, 2), (256, 1, 1)]
WEIGHTS: dict[int, list[float]] = {1: [-2, 1], 4: [-205 / 72, 8 / 5, -1 / 5, 8 / 315, -1 / 560]}
EDGE = 512


@dataclass
class Textbook:
    radius: int
    dtype: str = "float64"
    is_wave: bool = False


@dataclass
class Case:
    changes: list[str]
    bytes_an_update: int  # That one sweep must read and write.
    textbook: Textbook | None = None
    file: str = "heat.yaml"


SINGLE = "grid.precision=single"
CASES = {
    "one-sweep": Case(["exchange.depth=1"], 16, Textbook(1)),
    "7-point": Case([], 16, Textbook(1)),
    "single": Case([SINGLE], 8, Textbook(1, "float32")),
    "periodic": Case(["boundary=periodic"], 16),
    "reflecting": Case(["boundary={neumann: 0}"], 16),
    "5-point": Case(["grid.cells=16384x8192"], 16),
    "materials": Case(["equation.diffusivity=1 + z/nz"], 40),
    "25-point": Case(["equation.order=8"], 16, Textbook(4)),
    "acoustic": Case(["equation={type: wave, order: 8, speed: 1 + z/nz}", SINGLE], 16, Textbook(4, "float32", True)),
    "box": Case([f"equation={{type: custom, points: [{BOX}]}}"], 16),
    "gray-scott": Case(["grid.cells=8192x8192"], 32, file="gray-scott.yaml"),
    "maxwell": Case(["grid.cells=384x384x384"], 144, file="maxwell.yaml"),
}


def seconds_of(call: Callable[[], object], repeats: int = 10) -> float:
    begin, end = cupy.cuda.Event(), cupy.cuda.Event()
    call()
    begin.record()
    for _ in range(repeats):
        call()
    end.record()
    end.synchronize()
    return float(cupy.cuda.get_elapsed_time(begin, end)) * 1e-3 / repeats


def copy_bandwidth() -> float:
    """In bytes read and written a second."""
    source = cupy.random.random(EDGE**3)
    target = cupy.empty_like(source)
    return 2 * int(source.nbytes) / seconds_of(lambda: target.data.copy_from_device_async(source.data, source.nbytes))


def textbook_rate(form: Textbook) -> float:
    """In GLUP/s, with the best shape of block. The kernel is checked against CuPy's own arithmetic."""
    radius, weights = form.radius, WEIGHTS[form.radius]
    names = {"T": "double" if form.dtype == "float64" else "float", "N": EDGE, "R": radius, "WAVE": int(form.is_wave)}
    names["WEIGHTS"] = ", ".join(map(str, weights))
    kernel = cupy.RawKernel("".join(f"#define {name} {value}\n" for name, value in names.items()) + TEXTBOOK, "step")
    out, u, c = (cupy.random.random((EDGE + 2 * radius, EDGE + 2 * radius, EDGE + 64), form.dtype) for _ in range(3))

    def step(block: tuple[int, int, int]) -> None:
        kernel(tuple(EDGE // threads for threads in block), block, (out, u, c))

    def cells(array: Any, axis: int = 0, shift: int = 0) -> Any:
        firsts = [first + shift * (n == axis) for n, first in enumerate((radius, radius, 32))]
        return array[tuple(slice(first, first + EDGE) for first in firsts)]

    total = sum(weights[abs(d)] * cells(u, axis, d) for axis in range(3) for d in range(-radius, radius + 1))
    expected = 2 * cells(u) - cells(out) + cells(c) * total if form.is_wave else cells(u) + 0.1 * total
    step(BLOCKS[0])
    if not cupy.allclose(cells(out), expected, atol=1e-4):
        raise SystemExit(f"the textbook kernel is wrong for {form}")
    return EDGE**3 * 1e-9 / min(seconds_of(partial(step, block)) for block in BLOCKS)


def compare(name: str, case: Case, rounds: int, steps: int) -> None:
    ours, limits, theirs = [], [], []
    for _ in range(rounds):
        report = solve([*case.changes, f"time.steps={steps}", "exchange.buffers=host"], [], case.file, "cuda")
        ours.append(report["glups"])
        limits.append(copy_bandwidth() / case.bytes_an_update * 1e-9)
        if case.textbook:
            theirs.append(textbook_rate(case.textbook))
    depth, limit = report["exchange"]["depth"], median(limits)
    print(f"{name}: {median(ours):.1f} GLUP/s at depth {depth}, {ratio_text(ours, limits)} a copy's {limit:.1f}")
    if theirs:
        print(f"  {ratio_text(ours, theirs)} the textbook kernel, which does {median(theirs):.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(CASES)}; by default all")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=1000)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(CASES):
        parser.error(f"there is no benchmark called {unknown.pop()}")
    card = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    print(f"{card}: a copy reads and writes {copy_bandwidth() * 1e-9:.0f} GB/s", flush=True)
    for name in arguments.names or CASES:
        compare(name, CASES[name], arguments.rounds, arguments.steps)


if __name__ == "__main__":
    main()
