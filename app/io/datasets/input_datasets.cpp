#include "app/io/datasets/input_datasets.hpp"

#include <fmt/format.h>

#include "app/common/words.hpp"

namespace halox::app {
namespace {

/// Turns a fault of the dataset into bad input at the entry that names it.
void on_behalf_of(const InputDataset& entry, const std::function<void()>& work) {
  try {
    work();
  } catch (const DatasetFault& fault) {
    entry.place.refuse(fmt::format("{} in {} {}", in_quotes(entry.name), entry.file.string(), fault.what()));
  }
}

}  // namespace

InputDatasets::InputDatasets(const Settings& settings) {
  std::map<std::tuple<std::filesystem::path, std::string, std::vector<std::string>, bool>, std::size_t> numbers;
  for (const std::shared_ptr<InputDataset>& entry : settings.datasets) {
    const auto [found, is_new] =
        numbers.try_emplace({entry->file.lexically_normal(), ("/" / std::filesystem::path(entry->name)).string(),
                             entry->axes, entry->is_a_series},
                            datasets_.size());
    if (is_new) datasets_.emplace_back();
    datasets_[found->second].entries.push_back(entry);
  }
}

InputDatasets::InputDatasets(const Settings& settings, const Mesh& mesh) : InputDatasets(settings) {
  open_all(mesh, mesh.grid.box(), /*keeps=*/false);
}

InputDatasets::InputDatasets(const Job& job, const Settings& settings, const Domain& domain) : InputDatasets(settings) {
  if (datasets_.empty()) return;
  job.together([&] { open_all(domain.mesh, domain.decomposition.block(job.rank()), /*keeps=*/true); });
  for (const Opened& dataset : datasets_) {
    if (!dataset.values) continue;
    const std::uint64_t checksum = job.total(dataset.entries.front()->checksum);
    for (const std::shared_ptr<InputDataset>& entry : dataset.entries) entry->checksum = checksum;
  }
}

auto InputDatasets::state_of(const std::filesystem::path& file) -> FileState {
  std::error_code shows_in_the_state;
  return {file_size(file, shows_in_the_state), last_write_time(file, shows_in_the_state)};
}

void InputDatasets::open_all(const Mesh& mesh, const Box& block, bool keeps) {
  InputErrors errors;
  for (Opened& dataset : datasets_) {
    errors.attempt([&] { on_behalf_of(*dataset.entries.front(), [&] { open(dataset, mesh, block, keeps); }); });
  }
  errors.raise();
}

void InputDatasets::open(Opened& dataset, const Mesh& mesh, const Box& block, bool keeps) {
  InputDataset& first = *dataset.entries.front();
  std::error_code ignored;
  if (!is_regular_file(first.file, ignored)) {
    first.place.refuse("there is no file " + first.file.string() + "; name it relative to the run file");
  }
  if (first.is_a_series && !first.axes.empty()) first.place.refuse("a source's dataset runs along time; remove axes");
  dataset.state = state_of(first.file);
  const auto values = std::make_shared<DatasetValues>(first, mesh);
  const Box cells = first.is_a_series ? values->mesh().grid.box() : block;
  const std::uint64_t checksum = values->scan(cells, keeps || first.is_a_series);

  std::shared_ptr<std::vector<double>> series;
  if (first.is_a_series) {
    series = std::make_shared<std::vector<double>>(cells.volume());
    values->read({series->data(), ArrayShape::dense(cells)});
  } else {
    dataset.values = values;
    first.bytes_per_cell = values->bytes_per_cell();
  }
  for (const std::shared_ptr<InputDataset>& entry : dataset.entries) {
    entry->checksum = checksum;
    entry->series = series;
    entry->is_split = keeps;
    if (series) {
      entry->intervals = intervals_of(values->description());
    } else {
      entry->read = [values, &named = *entry](const View<double>& wanted) {
        on_behalf_of(named, [&] { values->read(wanted); });
      };
    }
  }
}

void InputDatasets::hold(const Job& job, const Box& cells) {
  if (datasets_.empty()) return;
  job.together([&] {
    for (const Opened& dataset : datasets_) {
      if (dataset.values) on_behalf_of(*dataset.entries.front(), [&] { dataset.values->hold(cells); });
    }
  });
  job.together([&] {  // Only now has every rank done its reading.
    for (const Opened& dataset : datasets_) {
      const InputDataset& entry = *dataset.entries.front();
      if (state_of(entry.file) == dataset.state) continue;
      entry.place.refuse(entry.file.string() + " changed while it was being read; run again once it is written");
    }
  });
}

}  // namespace halox::app
