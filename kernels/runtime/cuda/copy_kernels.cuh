// The kernels that pack, unpack and add. Each thread block reads one Share, so it need not search for its work.
#pragma once

#include "kernels/runtime/cuda/array_pointers.cuh"
#include "kernels/runtime/divisor.hpp"

namespace halox::kernels {

constexpr unsigned copy_threads = 128;
constexpr unsigned loads_in_flight = 4;

struct ShareEnd {
  Index offset;
  const RowNumber* row_list;  ///< In device memory, or null.
  unsigned row_pitch;
  unsigned plane_pitch;
  unsigned array;
};

/// The bytes from `begin` to `end` of a copy, counted row after row. One with a list of rows or a negation has a single
/// plane, which spares its threads a division.
struct alignas(16) Share {
  ShareEnd from;
  ShareEnd to;
  Divisor row_bytes;
  Divisor rows;
  unsigned begin;
  unsigned end;
  unsigned word_bytes;  ///< The widest that the lengths and pitches allow.
  Field::Number negates;

  [[nodiscard]] __device__ bool has_row_list() const { return from.row_list != nullptr || to.row_list != nullptr; }
};

struct CopyArguments {
  const Share* shares;
  ArrayPointers arrays;
};

struct alignas(16) SixteenBytes {
  std::uint64_t low;
  std::uint64_t high;
};

/// Calls store(target, the source's value), neighbouring threads taking neighbouring words. A thread issues several
/// loads before its first store, since one at a time would leave the memory idle. Past the end it takes the last word
/// again, which does a copy no harm; a sum must leave those out.
template <class Word, bool HasRowLists, bool Adds = false, class Store>
__device__ void for_each_word(const Share& share, const std::byte* from, std::byte* to, Store store) {
  constexpr unsigned word_bytes = sizeof(Word);
  constexpr unsigned step = copy_threads * word_bytes;
#pragma unroll 1
  for (unsigned first = share.begin + threadIdx.x * word_bytes; first < share.end; first += loads_in_flight * step) {
    std::array<Word, loads_in_flight> values;
    std::array<Word*, loads_in_flight> targets;
#pragma unroll
    for (unsigned n = 0; n < loads_in_flight; ++n) {
      const Divisor::Division line = share.row_bytes.divide(min(first + n * step, share.end - word_bytes));
      [[maybe_unused]] const Divisor::Division plane = share.rows.divide(line.quotient);
      const auto address = [&](auto* start, const ShareEnd& side) {
        if constexpr (HasRowLists) {
          const unsigned row = side.row_list != nullptr ? side.row_list[line.quotient] : line.quotient;
          return start + std::uint64_t{row} * side.row_pitch + line.remainder;
        } else {
          return start + (plane.quotient * side.plane_pitch + plane.remainder * side.row_pitch + line.remainder);
        }
      };
      values[n] = *reinterpret_cast<const Word*>(address(from, share.from));
      targets[n] = reinterpret_cast<Word*>(address(to, share.to));
    }
#pragma unroll
    for (unsigned n = 0; n < loads_in_flight; ++n) {
      if (!Adds || first + n * step < share.end) store(*targets[n], values[n]);
    }
  }
}

template <bool HasRowLists>
__device__ void copy_widest_words(const Share& share, const std::byte* from, std::byte* to) {
  const auto assign = [](auto& target, const auto& value) { target = value; };
  const auto bits = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(from) |
                                          reinterpret_cast<std::uintptr_t>(to) | share.word_bytes);
  if (bits % 16 == 0) return for_each_word<SixteenBytes, HasRowLists>(share, from, to, assign);
  if (bits % 8 == 0) return for_each_word<std::uint64_t, HasRowLists>(share, from, to, assign);
  if (bits % 4 == 0) return for_each_word<std::uint32_t, HasRowLists>(share, from, to, assign);
  for_each_word<std::uint8_t, HasRowLists>(share, from, to, assign);
}

inline __device__ void copy_negated(const Share& share, const std::byte* from, std::byte* to) {
  with_type_of(share.negates, [&]<class Number>(Number) {
    using Word = BitsOf<Number>;
    for_each_word<Word, true>(share, from, to, [](Word& target, Word bits) { target = negated<Number>(bits); });
  });
}

static __global__ void __launch_bounds__(copy_threads) copy_boxes(const __grid_constant__ CopyArguments arguments) {
  const Share share = arguments.shares[blockIdx.x];
  const std::byte* const from = arguments.arrays[share.from.array] + share.from.offset;
  std::byte* const to = arguments.arrays[share.to.array] + share.to.offset;
  if (share.negates != Field::Number::none) return copy_negated(share, from, to);
  if (share.has_row_list()) return copy_widest_words<true>(share, from, to);
  copy_widest_words<false>(share, from, to);
}

template <class Number>
__global__ void __launch_bounds__(copy_threads) add_boxes(const __grid_constant__ CopyArguments arguments) {
  const Share share = arguments.shares[blockIdx.x];
  const bool subtracts = share.negates != Field::Number::none;
  const std::byte* const from = arguments.arrays[share.from.array] + share.from.offset;
  std::byte* const to = arguments.arrays[share.to.array] + share.to.offset;
  const auto add = [=](Number& sum, Number term) { sum = subtracts ? sum - term : sum + term; };
  if (share.has_row_list()) return for_each_word<Number, true, true>(share, from, to, add);
  for_each_word<Number, false, true>(share, from, to, add);
}

}  // namespace halox::kernels
