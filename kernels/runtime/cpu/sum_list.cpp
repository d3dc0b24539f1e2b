// Adding boxes on the CPU.
#include <cstring>

#include "kernels/runtime/cpu/copy_list.hpp"
#include "kernels/runtime/cpu/parallel.hpp"

namespace halox::kernels {
namespace {

/// By memcpy, since the caller's type may only be the same size as Number.
template <class Number>
void add_row(std::byte* __restrict to, const std::byte* __restrict from, Index bytes) {
  for (Index n = 0; n < bytes; n += sizeof(Number)) {
    Number sum;
    Number term;
    std::memcpy(&sum, to + n, sizeof sum);
    std::memcpy(&term, from + n, sizeof term);
    sum += term;
    std::memcpy(to + n, &sum, sizeof sum);
  }
}

template <class Number>
class CpuSumList final : public CopyList {
 public:
  CpuSumList(std::vector<BoxCopy> sums, int threads) : sums_(std::move(sums)), threads_(threads) {}

  void run(std::span<std::byte* const> arrays) override {
    for (const BoxCopy& sum : sums_) {
      parallel_ranges(threads_for(sum.bytes(), threads_), sum.planes, [&](Index begin, Index end, int /*thread*/) {
        for_each_cell({{0, 0, begin}, {1, sum.rows, end}}, [&](const Index3& row) {
          const auto start = [&](const CopyEnd& side) {
            return arrays[side.array] + side.offset + row[1] * side.row_pitch + row[2] * side.plane_pitch;
          };
          add_row<Number>(start(sum.to), start(sum.from), sum.row_bytes);
        });
      });
    }
  }

 private:
  std::vector<BoxCopy> sums_;
  int threads_;
};

}  // namespace

std::unique_ptr<CopyList> make_cpu_sum_list(std::vector<BoxCopy> sums, Field::Number number, int threads) {
  return with_type_of(number, [&](auto zero) -> std::unique_ptr<CopyList> {
    return std::make_unique<CpuSumList<decltype(zero)>>(std::move(sums), threads);
  });
}

}  // namespace halox::kernels
