#include "app/io/datasets/dataset_values.hpp"

#include <fmt/format.h>

#include "app/common/chunks.hpp"
#include "app/common/words.hpp"
#include "app/model/sampler.hpp"

namespace halox::app {
namespace {

template <class To, class From>
void copy_cells(const Box& cells, const View<From>& from, const View<To>& to) {
  for_each_cell(cells.with_range(0, cells.lo[0], cells.lo[0] + 1), [&](const Index3& first) {
    std::transform(&from[first], &from[first] + cells.extent(0), &to[first],
                   [](From value) { return static_cast<To>(value); });
  });
}

template <class Values>
auto view_of(Values& values, const Box& cells) {
  return View<std::remove_pointer_t<decltype(values.data())>>{values.data(), ArrayShape::dense(cells)};
}

}  // namespace

DatasetValues::DatasetValues(const InputDataset& named, const Mesh& mesh)
    : file_(std::make_unique<StoredDataset>(named.file, named.name)),
      description_(file_->description()),
      is_a_series_(named.is_a_series),
      map_(is_a_series_ ? map_to_steps(description_) : map_to_grid(description_, named.axes, mesh)),
      mesh_(mesh) {
  if (is_a_series_) mesh_ = {1, {{map_.empty() ? 1 : description_.dimensions[map_[0].dimension].extent, 1, 1}}};
}

void DatasetValues::refuse(const Index3& cell, double number) const {
  const std::string place = is_a_series_ ? fmt::format("step {}", cell[0]) : "cell " + cell_text(cell, mesh_.axes);
  if (description_.encoding.is_missing(number)) {
    throw DatasetFault(fmt::format(
        "has no value at {}: the file marks {} as a fill value, or as out of its valid range; give it a value there",
        place, number));
  }
  const double value = description_.encoding.value_of(number);
  throw DatasetFault(fmt::format("holds {} at {}; all its values must be finite",
                                 std::isnan(value) ? "NaN" : fmt::format("{}", value), place));
}

void DatasetValues::read_from_file(const View<double>& values) const {
  const Box& box = values.shape.box;
  std::vector<Index> first(description_.dimensions.size(), 0);
  std::vector<Index> count(first.size(), 1);
  std::vector<double> numbers(box.volume());
  kernels::CellTable<double> stored{numbers.data(), box.lo};
  Index stride = 1;
  for (const auto& [dimension, axis, is_reversed] : std::vector(map_.rbegin(), map_.rend())) {
    first[dimension] = is_reversed ? mesh_.grid.cells[axis] - box.hi[axis] : box.lo[axis];
    count[dimension] = box.extent(axis);
    stored.stride[axis] = is_reversed ? -stride : stride;
    if (is_reversed) stored.first[axis] = box.hi[axis] - 1;
    stride *= box.extent(axis);
  }
  file_->read(first, count, numbers.data());

  const Encoding& encoding = description_.encoding;
  for_each_cell(box, [&](const Index3& cell) {
    const double number = stored[cell];
    values[cell] = encoding.value_of(number);
    if (encoding.is_missing(number) || !std::isfinite(values[cell])) refuse(cell, number);
  });
}

std::uint64_t DatasetValues::scan(const Box& cells, bool keeps) {
  if (cells.empty()) return 0;
  Piece piece{cells, std::vector<double>()};
  if (description_.encoding.is_single) piece.values = std::vector<float>();
  std::visit([&](auto& kept) { kept.resize(keeps ? cells.volume() : 0); }, piece.values);

  // In parts that are contiguous in the file.
  Index3 size{1, 1, 1};
  Index room = Index{1} << 19U;
  for (std::size_t n = map_.size(); n-- > 0;) room /= size[map_[n].axis] = std::min(cells.extent(map_[n].axis), room);

  std::uint64_t checksum = 0;
  std::vector<double> values;
  for_each_tile(cells, size, [&](const Box& part) {
    values.resize(part.volume());
    read_from_file(view_of(values, part));
    auto value = values.begin();
    for_each_cell(part, [&](const Index3& cell) {
      checksum +=
          kernels::cell_hash(kernels::cell_number(cell, mesh_.grid.cells), std::bit_cast<std::uint64_t>(*value++));
    });
    if (keeps) {
      std::visit([&](auto& kept) { copy_cells(part, view_of(values, part), view_of(kept, cells)); }, piece.values);
    }
  });
  if (keeps) pieces_.push_back(std::move(piece));
  return checksum;
}

void DatasetValues::hold(const Box& cells) {
  for_each_image(cells, [&](const Box& /*part*/, const Box& in_grid) {
    std::vector<Box> missing{in_grid};
    for (const Piece& piece : pieces_) {
      for (const Box& box : std::exchange(missing, {})) {
        std::ranges::copy(shell(box, box.intersect(piece.cells)), std::back_inserter(missing));
      }
    }
    for (const Box& box : missing) scan(box, /*keeps=*/true);
  });
  file_.reset();
}

void DatasetValues::read_in_grid(const View<double>& values) const {
  Index found = 0;
  for (const Piece& piece : pieces_) {
    const Box common = values.shape.box.intersect(piece.cells);
    if (common.empty()) continue;
    std::visit([&](const auto& kept) { copy_cells(common, view_of(kept, piece.cells), values); }, piece.values);
    found += common.volume();
  }
  if (found == values.shape.box.volume()) return;
  if (!file_) throw std::logic_error("a dataset was read beyond the cells that this rank holds");
  read_from_file(values);
}

void DatasetValues::for_each_image(const Box& box, const std::function<void(const Box&, const Box&)>& visit) const {
  std::array<std::vector<Index>, 3> cuts;
  for (int axis = 0; axis < 3; ++axis) {
    const Index cells = mesh_.grid.cells[axis];
    for (Index index = box.lo[axis]; index <= box.hi[axis]; ++index) {
      const bool is_an_edge = mesh_.grid.periodic[axis] ? index % cells == 0 : index == 0 || index == cells;
      if (is_an_edge || index == box.lo[axis] || index == box.hi[axis]) cuts[axis].push_back(index);
    }
  }
  const Box parts{{}, {std::ssize(cuts[0]) - 1, std::ssize(cuts[1]) - 1, std::ssize(cuts[2]) - 1}};
  for_each_cell(parts, [&](const Index3& n) {
    const Box part{{cuts[0][n[0]], cuts[1][n[1]], cuts[2][n[2]]},
                   {cuts[0][n[0] + 1], cuts[1][n[1] + 1], cuts[2][n[2] + 1]}};
    visit(part, kernels::bounding(Box::around(mesh_.nearest(part.lo)),
                                  Box::around(mesh_.nearest(part.shifted({-1, -1, -1}).hi))));
  });
}

void DatasetValues::read(const View<double>& wanted) const {
  if (mesh_.grid.box().contains(wanted.shape.box)) return read_in_grid(wanted);
  std::vector<double> values;
  for_each_image(wanted.shape.box, [&](const Box& part, const Box& in_grid) {
    values.resize(in_grid.volume());
    read_in_grid(view_of(values, in_grid));
    const kernels::CellTable<double> table{values.data(), part.lo, Samples{in_grid, {}}.strides()};
    for_each_cell(part, [&](const Index3& cell) { wanted[cell] = table[cell]; });
  });
}

}  // namespace halox::app
