// The reverse exchange, as the mirror image of the forward one.
//
// Every copy is turned round, so the methods see an ordinary exchange. But what arrives is not added as it is
// unpacked: links may take different lanes, and the order of the sums must not depend on that. The messages are
// collected in a scratch array, and added from there.
#pragma once

#include <map>

#include "comm/packing.hpp"

namespace halox::detail {

/// Sums in waves. Within a wave no two touch one cell, so a GPU can do them all at once.
struct SumOrder {
  using Wave = std::map<Field::Number, std::vector<kernels::BoxCopy>>;

  std::vector<Wave> waves{};
  Index scratch_bytes = 0;
};

struct Reversed {
  Packing packing;
  SumOrder sums;
};

Reversed reversed(const Packing& forward, std::span<const Field> fields);

class Sums {
 public:
  Sums(kernels::Device& device, const SumOrder& order);

  [[nodiscard]] std::byte* scratch() const { return scratch_.get(); }

  /// Keeps later work in `stream` off the scratch array until the last sums are done with it.
  void precede(Stream stream) { queue_->precede(stream); }
  /// Adds, after the work in `stream` and before its later work.
  void add(std::span<std::byte* const> arrays, Stream stream);

 private:
  kernels::Buffer scratch_;
  std::unique_ptr<kernels::Queue> queue_;
  std::vector<std::unique_ptr<kernels::CopyList>> lists_;
};

}  // namespace halox::detail
