// Packing and unpacking on the CPU.
#include "kernels/runtime/cpu/copy_list.hpp"

#include <algorithm>
#include <tuple>

#include "kernels/runtime/cpu/parallel.hpp"
#include "kernels/runtime/cpu/row_copies.hpp"
#include "kernels/runtime/cpu/store_choice.hpp"
#include "kernels/runtime/stopwatch.hpp"

namespace halox::kernels {
namespace {

constexpr Index long_row_bytes = 2 * cache_line_bytes;
constexpr Index least_traffic_to_share = Index{32} << 10U;

auto shape_of(const BoxCopy& copy) {
  return std::tuple(copy.row_bytes, copy.rows, copy.planes, copy.from.row_pitch, copy.to.row_pitch);
}

bool can_be_paired(const BoxCopy& copy) {
  return copy.row_bytes < long_row_bytes && !copy.has_row_list() && copy.negates == Field::Number::none;
}

class CpuCopyList final : public CopyList {
 public:
  CpuCopyList(std::vector<BoxCopy> copies, int threads, std::optional<Index> outbox)
      : copies_(std::move(copies)), row_lists_(take_over_row_lists(copies_)) {
    // One block after another, so that each comes into the cache once.
    std::ranges::stable_sort(copies_, {}, [&](const BoxCopy& copy) {
      return std::pair(copy.to.array == outbox ? copy.from.array : copy.to.array, shape_of(copy));
    });
    Index all_traffic = 0;
    for (std::size_t n = 0; n < copies_.size();) {
      const BoxCopy& copy = copies_[n];
      const bool paired = n + 1 < copies_.size() && can_be_paired(copy) && can_be_paired(copies_[n + 1]) &&
                          shape_of(copy) == shape_of(copies_[n + 1]);
      const bool may_stream = copy.row_bytes >= long_row_bytes && copy.to.array == outbox;
      const Index traffic = round_up(copy.row_bytes, cache_line_bytes) * copy.rows * copy.planes;
      passes_.push_back({&copy, loop_for(copy, paired), may_stream ? streaming_loop_for(copy) : nullptr,
                         share_of(copy, 1, 0, 1), traffic >= least_traffic_to_share});
      if (passes_.back().stream != nullptr) stores_.emplace();
      all_traffic += traffic;
      n += paired ? 2 : 1;
    }
    threads_ = threads_for(all_traffic, threads);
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
    Box whole;        ///< Its rows and planes. Working them out anew would take as long as a small copy does.
    bool is_shared;   ///< Among the threads. Small passes are dealt out whole.
  };

  void run_passes(std::span<std::byte* const> arrays, bool streaming) const {
    const auto run = [&](const Pass& pass, const Box& part) {
      (streaming && pass.stream != nullptr ? pass.stream : pass.copy)(pass.first, arrays.data(), part);
    };
    if (threads_ == 1) {
      for (const Pass& pass : passes_) run(pass, pass.whole);
      if (streaming) fence_streamed_rows();
      return;
    }
    parallel_ranges(threads_, threads_, [&](Index begin, Index end, int /*thread*/) {
      const Index first_own = even_cut(std::ssize(passes_), threads_, begin);
      const Index end_of_own = even_cut(std::ssize(passes_), threads_, end);
      for (Index n = 0; n < std::ssize(passes_); ++n) {
        const Pass& pass = passes_[n];
        if (pass.is_shared) run(pass, share_of(*pass.first, threads_, begin, end));
        if (!pass.is_shared && n >= first_own && n < end_of_own) run(pass, pass.whole);
      }
      if (streaming) fence_streamed_rows();
    });
  }

  std::vector<BoxCopy> copies_;
  std::vector<std::vector<RowNumber>> row_lists_;
  std::vector<Pass> passes_;
  int threads_ = 1;
  std::optional<StoreChoice> stores_;  ///< If any pass can stream.
};

}  // namespace

std::unique_ptr<CopyList> make_cpu_copy_list(std::vector<BoxCopy> copies, int threads, std::optional<Index> outbox) {
  return std::make_unique<CpuCopyList>(std::move(copies), threads, outbox);
}

}  // namespace halox::kernels
