// The CPU's loops over the rows of a copy. Each handles the rows and planes of `part`, whose x is not used.
#pragma once

#include <bit>
#include <cstring>

#include "kernels/runtime/copies.hpp"
#include "kernels/runtime/portable.hpp"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace halox::kernels {

using CopyRows = void (*)(const BoxCopy*, std::byte* const* arrays, const Box& part);

constexpr Index any_length = 0;
constexpr Index short_length = -1;  // Above 16 bytes, and so short that a call of memcpy would take longer.
constexpr Index longest_short_row = 256;

/// `Bytes` is the row's length where that is known, which turns the call of memcpy into a move or two.
template <Index Bytes>
void copy_row(std::byte* to, const std::byte* from, Index bytes) {
  if constexpr (Bytes == short_length) {
    constexpr Index word = 16;
    for (Index n = 0; n < bytes - word; n += word) {
      std::memcpy(to + n, from + n, word);
      asm("" ::: "memory");  // Or the compiler would turn this loop back into a call.
    }
    std::memcpy(to + bytes - word, from + bytes - word, word);
  } else {
    std::memcpy(to, from, Bytes > 0 ? Bytes : bytes);
  }
}

/// Copies the same rows of `Count` boxes of one shape in a single pass. The two x faces of a block are such a
/// pair: the end of one row and the start of the next share a cache line, which is then fetched once.
template <Index Bytes, int Count>
void copy_rows(const BoxCopy* copies, std::byte* const* arrays, const Box& part) {
  const Index bytes = copies[0].row_bytes;
  const Index from_pitch = copies[0].from.row_pitch;
  const Index to_pitch = copies[0].to.row_pitch;
  const Index rows = part.extent(1);
  const auto start = [&](const CopyEnd& end, Index plane) {
    return arrays[end.array] + end.offset + plane * end.plane_pitch + part.lo[1] * end.row_pitch;
  };
  for (Index plane = part.lo[2]; plane < part.hi[2]; ++plane) {
    std::array<const std::byte*, Count> from;
    std::array<std::byte*, Count> to;
    for (int n = 0; n < Count; ++n) {
      from[n] = start(copies[n].from, plane);
      to[n] = start(copies[n].to, plane);
    }
    for (Index row = 0; row < rows; ++row) {
      for (int n = 0; n < Count; ++n) copy_row<Bytes>(to[n] + row * to_pitch, from[n] + row * from_pitch, bytes);
    }
  }
}

/// Gathers or scatters. The hardware cannot foresee the addresses of a list, so rows that lie ahead are prefetched.
template <Index Bytes, bool Gathers, bool Scatters>
void copy_listed_rows(const BoxCopy* given, std::byte* const* arrays, const Box& part) {
  constexpr Index lead = 24;
  const BoxCopy copy = *given;  // A local copy can stay in registers.
  const Index end = part.hi[1];
  for (Index plane = part.lo[2]; plane < part.hi[2]; ++plane) {
    const std::byte* const from = arrays[copy.from.array] + copy.from.offset + plane * copy.from.plane_pitch;
    std::byte* const to = arrays[copy.to.array] + copy.to.offset + plane * copy.to.plane_pitch;
    const auto source = [&](Index row) {
      return from + (Gathers ? copy.from.row_list[row] : row) * copy.from.row_pitch;
    };
    const auto target = [&](Index row) { return to + (Scatters ? copy.to.row_list[row] : row) * copy.to.row_pitch; };
    for (Index row = part.lo[1]; row < end; ++row) {
      if (Gathers && Bytes <= 0 && row + lead < end) {
        __builtin_prefetch(source(row + lead));
        __builtin_prefetch(source(row + lead) + copy.row_bytes - 1);
      }
      copy_row<Bytes>(target(row), source(row), copy.row_bytes);
    }
  }
}

/// Calls change(the target's number, the source's) for all of a copy's numbers. They go by memcpy, since the caller's
/// type may only be of the same size as Number.
template <class Number, class Change>
void for_each_number(const BoxCopy& copy, std::byte* const* arrays, const Box& part, Change change) {
  const Index bytes = copy.row_bytes;
  for_each_cell(part, [&](const Index3& row) {
    const std::byte* __restrict const from = arrays[copy.from.array] + copy.from.start_of(row[1], row[2]);
    std::byte* __restrict const to = arrays[copy.to.array] + copy.to.start_of(row[1], row[2]);
    for (Index n = 0; n < bytes; n += sizeof(Number)) {
      Number target;
      Number source;
      std::memcpy(&target, to + n, sizeof target);
      std::memcpy(&source, from + n, sizeof source);
      change(target, source);
      std::memcpy(to + n, &target, sizeof target);
    }
  });
}

template <class Number>
void copy_negated_rows(const BoxCopy* copy, std::byte* const* arrays, const Box& part) {
  using Word = BitsOf<Number>;
  for_each_number<Word>(*copy, arrays, part, [](Word& to, Word from) { to = negated<Number>(from); });
}

template <Index Bytes>
CopyRows loop_for_length(const BoxCopy& copy, bool paired) {
  if (copy.to.row_list != nullptr) {
    return copy.from.row_list != nullptr ? copy_listed_rows<Bytes, true, true> : copy_listed_rows<Bytes, false, true>;
  }
  if (copy.from.row_list != nullptr) return copy_listed_rows<Bytes, true, false>;
  return paired ? copy_rows<Bytes, 2> : copy_rows<Bytes, 1>;
}

/// A paired loop also takes the copy behind `copy`. Only plain boxes can be paired.
inline CopyRows loop_for(const BoxCopy& copy, bool paired) {
  if (copy.negates != Field::Number::none) {
    return with_type_of(copy.negates, []<class Number>(Number) -> CopyRows { return copy_negated_rows<Number>; });
  }
  const bool is_short = copy.row_bytes > 16 && copy.row_bytes <= longest_short_row;
  CopyRows chosen = is_short ? loop_for_length<short_length>(copy, paired) : loop_for_length<any_length>(copy, paired);
  unroll<5>([&](auto power) {
    constexpr Index bytes = Index{4} << decltype(power)::value;
    if (copy.row_bytes == bytes) chosen = loop_for_length<bytes>(copy, paired);
  });
  return chosen;
}

/// What copies the rows past the cache, or null if nothing can.
inline CopyRows streaming_loop_for([[maybe_unused]] const BoxCopy& box) {
#ifdef __x86_64__
  constexpr Index word = sizeof(__m128i);
  if ((box.row_bytes | box.to.offset | box.to.row_pitch | box.to.plane_pitch) % word != 0) return nullptr;
  if (box.negates != Field::Number::none) return nullptr;
  return [](const BoxCopy* copy, std::byte* const* arrays, const Box& part) {
    // The memory of an MPI window may be aligned to 8 bytes only.
    if (std::bit_cast<Index>(arrays[copy->to.array]) % word != 0) return loop_for(*copy, false)(copy, arrays, part);
    const Index bytes = copy->row_bytes;
    for_each_cell(part, [&](const Index3& row) {
      const std::byte* const from = arrays[copy->from.array] + copy->from.start_of(row[1], row[2]);
      std::byte* const to = arrays[copy->to.array] + copy->to.start_of(row[1], row[2]);
      for (Index n = 0; n < bytes; n += word) {
        _mm_stream_si128(reinterpret_cast<__m128i*>(to + n),
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + n)));
      }
    });
  };
#else
  return nullptr;
#endif
}

inline void fence_streamed_rows() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

/// Makes the copies point into the result, which holds their lists of rows.
inline std::vector<std::vector<RowNumber>> take_over_row_lists(std::vector<BoxCopy>& copies) {
  std::vector<std::vector<RowNumber>> lists;
  for (BoxCopy& copy : copies) {
    for (const RowNumber** list : {&copy.from.row_list, &copy.to.row_list}) {
      if (*list != nullptr) *list = lists.emplace_back(*list, *list + copy.rows).data();
    }
  }
  return lists;
}

/// A thread's share of a copy, as the loops above take it: the parts from `begin` to `end`, of `parts`.
inline Box share_of(const BoxCopy& copy, Index parts, Index begin, Index end) {
  const Box whole{{}, {1, copy.rows, copy.planes}};
  if (parts == 1) return whole;
  const int axis = copy.planes >= copy.rows ? 2 : 1;
  return whole.with_range(axis, even_cut(whole.hi[axis], parts, begin), even_cut(whole.hi[axis], parts, end));
}

}  // namespace halox::kernels
