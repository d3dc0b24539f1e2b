// The reverse exchange, which adds each ghost to the cell that owns it.
//
// It is the forward exchange with the source and the target of every copy swapped, so the methods see nothing new. But
// a message is not added as it is unpacked: links may take different pipelines, and the order of the additions must
// not depend on that. The messages are collected in a scratch array, and added from there.
#pragma once

#include <list>
#include <map>

#include "comm/plan/packing.hpp"

namespace halox::detail {

/// The additions of a reverse exchange, in passes. No two of one pass touch the same cell, so a GPU does them at once.
struct Additions {
  using Pass = std::map<Field::Number, std::vector<kernels::BoxCopy>>;

  std::vector<Pass> passes{};
  std::list<std::vector<kernels::RowNumber>> row_lists{};  ///< Of the sums whose entries fall into several passes.
  std::vector<kernels::BoxCopy> clearing{};  ///< Copies zeros from the end of the scratch array to the ghosts.
  Index scratch_bytes = 0;
};

struct Reversed {
  Packing packing;
  Additions additions;
};

Reversed reversed(const Packing& forward, bool clears_ghosts);

/// Owns the scratch array, and runs the additions.
class Accumulator {
 public:
  Accumulator(kernels::Device& device, const Additions& additions);

  [[nodiscard]] std::byte* scratch() const { return scratch_.get(); }

  /// Keeps later work in `stream` off the scratch array until the last additions are done with it.
  void precede(Stream stream) { queue_->precede(stream); }
  /// Adds, after the work in `stream` and before its later work.
  void add(std::span<std::byte* const> arrays, Stream stream);

 private:
  kernels::Buffer scratch_;
  std::unique_ptr<kernels::Queue> queue_;
  std::vector<std::unique_ptr<kernels::CopyList>> lists_;
};

}  // namespace halox::detail
