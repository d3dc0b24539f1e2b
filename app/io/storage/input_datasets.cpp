#include "app/io/storage/input_datasets.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/common/chunks.hpp"
#include "app/common/limits.hpp"
#include "app/common/words.hpp"
#include "app/io/storage/field_file.hpp"
#include "app/model/sampler.hpp"

namespace halox::app {
namespace {

using Reader = std::shared_ptr<const FieldFileReader>;

[[noreturn]] void refuse(const InputDataset& dataset, const std::string& fault) {
  dataset.place.refuse(fmt::format("{} in {} {}", in_quotes(dataset.name), dataset.file.string(), fault));
}

Reader open_file(const InputDataset& dataset) {
  std::error_code ignored;
  if (!is_regular_file(dataset.file, ignored)) {
    dataset.place.refuse("there is no file " + dataset.file.string() + "; name it relative to the run file");
  }
  try {
    return std::make_shared<const FieldFileReader>(dataset.file);
  } catch (const Failure&) {
    dataset.place.refuse(dataset.file.string() + " cannot be opened as HDF5; check that it is whole, and readable");
  }
}

/// Slowest axis first, as h5py shows it.
std::vector<Index> shape_of(const InputDataset& dataset, const FieldFileReader& file) {
  const std::optional<DatasetForm> form = file.form_of(dataset.name);
  if (!form) {
    refuse(dataset, fmt::format("is no dataset; give the whole path of one. The file's top level holds {}",
                                in_quotes(fmt::format("{}", fmt::join(file.datasets(), ", ")))));
  }
  if (!form->filters_are_known) {
    refuse(dataset, "is compressed by a filter that this HDF5 lacks; write it with gzip, or plain");
  }
  if (!form->holds_numbers) refuse(dataset, "does not hold real numbers or integers; convert it");
  return form->shape;
}

std::vector<Index> without_leading_ones(std::vector<Index> shape) {
  shape.erase(shape.begin(), std::ranges::find_if(shape, [](Index extent) { return extent != 1; }));
  return shape;
}

void check_shape(const InputDataset& dataset, const std::vector<Index>& shape, const Mesh& mesh) {
  const std::vector<Index> wanted(mesh.grid.cells.rend() - mesh.axes, mesh.grid.cells.rend());
  if (!shape.empty() && shape.size() <= 3 && without_leading_ones(shape) == without_leading_ones(wanted)) return;
  const bool is_transposed = std::ranges::equal(shape.rbegin(), shape.rend(), wanted.begin(), wanted.end());
  refuse(dataset,
         fmt::format("is shaped ({}), and the grid needs ({}), with x last; {}", fmt::join(shape, ", "),
                     fmt::join(wanted, ", "),
                     is_transposed ? "transpose it"
                                   : (shape.size() > 3 ? "give it at most three axes" : "change it or grid.cells")));
}

/// Of `box`, whose parts' checksums add up to the whole one's.
std::uint64_t check_values(const InputDataset& dataset, const FieldFileReader& file, const Box& box, const Mesh& mesh) {
  std::uint64_t checksum = 0;
  std::vector<double> values;
  for_each_chunk(box, [&](const Box& chunk) {
    values.resize(chunk.volume());
    try {
      file.read(dataset.name, {values.data(), ArrayShape::dense(chunk)});
    } catch (const Failure& failure) {
      dataset.place.refuse(failure.what());
    }
    auto value = values.begin();
    for_each_cell(chunk, [&](const Index3& cell) {
      if (!std::isfinite(*value)) {
        refuse(dataset, fmt::format("holds {} at {}; all its values must be finite",
                                    std::isnan(*value) ? "NaN" : fmt::format("{}", *value),
                                    dataset.is_a_series ? fmt::format("step {}", cell[0])
                                                        : "cell " + cell_text(cell, mesh.axes)));
      }
      checksum +=
          kernels::cell_hash(kernels::cell_number(cell, mesh.grid.cells), std::bit_cast<std::uint64_t>(*value++));
    });
  });
  return checksum;
}

/// Any cells: those of a periodic image are read from the grid, and those beyond a boundary copy the nearest.
void read_cells(const FieldFileReader& file, const std::string& name, const Mesh& mesh, const View<double>& wanted) {
  const Box& box = wanted.shape.box;
  if (mesh.grid.box().contains(box)) return file.read(name, wanted);
  std::array<std::vector<Index>, 3> cuts;  // Between them, a range lies in one image, or beyond one boundary.
  for (int axis = 0; axis < 3; ++axis) {
    const Index cells = mesh.grid.cells[axis];
    for (Index index = box.lo[axis]; index <= box.hi[axis]; ++index) {
      const bool is_an_edge = mesh.grid.periodic[axis] ? index % cells == 0 : index == 0 || index == cells;
      if (is_an_edge || index == box.lo[axis] || index == box.hi[axis]) cuts[axis].push_back(index);
    }
  }
  std::vector<double> values;
  for_each_cell({{}, {std::ssize(cuts[0]) - 1, std::ssize(cuts[1]) - 1, std::ssize(cuts[2]) - 1}},
                [&](const Index3& n) {
                  const Box part{{cuts[0][n[0]], cuts[1][n[1]], cuts[2][n[2]]},
                                 {cuts[0][n[0] + 1], cuts[1][n[1] + 1], cuts[2][n[2] + 1]}};
                  const Box stored = kernels::bounding(Box::around(mesh.nearest(part.lo)),
                                                       Box::around(mesh.nearest(part.shifted({-1, -1, -1}).hi)));
                  values.resize(stored.volume());
                  file.read(name, {values.data(), ArrayShape::dense(stored)});
                  const kernels::CellTable<double> table{values.data(), part.lo, Samples{stored, {}}.strides()};
                  for_each_cell(part, [&](const Index3& cell) { wanted[cell] = table[cell]; });
                });
}

void open_series(InputDataset& dataset, const FieldFileReader& file) {
  const std::vector<Index> shape = shape_of(dataset, file);
  const std::vector<Index> long_axes = without_leading_ones(shape);
  if (shape.empty() || shape.size() > 3 || long_axes.size() > 1 || shape.back() == 0 ||
      shape.back() > limits::trace_values) {
    refuse(dataset, fmt::format("is shaped ({}); give a source one axis, with a value for each step, up to 2^27",
                                fmt::join(shape, ", ")));
  }
  const Mesh steps{1, {{shape.back(), 1, 1}}};
  dataset.checksum = check_values(dataset, file, steps.grid.box(), steps);
  dataset.series.resize(shape.back());
  file.read(dataset.name, {dataset.series.data(), ArrayShape::dense(steps.grid.box())});
}

void open_all(const Settings& settings, const Mesh& mesh, const Box& block) {
  InputErrors errors;
  std::map<std::filesystem::path, Reader> files;
  for (const std::shared_ptr<InputDataset>& dataset : settings.datasets) {
    errors.attempt([&] {
      Reader& file = files[dataset->file];
      if (!file) file = open_file(*dataset);
      if (dataset->is_a_series) return open_series(*dataset, *file);
      check_shape(*dataset, shape_of(*dataset, *file), mesh);
      dataset->checksum = check_values(*dataset, *file, block, mesh);
      dataset->read = [file, name = dataset->name, mesh](const View<double>& cells) {
        read_cells(*file, name, mesh, cells);
      };
    });
  }
  errors.raise();
}

}  // namespace

void open_datasets(const Job& job, const Settings& settings, const Domain& domain) {
  if (settings.datasets.empty()) return;
  job.together([&] { open_all(settings, domain.mesh, domain.decomposition.block(job.rank())); });
  for (const std::shared_ptr<InputDataset>& dataset : settings.datasets) {
    if (!dataset->is_a_series) dataset->checksum = job.total(dataset->checksum);
  }
}

void open_datasets(const Settings& settings, const Mesh& mesh) { open_all(settings, mesh, mesh.grid.box()); }

}  // namespace halox::app
