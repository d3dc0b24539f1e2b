// Packing and unpacking on the CPU.
#include "kernels/runtime/cpu/copy_list.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include "kernels/runtime/cpu/parallel.hpp"
#include "kernels/runtime/cpu/store_choice.hpp"
#include "kernels/runtime/stopwatch.hpp"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace halox::kernels {
namespace {

/// Copies the same rows of `Count` boxes of one shape in a single pass. The two x faces of a block are such a
/// pair: the end of one row and the start of the next share a cache line, which is then fetched once.
/// `Bytes` is the row's length where that is known, which turns the call of memcpy into a move or two.
template <Index Bytes, int Count>
void copy_rows(const BoxCopy* copies, std::byte* const* arrays, const Box& part) {
  const Index bytes = Bytes > 0 ? Bytes : copies[0].row_bytes;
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
      for (int n = 0; n < Count; ++n) std::memcpy(to[n] + row * to_pitch, from[n] + row * from_pitch, bytes);
    }
  }
}

using CopyRows = void (*)(const BoxCopy*, std::byte* const*, const Box&);

template <int Count>
CopyRows copy_rows_for(Index row_bytes) {
  CopyRows chosen = copy_rows<0, Count>;
  unroll<5>([&](auto power) {  // Beyond a cache line, the library's memcpy has wider moves.
    constexpr Index bytes = Index{4} << decltype(power)::value;
    if (row_bytes == bytes) chosen = copy_rows<bytes, Count>;
  });
  return chosen;
}

constexpr Index long_row_bytes = 2 * cache_line_bytes;

/// What copies the box past the cache, or null if nothing can.
CopyRows stream_rows_for([[maybe_unused]] const BoxCopy& box) {
#ifdef __x86_64__
  constexpr Index word = sizeof(__m128i);
  if ((box.row_bytes | box.to.offset | box.to.row_pitch | box.to.plane_pitch) % word != 0) return nullptr;
  return [](const BoxCopy* copy, std::byte* const* arrays, const Box& part) {
    // The memory of an MPI window may be aligned to 8 bytes only.
    if (std::bit_cast<Index>(arrays[copy->to.array]) % word != 0) return copy_rows<0, 1>(copy, arrays, part);
    const Index bytes = copy->row_bytes;
    for_each_cell(part, [&](const Index3& row) {
      const auto start = [&](const CopyEnd& end) {
        return arrays[end.array] + end.offset + row[1] * end.row_pitch + row[2] * end.plane_pitch;
      };
      const std::byte* const from = start(copy->from);
      std::byte* const to = start(copy->to);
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

void fence_streamed_rows() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

auto shape_of(const BoxCopy& copy) {
  return std::tuple(copy.row_bytes, copy.rows, copy.planes, copy.from.array, copy.to.array, copy.from.row_pitch,
                    copy.to.row_pitch);
}

/// A box one row high is copied with its planes as rows, which keeps the work in the inner loop.
BoxCopy flattened(BoxCopy copy) {
  if (copy.rows == 1) {
    std::swap(copy.rows, copy.planes);
    copy.from.row_pitch = copy.from.plane_pitch;
    copy.to.row_pitch = copy.to.plane_pitch;
  }
  return copy;
}

class CpuCopyList final : public CopyList {
 public:
  CpuCopyList(std::vector<BoxCopy> copies, int threads, std::optional<Index> outbox) : copies_(std::move(copies)) {
    std::ranges::transform(copies_, copies_.begin(), flattened);
    std::ranges::stable_sort(copies_, {}, shape_of);
    Index traffic = 0;
    for (std::size_t n = 0; n < copies_.size();) {
      const BoxCopy& copy = copies_[n];
      const bool is_long = copy.row_bytes >= long_row_bytes;
      const bool paired = !is_long && n + 1 < copies_.size() && shape_of(copy) == shape_of(copies_[n + 1]);
      passes_.push_back({&copy, paired ? copy_rows_for<2>(copy.row_bytes) : copy_rows_for<1>(copy.row_bytes),
                         is_long && copy.to.array == outbox ? stream_rows_for(copy) : nullptr});
      if (passes_.back().stream != nullptr) stores_.emplace();
      traffic += round_up(copy.row_bytes, cache_line_bytes) * copy.rows * copy.planes;
      n += paired ? 2 : 1;
    }
    threads_ = threads_for(traffic, threads);
  }

  void run(std::span<std::byte* const> arrays) override {
    if (!stores_) return run_passes(arrays, false);
    std::optional<Stopwatch> watch;
    if (stores_->is_timed()) watch.emplace();
    run_passes(arrays, stores_->streams());
    stores_->record(watch ? watch->seconds() : 0);
  }

 private:
  struct Pass {
    const BoxCopy* first;
    CopyRows copy;
    CopyRows stream;  ///< May be null.
  };

  void run_passes(std::span<std::byte* const> arrays, bool streaming) const {
    parallel_ranges(threads_, threads_, [&](Index begin, Index end, int /*thread*/) {
      for (const Pass& pass : passes_) {
        Box part{{}, {1, pass.first->rows, pass.first->planes}};
        if (threads_ > 1) {
          const int axis = pass.first->planes >= pass.first->rows ? 2 : 1;
          const Index count = part.hi[axis];
          part = part.with_range(axis, even_cut(count, threads_, begin), even_cut(count, threads_, end));
        }
        (streaming && pass.stream != nullptr ? pass.stream : pass.copy)(pass.first, arrays.data(), part);
      }
      if (streaming) fence_streamed_rows();
    });
  }

  std::vector<BoxCopy> copies_;
  std::vector<Pass> passes_;
  int threads_ = 1;
  std::optional<StoreChoice> stores_;  ///< If any pass can stream.
};

}  // namespace

std::unique_ptr<CopyList> make_cpu_copy_list(std::vector<BoxCopy> copies, int threads, std::optional<Index> outbox) {
  return std::make_unique<CpuCopyList>(std::move(copies), threads, outbox);
}

}  // namespace halox::kernels
