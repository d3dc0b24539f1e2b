#!/usr/bin/env python3
"""Prints the loops of the GPU's pack kernel, as machine code for sm_90. It needs nvcc, cuobjdump and nvdisasm."""

import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FLAGS = ["-std=c++20", "-O3", "--expt-relaxed-constexpr", "-arch=sm_90", f"-I{ROOT}", f"-I{ROOT}/kernels/include"]


def instructions_of_the_kernel() -> list[tuple[int, str]]:
    with tempfile.NamedTemporaryFile(suffix=".cubin") as cubin:
        subprocess.check_call(["nvcc", *FLAGS, "-cubin", ROOT / "kernels/runtime/cuda/copy_list.cu", "-o", cubin.name])
        listing = subprocess.check_output(["cuobjdump", "-sass", cubin.name], text=True)
    (kernel,) = (part for part in listing.split("Function : ") if "copy_boxes" in part.partition("\n")[0])
    return [(int(at, 16), text) for at, text in re.findall(r"^\s+/\*([0-9a-f]{4})\*/\s+(.*?);", kernel, re.MULTILINE)]


def main() -> None:
    code = instructions_of_the_kernel()
    print(f"{next(n for n, (_, text) in enumerate(code) if 'BRA' in text)} instructions before the first branch")
    for address, text in code:
        branch = re.search(r"BRA.*0x([0-9a-f]+)", text)
        if not branch or int(branch[1], 16) >= address:
            continue
        loop = " ".join(text for at, text in code if int(branch[1], 16) <= at <= address)
        stores = re.findall(r"\bSTG?\.E(?:\.U?(\d+))?", loop)
        loads_before_a_store = len(re.findall(r"\bLDG?\.", re.split(r"\bSTG?\.", loop)[0]))
        length = (address - int(branch[1], 16)) // 16 + 1
        divisions = loop.count("MUFU") + loop.count("CALL")
        print(f"words of {stores[0] or 32} bits: {length / len(stores):.1f} instructions a word", end="")
        print(f", {loads_before_a_store} loads before the first store, {divisions} divisions")


if __name__ == "__main__":
    main()
