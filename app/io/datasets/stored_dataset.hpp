// A dataset of another program's HDF5 or NetCDF-4 file, and all that the file says about it.
#pragma once

#include <filesystem>
#include <memory>
#include <stdexcept>

#include "app/io/datasets/encoding.hpp"

namespace halox::app {

/// Its text completes a sentence that begins with the dataset's name.
struct DatasetFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Dimension {
  Index extent = 1;
  std::string name{};     ///< Empty if it has none.
  std::string cf_axis{};  ///< The `axis` attribute of its coordinates, such as X or T.
  double step = 0;        ///< From its first coordinate to its second; 0 if it has none.
  std::string units{};    ///< Of its coordinates.
};

struct DatasetDescription {
  std::vector<Dimension> dimensions{};  ///< Slowest first, as h5py shows them.
  Encoding encoding{};
  bool is_from_matlab = false;
  std::optional<double> trace_interval{};  ///< Between the rows of halox's own traces.
};

/// The file stays open, so that a compressed chunk is inflated once however it is read. All calls throw DatasetFault.
class StoredDataset {
 public:
  StoredDataset(const std::filesystem::path& file, const std::string& name);
  StoredDataset(const StoredDataset&) = delete;
  StoredDataset& operator=(const StoredDataset&) = delete;
  ~StoredDataset();

  [[nodiscard]] const DatasetDescription& description() const { return description_; }
  /// The numbers as they are stored. `first` and `count` have an entry for each dimension.
  void read(const std::vector<Index>& first, const std::vector<Index>& count, double* numbers) const;

 private:
  struct Handles;

  std::unique_ptr<Handles> handles_;
  DatasetDescription description_;
};

}  // namespace halox::app
