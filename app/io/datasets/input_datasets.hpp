// Opens the datasets that a run file names, and checks them.
#pragma once

#include "app/io/datasets/dataset_values.hpp"
#include "app/job/job.hpp"
#include "app/model/domain.hpp"

namespace halox::app {

/// Gives each entry its checksum, and the means to read it. Entries that name one dataset share it. All calls throw bad
/// input that names an entry's key.
class InputDatasets {
 public:
  /// Without MPI. The files stay open, and are read as their cells are asked for.
  InputDatasets(const Settings& settings, const Mesh& mesh);
  /// Collective. Each rank reads its own block.
  InputDatasets(const Job& job, const Settings& settings, const Domain& domain);

  /// Collective. This rank reads the rest of `cells`, which are all that it may ask for from then on. Fails if a file
  /// has changed since it was opened.
  void hold(const Job& job, const Box& cells);

 private:
  using FileState = std::pair<std::uintmax_t, std::filesystem::file_time_type>;

  struct Opened {
    std::vector<std::shared_ptr<InputDataset>> entries{};
    FileState state{};
    std::shared_ptr<DatasetValues> values{};  ///< Null for a series, which is read at once.
  };

  explicit InputDatasets(const Settings& settings);
  void open_all(const Mesh& mesh, const Box& block, bool keeps);
  static void open(Opened& dataset, const Mesh& mesh, const Box& block, bool keeps);
  static FileState state_of(const std::filesystem::path& file);

  std::vector<Opened> datasets_;
};

}  // namespace halox::app
