"""The library's own sources on many ranks, which SimGrid's SMPI simulates in one process."""

import shutil
import subprocess

from harness import FULL, ROOT, HaloxTest, main

FOLDERS = ["comm/capability", "comm/exchange", "comm/methods", "comm/plan", "comm/platform", "kernels/runtime"]
PLATFORM = """<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="all" prefix="node" suffix="" radical="0-999" speed="1Gf" bw="10GBps" lat="1us"/>
</platform>
"""


class Scale(HaloxTest):
    def compile(self):
        flags = ["-std=c++20", "-fopenmp", '-DHALOX_LIBDIR_TO_BINDIR="."', "-DSMPI_NO_OVERRIDE_MALLOC"]
        flags += ["-fno-gnu-unique", "-Wl,-Bsymbolic"]  # So that no rank calls into another's copy of the program.
        flags += [f"-I{ROOT / folder}" for folder in (".", "comm/include", "kernels/include")]
        units = [ROOT / "tests/scale/set_up_cost.cpp"]
        for folder in FOLDERS:
            includes = "".join(f'#include "{path}"\n' for path in sorted((ROOT / folder).rglob("*.cpp")))
            units.append(self.write(folder.replace("/", "_") + ".cpp", includes))
        subprocess.run(["smpicxx", *flags, *units, "-o", "program"], cwd=self.folder, check=True)

    def costs(self, ranks):
        command = ["smpirun", "-np", str(ranks), "-platform", "platform.xml", "--cfg=smpi/simulate-computation:no"]
        printed = subprocess.check_output(
            [*command, "--log=root.thres:error", "./program"], cwd=self.folder, text=True, timeout=60 + 3 * ranks
        )
        print(f"{ranks} ranks; bytes allocated, messages sent, bytes received:\n{printed}")
        return {pattern: list(map(int, figures)) for pattern, *figures in map(str.split, printed.splitlines())}

    def test_a_ranks_set_up_stays_flat(self):
        if not shutil.which("smpirun"):
            self.leave_out("it needs SimGrid")
        self.write("platform.xml", PLATFORM)
        self.compile()
        few = self.costs(64)
        self.assertEqual(list(few), ["components", "blocks", "list"])
        for ranks in (125, 1000) if FULL else (125,):
            for pattern, costs in self.costs(ranks).items():
                for cost, with_few in zip(costs, few[pattern]):
                    self.assertLessEqual(cost, 1.5 * with_few, f"{pattern} on {ranks} ranks")


if __name__ == "__main__":
    main()
