"""What is built for the GPU, and what the emulator counts of it."""

import json

from harness import EMULATED, OPTIONS, ROOT, HaloxTest, main, needs_cuda, sets

KERNEL = """
#include <algorithm>
#include "halox/view.hpp"
int on_the_host(int);
constexpr int indirectly(int n) { return n > 0 ? on_the_host(n) : 0; }
__global__ void kernel(halox::Box box, std::array<int, 2> pair, long* out) { %s; }
"""


@needs_cuda
class HostCalls(HaloxTest):
    def look_at(self, statement, status):
        self.write("kernel.cu", KERNEL % statement)
        flags = ["-std=c++20", "--expt-relaxed-constexpr", f"-I{ROOT}/kernels/include", "-G", "-ptx"]
        self.call(OPTIONS["nvcc"], *flags, "kernel.cu")
        script = ROOT / "cmake/FindHostCalls.cmake"
        return self.call(OPTIONS["cmake"], "-DPTX=kernel.ptx", "-P", script, status=status).err

    def test_the_builds_check_finds_each_kind_and_names_the_path(self):
        self.assertIn("memcmp", self.look_at("*out = pair == std::array{1, 2}", 1))
        self.assertIn("copy", self.look_at("std::copy(box.lo.begin(), box.lo.end(), out)", 1))
        self.assertRegex(self.look_at("*out = indirectly(pair[0])", 1), r"kernel.*\n.*indirectly")
        self.look_at("*out = box.lo == box.hi || box.contains(box.grown(box.lo, box.hi))", 0)


@needs_cuda
class Counts(HaloxTest):
    def counts(self, steps):
        flags = sets(f"time={{steps: {steps}, check_every: 100}}", "exchange={method: p2p, depth: 1, overlap: false}")
        self.run_halox(*flags, program=EMULATED, ranks=2, HALOX_EMULATED_MPI="aware", HALOX_EMULATED_COUNTS="counts")
        files = sorted(self.folder.glob("counts*"))
        self.assertEqual([file.name for file in files], ["counts.0.json", "counts.1.json"])
        return [json.loads(file.read_text()) for file in files]

    def test_each_rank_writes_repeatable_counts(self):
        short, long = self.counts(5), self.counts(15)
        self.assertEqual(self.counts(5), short)
        for before, after in zip(short, long):
            kernels = after["kernels"]
            self.assertEqual(after["thread_instructions"], sum(k["thread_instructions"] for k in kernels.values()))
            # A step packs, unpacks and sweeps, and waits before it sends.
            self.assertEqual([after[key] - before[key] for key in ("launches", "host_waits")], [10 * 3, 10])
            self.assertGreater(after["calls"] - before["calls"], 10 * 3)
            (sweep,) = (name for name in kernels if "sweep<double" in name)
            self.assertEqual(kernels[sweep]["thread_instructions"], 3 * before["kernels"][sweep]["thread_instructions"])

    def test_no_kernel_uses_local_memory(self):
        (counts, _) = self.counts(2)
        # The fingerprint, and the sums of values, of squares and of squared differences.
        self.assertEqual(sum("reduce_cells" in name for name in counts["kernels"]), 4)
        self.assertEqual({kernel["local_bytes"] for kernel in [counts, *counts["kernels"].values()]}, {0})


if __name__ == "__main__":
    main()
