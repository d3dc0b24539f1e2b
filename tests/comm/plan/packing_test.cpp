#include "comm/plan/packing.hpp"

#include <gtest/gtest.h>

#include "tests/support/ghosts.hpp"

namespace halox::detail {
namespace {

/// For each byte of the outbox, the byte of a field that is packed there: the field and the offset.
using Sources = std::vector<std::pair<Index, Index>>;

void note_sources(const std::vector<kernels::BoxCopy>& copies, Index outbox, Sources& sources) {
  for (const kernels::BoxCopy& copy : copies) {
    if (copy.to.array != outbox) continue;
    for_each_cell({{}, {copy.row_bytes, copy.rows, copy.planes}}, [&](const Index3& at) {
      const auto place = [&](const kernels::CopyEnd& end) {
        return end.offset + at[0] + at[1] * end.row_pitch + at[2] * end.plane_pitch;
      };
      sources.at(place(copy.to)) = {copy.from.array, place(copy.from)};
    });
  }
}

TEST(Packing, APartitionIsWholeOnceItsListHasRun) {
  constexpr int partitions = 4;
  for (int seed = 0; seed < 60; ++seed) {
    tests::Random random(seed);
    const auto [decomposition, halo] = tests::random_scenario(random, 8);
    const Plan plan = make_plan(decomposition, halo, 0);
    const ArrayShape shape = ArrayShape::dense(halo.around(decomposition.block(0)));
    const auto shared = std::make_shared<const FieldPlan>(FieldPlan{{{.plan = plan}}});
    std::vector<PlannedField> fields;
    for (const Field& array : std::vector<Field>{View<float>{nullptr, shape}, View<std::uint8_t>{nullptr, shape}}) {
      fields.push_back({shared, std::ssize(fields), {layout_on_grid(array, shape.box, {}, "")}, array.element_bytes});
    }
    const Packing packing = packing_of(fields);
    const MessageLayout messages = message_layout(packing);
    EXPECT_EQ(messages.send_bytes, message_layout(plan, std::array<Index, 2>{4, 1}).send_bytes);
    const std::vector<kernels::BoxCopy> copies = pack_copies(packing, messages.links);
    Sources whole(messages.send_bytes, {-1, -1});
    Sources so_far = whole;
    note_sources(copies, packing.buffer, whole);

    const auto lists = by_partition(copies, packing.buffer, messages.links, partitions);
    for (int partition = 0; partition < partitions; ++partition) {
      note_sources(lists.at(partition), packing.buffer, so_far);
      for (const Link& link : messages.links) {
        const auto [first, bytes] = link.send.partition(partition, partitions);
        EXPECT_TRUE(std::ranges::equal(std::span(so_far).subspan(first, bytes), std::span(whole).subspan(first, bytes)))
            << "seed " << seed << ", partition " << partition;
      }
    }
  }
}

}  // namespace
}  // namespace halox::detail
