// Adding boxes on the CPU.
#include "kernels/runtime/cpu/copy_list.hpp"
#include "kernels/runtime/cpu/parallel.hpp"
#include "kernels/runtime/cpu/row_copies.hpp"

namespace halox::kernels {
namespace {

template <class Number>
class CpuSumList final : public CopyList {
 public:
  CpuSumList(std::vector<BoxCopy> sums, int threads)
      : sums_(std::move(sums)), row_lists_(take_over_row_lists(sums_)), threads_(threads) {}

  void run(std::span<std::byte* const> arrays) override {
    for (const BoxCopy& sum : sums_) {
      const int threads = threads_for(sum.bytes(), threads_);
      parallel_ranges(threads, threads, [&](Index begin, Index end, int /*thread*/) {
        const Box part = share_of(sum, threads, begin, end);
        if (sum.negates == Field::Number::none) {
          for_each_number<Number>(sum, arrays.data(), part, [](Number& to, Number from) { to += from; });
        } else {
          for_each_number<Number>(sum, arrays.data(), part, [](Number& to, Number from) { to -= from; });
        }
      });
    }
  }

 private:
  std::vector<BoxCopy> sums_;
  std::vector<std::vector<RowNumber>> row_lists_;
  int threads_;
};

}  // namespace

std::unique_ptr<CopyList> make_cpu_sum_list(std::vector<BoxCopy> sums, Field::Number number, int threads) {
  return with_type_of(number, [&](auto zero) -> std::unique_ptr<CopyList> {
    return std::make_unique<CpuSumList<decltype(zero)>>(std::move(sums), threads);
  });
}

}  // namespace halox::kernels
