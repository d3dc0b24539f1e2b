// How a copy kernel learns where its arrays are, which may be elsewhere at each launch.
//
// A kernel's arguments hold 4 KB, so they take the last few hundred pointers, among them that of the message buffer.
// Any before those lie in a table in device memory, which small kernels rewrite when the pointers have changed.
#pragma once

#include <algorithm>

#include "kernels/runtime/cuda/runtime.cuh"
#include "kernels/runtime/graph.hpp"

namespace halox::kernels {

constexpr Index pointers_in_arguments = 384;

struct ArrayPointers {
  std::byte* const* table;
  unsigned in_table;
  std::array<std::byte*, pointers_in_arguments> others;

  __device__ std::byte* operator[](unsigned array) const {
    return array < in_table ? table[array] : others[array - in_table];
  }
};

struct TablePart {
  std::byte** first;
  unsigned count;
  std::array<std::byte*, pointers_in_arguments> pointers;
};

static __global__ void write_pointers(const __grid_constant__ TablePart part) {
  if (threadIdx.x < part.count) part.first[threadIdx.x] = part.pointers[threadIdx.x];
}

class PointerTables {
 public:
  /// For the first `arrays` arrays of each call.
  explicit PointerTables(Index arrays)
      : arrays_(arrays), in_table_(std::max<Index>(arrays - pointers_in_arguments, 0)) {
    if (in_table_ == 0) return;
    for (Table& table : tables_) table.memory = allocate_uninitialized(in_table_ * Index{sizeof(std::byte*)});
  }

  /// The result is for a kernel that is launched next in `stream`.
  void fill(std::span<std::byte* const> arrays, cudaStream_t stream, ArrayPointers& result) {
    std::ranges::copy(arrays.subspan(in_table_, arrays_ - in_table_), result.others.begin());
    result.in_table = static_cast<unsigned>(in_table_);
    if (in_table_ > 0) result.table = table_of(arrays.first(in_table_), stream);
  }

 private:
  struct Table {
    Buffer memory;
    std::vector<std::byte*> contents;

    [[nodiscard]] std::byte** entries() const { return reinterpret_cast<std::byte**>(memory.get()); }
  };

  std::byte* const* table_of(std::span<std::byte* const> pointers, cudaStream_t stream) {
    // A graph is replayed unseen, so it has a table of its own, and writes that anew each time.
    if (is_capturing({stream})) return write(tables_.back(), pointers, stream);
    const std::span kept(tables_.begin(), tables_.end() - 1);
    const auto found =
        std::ranges::find_if(kept, [&](const Table& table) { return std::ranges::equal(table.contents, pointers); });
    if (found != kept.end()) return found->entries();
    std::ranges::rotate(kept, kept.end() - 1);  // The oldest makes room.
    return write(kept.front(), pointers, stream);
  }

  static std::byte* const* write(Table& table, std::span<std::byte* const> pointers, cudaStream_t stream) {
    table.contents.assign(pointers.begin(), pointers.end());
    for (Index first = 0; first < std::ssize(pointers); first += pointers_in_arguments) {
      const Index count = std::min(pointers_in_arguments, std::ssize(pointers) - first);
      TablePart part{table.entries() + first, static_cast<unsigned>(count), {}};
      std::ranges::copy(pointers.subspan(first, count), part.pointers.begin());
      launch(write_pointers, 1, dim3(pointers_in_arguments), stream, part);
    }
    return table.entries();
  }

  Index arrays_;
  Index in_table_;
  std::array<Table, 4> tables_;  ///< Three for a solver that rotates its time levels, and one for graphs.
};

}  // namespace halox::kernels
