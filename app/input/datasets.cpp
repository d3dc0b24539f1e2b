#include "app/input/datasets.hpp"

#include "app/common/build_options.hpp"
#include "app/common/limits.hpp"
#include "app/common/words.hpp"

namespace halox::app {

bool names_a_dataset(const Value& value) { return value["file"] || value["dataset"]; }

std::shared_ptr<InputDataset> DatasetList::read(const Value& map) {
  map.allow_keys({"file", "dataset", "axes"});
  const std::optional<std::filesystem::path> file = map.required("file", "model.h5").path();
  const std::optional<std::string> name = map.required("dataset", "/vp").text();
  if (!why_no_hdf5().empty()) map.complain(why_no_hdf5());
  if (!file || !name) return nullptr;
  const std::shared_ptr<InputDataset>& dataset = found.emplace_back(std::make_shared<InputDataset>());
  dataset->file = folder / *file;
  dataset->name = *name;
  for (const Value& axis : map["axes"].items(limits::dataset_axes)) {
    dataset->axes.push_back(lower_case(axis.text().value_or("")));
  }
  dataset->place = map.place();
  return dataset;
}

Formula DatasetList::cell_values(const Value& value, const Scope& scope) {
  if (!names_a_dataset(value)) {
    const auto ends_with = [&](const char* extension) { return value.ends_with(extension); };
    if (std::ranges::none_of(std::array{".h5", ".hdf5", ".nc", ".mat", ".npy"}, ends_with)) return value.formula(scope);
    value.complain("name a dataset in that file, as in {file: model.h5, dataset: /vp}");
    return {{}, value.place()};
  }
  const std::shared_ptr<InputDataset> dataset = read(value);
  if (!dataset) return {{}, value.place()};
  const Term term{.kind = Term::Kind::dataset, .data = dataset, .varies_along = (1U << scope.axes) - 1};
  return {{{term}, "a dataset"}, value.place()};
}

}  // namespace halox::app
