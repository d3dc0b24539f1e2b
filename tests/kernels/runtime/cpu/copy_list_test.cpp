#include "kernels/runtime/cpu/copy_list.hpp"

#include <gtest/gtest.h>

#include "kernels/runtime/cpu/store_choice.hpp"

namespace halox::kernels {
namespace {

int streaming_runs(StoreChoice& choice, double ordinary_seconds, double streaming_seconds) {
  int count = 0;
  for (int run = 0; run < 256; ++run) {
    count += choice.streams() ? 1 : 0;
    const double interruption = run % 3 == 0 ? 100 : 0;
    choice.record((choice.streams() ? streaming_seconds : ordinary_seconds) + interruption);
  }
  return count;
}

TEST(StoreChoice, StreamsOnlyWhileThatIsClearlyFaster) {
  StoreChoice choice;
  EXPECT_EQ(streaming_runs(choice, 1.5, 1), 3);
  EXPECT_EQ(streaming_runs(choice, 3, 1), 251);
  EXPECT_EQ(streaming_runs(choice, 1, 2), 5);
}

TEST(CpuCopyList, PacksTheSameBytesWithEitherKindOfStore) {
  for (const Index row_bytes : {8, 16, 48, 128, 136, 1040}) {
    for (const auto& [start, offset] : {std::pair<Index, Index>{0, 0}, {0, 8}, {0, 16}, {8, 0}}) {
      const Index rows = 50;
      const BoxCopy copy{{0, 3, 1100, 1100 * rows}, {1, offset, row_bytes, row_bytes * rows}, row_bytes, rows, 4};
      const auto list = make_cpu_copy_list({copy}, 2, 1);
      std::vector<std::byte> field(3 + copy.from.plane_pitch * copy.planes);
      for (std::size_t run = 0; run < 9; ++run) {
        for (std::size_t n = 0; n < field.size(); ++n) field[n] = static_cast<std::byte>(1 + (n + run) % 251);
        std::vector<std::byte> outbox(start + offset + copy.bytes() + 16);
        std::vector<std::byte> expected = outbox;
        for (Index row = 0; row < rows * copy.planes; ++row) {
          std::copy_n(&field[3 + row * copy.from.row_pitch], row_bytes, &expected[start + offset + row * row_bytes]);
        }
        list->run(std::array{field.data(), outbox.data() + start});
        ASSERT_TRUE(outbox == expected) << row_bytes << " bytes a row, from " << offset << ", run " << run;
      }
    }
  }
}

}  // namespace
}  // namespace halox::kernels
