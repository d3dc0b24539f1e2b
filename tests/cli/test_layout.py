"""The source is laid out as docs/architecture.md says, and the compilers look at it."""

import json
import re
import shlex
import shutil
import sys

from harness import BUILD, HAS_CUDA, ROOT, HaloxTest, main

CHECK = [sys.executable, ROOT / "tests/layers.py"]


class Layout(HaloxTest):
    def test_includes_point_one_way(self):
        self.call(*CHECK)

    def test_each_wrong_include_is_named(self):
        wrong = [
            ("app/solver/solver.cpp", '"app/io/whole_file.hpp"', "app/io/ is not below app/solver/"),
            ("app/solver/tuner.cpp", "<fstream>", "alone"),
            ("app/model/pose.cpp", '"../solver/results.hpp"', "app/solver/ is not below app/model/"),
            ("app/validate/serial.cpp", '"app/io/whole_file.hpp"', "app/io/ is not below app/validate/"),
            ("app/io/storage/slice.cpp", '"app/solver/solver.hpp"', "alone"),
            (
                "comm/exchange/exchange.cpp",
                '"kernels/stage/stencil.hpp"',
                "kernels/stage/ is not below comm/exchange/",
            ),
            ("comm/capability/decision.cpp", '"halox/exchange.hpp"', "alone"),
            ("comm/exchange/schedule.cpp", "<cuda_runtime.h>", "alone"),
            ("kernels/stage/stencil.cpp", '"halox/exchange.hpp"', "alone"),
            ("kernels/runtime/device.hpp", "<mpi.h>", "alone"),
            ("app/stray.cpp", "<vector>", "has no layer"),
        ]
        for top in ("app", "comm", "kernels"):
            shutil.copytree(ROOT / top, self.folder / top)
        for source, header, _ in wrong:
            with open(self.folder / source, "a") as file:
                print("#include", header, file=file)
        lines = self.call(*CHECK, self.folder, status=1).err.splitlines()
        self.assertEqual(len(lines), len(wrong), lines)
        for source, _, cause in wrong:
            self.assertTrue(any(line.startswith(source) and cause in line for line in lines), (source, lines))

    def test_the_library_carries_no_stencil(self):
        defined = self.call(
            "sh",
            "-c",
            'nm --demangle --defined-only "$0" | grep -o "halox::[A-Za-z_:]*" | sort -u',
            BUILD / "comm/libhalox.a",
        ).out
        self.assertIn("halox::kernels::make_cpu_device", defined)
        self.assertEqual(re.findall(r"\S*(?:Stencil|[Bb]ackend|BinnedSum|Scheme|halox::app)\S*", defined), [])

    def test_the_builds_flags_turn_warnings_on(self):
        """GCC takes some misspelt flags in silence."""
        commands = {
            entry["file"]: entry["command"] for entry in json.loads((BUILD / "compile_commands.json").read_text())
        }
        for source in ("kernels/stage/cpu/vector_kernels_simd.cpp", *["kernels/halox_runtime.cu"] * HAS_CUDA):
            command = next(command for file, command in commands.items() if file.endswith(source))
            flags = shlex.split(command.partition(" -o ")[0].partition(" -x cu")[0])
            planted = self.write(
                "planted" + source[source.rindex(".") :], "bool f(int a, unsigned b) { return a < b; }"
            )
            done = self.start(*flags, "-c", planted).finish()
            self.assertIn("sign-compare", done.err, source)


if __name__ == "__main__":
    main()
