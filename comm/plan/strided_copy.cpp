#include "comm/plan/strided_copy.hpp"

namespace halox::detail {
namespace {

using kernels::BoxCopy;
using kernels::CopyEnd;

constexpr Index long_enough_row = 4096;  // Longer ones are no faster, and threads and partitions share out whole rows.
constexpr Index shortest_run_bytes = 512;

/// The two longest axes become the rows and the planes, and each index of the others gets a copy of its own.
void add_planes_of_rows(BoxCopy copy, std::span<CopyAxis> axes, std::vector<BoxCopy>& copies) {
  if (axes.size() > 2) {
    std::array<CopyAxis, 4> others;
    const auto shortest =
        std::ranges::min_element(axes, {}, [](const CopyAxis& axis) { return std::pair(axis.is_listed, axis.count); });
    std::copy(shortest + 1, axes.end(), std::copy(axes.begin(), shortest, others.begin()));
    for (Index n = 0; n < shortest->count; ++n) {
      add_planes_of_rows(copy, std::span(others).first(axes.size() - 1), copies);
      copy.from.offset += shortest->from_pitch;
      copy.to.offset += shortest->to_pitch;
    }
    return;
  }
  CopyAxis rows = axes.empty() ? CopyAxis{} : axes[0];
  CopyAxis planes = axes.size() < 2 ? CopyAxis{} : axes[1];
  if (planes.is_listed) std::swap(rows, planes);
  copies.push_back({{copy.from.array, copy.from.offset, rows.from_pitch, planes.from_pitch, copy.from.row_list},
                    {copy.to.array, copy.to.offset, rows.to_pitch, planes.to_pitch, copy.to.row_list},
                    copy.row_bytes,
                    rows.count,
                    planes.count,
                    copy.negates});
}

bool follows_the_row_before(const CopyEnd& side, Index row) {
  return side.row_list == nullptr || side.row_list[row] == side.row_list[row - 1] + 1;
}

/// For a copy whose listed rows are neighbours.
void add_run(BoxCopy run, std::vector<BoxCopy>& copies) {
  const std::array<CopyAxis, 4> axes{
      {{run.rows, run.from.row_pitch, run.to.row_pitch}, {run.planes, run.from.plane_pitch, run.to.plane_pitch}}};
  for (CopyEnd* side : {&run.from, &run.to}) *side = {side->array, side->start_of(0, 0)};
  add_strided_copy(run, axes, copies);
}

}  // namespace

void add_strided_copy(BoxCopy element, std::span<const CopyAxis, 4> axes, std::vector<BoxCopy>& copies) {
  std::array<CopyAxis, 4> left;
  std::size_t count = 0;
  for (const CopyAxis& axis : axes) {
    if (axis.count == 1 && !axis.is_listed) continue;
    const bool is_contiguous = axis.from_pitch == element.row_bytes && axis.to_pitch == element.row_bytes;
    if (is_contiguous && !axis.is_listed && element.row_bytes < long_enough_row) {
      element.row_bytes *= axis.count;
    } else {
      left[count++] = axis;
    }
  }
  add_planes_of_rows(element, std::span(left).first(count), copies);
}

void add_with_runs(const BoxCopy& copy, std::vector<BoxCopy>& copies) {
  if (!copy.has_row_list()) return copies.push_back(copy);
  Index done = 0;
  for (Index begin = 0, end = 1; end <= copy.rows; ++end) {
    if (end < copy.rows && follows_the_row_before(copy.from, end) && follows_the_row_before(copy.to, end)) continue;
    // Rows that are long by themselves gain little from being joined.
    if (end - begin >= 4 && (end - begin) * copy.row_bytes >= shortest_run_bytes) {
      if (done < begin) copies.push_back(copy.with_rows(done, begin));
      add_run(copy.with_rows(begin, end), copies);
      done = end;
    }
    begin = end;
  }
  if (done < copy.rows) copies.push_back(copy.with_rows(done, copy.rows));
}

}  // namespace halox::detail
