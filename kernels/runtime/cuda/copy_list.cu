// Packing, unpacking and adding on a GPU: one launch for all regions of all fields, since a launch costs more than a
// small region does.
#include "kernels/runtime/cuda/copy_kernels.cuh"

namespace halox::kernels {
namespace {

/// Halves a copy until a Share can hold it. The kernels count bytes and offsets in 32 bits, but for listed rows.
void add_in_small_parts(BoxCopy copy, std::vector<BoxCopy>& parts) {
  constexpr Index most = Index{1} << 30U;
  for (CopyEnd* side : {&copy.from, &copy.to}) {
    if (copy.rows == 1) *side = {side->array, side->start_of(0, 0), 0, side->plane_pitch};
  }
  const auto spans_too_much = [&](Index count, Index CopyEnd::* pitch) {
    return copy.bytes() > most || count * std::max(copy.from.*pitch, copy.to.*pitch) > most;
  };
  const bool takes_one_plane = copy.has_row_list() || copy.negates != Field::Number::none;
  if (copy.planes > 1 && (takes_one_plane || spans_too_much(copy.planes, &CopyEnd::plane_pitch))) {
    add_in_small_parts(copy.with_planes(0, copy.planes / 2), parts);
    add_in_small_parts(copy.with_planes(copy.planes / 2, copy.planes), parts);
  } else if (copy.rows > 1 && spans_too_much(copy.rows, &CopyEnd::row_pitch)) {
    add_in_small_parts(copy.with_rows(0, copy.rows / 2), parts);
    add_in_small_parts(copy.with_rows(copy.rows / 2, copy.rows), parts);
  } else if (copy.rows == 1 && copy.planes == 1) {
    for (Index first = 0; first < copy.row_bytes; first += most) {
      const auto end_of = [&](const CopyEnd& side) { return CopyEnd{side.array, side.offset + first}; };
      parts.push_back({end_of(copy.from), end_of(copy.to), std::min(most, copy.row_bytes - first), 1, 1, copy.negates});
    }
  } else if (copy.bytes() > 0) {
    parts.push_back(copy);
  }
}

Index word_bytes_of(const BoxCopy& copy) {
  if (copy.negates != Field::Number::none) return bytes_of(copy.negates);
  const Index bits =
      16 | copy.row_bytes | copy.from.row_pitch | copy.from.plane_pitch | copy.to.row_pitch | copy.to.plane_pitch;
  return bits & -bits;
}

/// More words repay the reading of a share better, but a small pack needs many blocks to keep the memory busy.
Index words_of_a_thread(const std::vector<BoxCopy>& copies) {
  constexpr Index many = 4 * loads_in_flight;
  constexpr Index blocks_that_fill_a_gpu = 1024;
  Index words = 0;
  for (const BoxCopy& copy : copies) words += copy.bytes() / word_bytes_of(copy);
  return words >= blocks_that_fill_a_gpu * copy_threads * many ? many : many / 2;
}

Index arrays_in(const std::vector<BoxCopy>& copies) {
  Index count = 0;
  for (const BoxCopy& copy : copies) count = std::max({count, copy.from.array + 1, copy.to.array + 1});
  return count;
}

class CudaCopyList final : public CopyList {
 public:
  using Kernel = void (*)(CopyArguments);

  CudaCopyList(Kernel kernel, const std::vector<BoxCopy>& whole_copies, cudaStream_t stream)
      : kernel_(kernel), stream_(stream), tables_(arrays_in(whole_copies)) {
    std::vector<BoxCopy> copies;
    for (const BoxCopy& copy : whole_copies) add_in_small_parts(copy, copies);
    upload_row_lists(copies);
    std::vector<Share> shares;
    const Index words_of_a_share = copy_threads * words_of_a_thread(copies);
    for (const BoxCopy& copy : copies) add_shares(copy, words_of_a_share, shares);
    blocks_ = std::ssize(shares);
    shares_ = to_device(shares, stream);
    arguments_.shares = reinterpret_cast<const Share*>(shares_.get());
  }

  void run(std::span<std::byte* const> arrays) override {
    if (blocks_ == 0) return;
    tables_.fill(arrays, stream_, arguments_.arrays);
    launch(kernel_, blocks_, dim3(copy_threads), stream_, arguments_);
  }

 private:
  /// Afterwards the copies point to device memory.
  void upload_row_lists(std::vector<BoxCopy>& copies) {
    std::vector<RowNumber> all;
    std::vector<std::pair<const RowNumber**, std::size_t>> places;
    for (BoxCopy& copy : copies) {
      for (const RowNumber** list : {&copy.from.row_list, &copy.to.row_list}) {
        if (*list == nullptr) continue;
        places.emplace_back(list, all.size());
        all.insert(all.end(), *list, *list + copy.rows);
      }
    }
    row_lists_ = to_device(all, stream_);
    for (const auto& [list, place] : places) *list = reinterpret_cast<const RowNumber*>(row_lists_.get()) + place;
  }

  static void add_shares(const BoxCopy& copy, Index words_of_a_share, std::vector<Share>& shares) {
    const auto narrow = [](Index value) { return static_cast<unsigned>(value); };
    const auto end_of = [&](const CopyEnd& side) {
      return ShareEnd{side.offset, side.row_list, narrow(side.row_pitch), narrow(side.plane_pitch), narrow(side.array)};
    };
    const Index word_bytes = word_bytes_of(copy);
    const Index share_bytes = words_of_a_share * word_bytes;
    for (Index begin = 0; begin < copy.bytes(); begin += share_bytes) {
      shares.push_back({end_of(copy.from), end_of(copy.to), Divisor(narrow(copy.row_bytes)), Divisor(narrow(copy.rows)),
                        narrow(begin), narrow(std::min(begin + share_bytes, copy.bytes())), narrow(word_bytes),
                        copy.negates});
    }
  }

  Kernel kernel_;
  cudaStream_t stream_;
  PointerTables tables_;
  Index blocks_ = 0;
  Buffer row_lists_;
  Buffer shares_;
  CopyArguments arguments_{};
};

}  // namespace

std::unique_ptr<CopyList> make_cuda_copy_list(const std::vector<BoxCopy>& copies, cudaStream_t stream) {
  return std::make_unique<CudaCopyList>(copy_boxes, copies, stream);
}

std::unique_ptr<CopyList> make_cuda_sum_list(const std::vector<BoxCopy>& sums, Field::Number number,
                                             cudaStream_t stream) {
  const auto kernel = with_type_of(number, [](auto zero) -> CudaCopyList::Kernel { return add_boxes<decltype(zero)>; });
  return std::make_unique<CudaCopyList>(kernel, sums, stream);
}

}  // namespace halox::kernels
