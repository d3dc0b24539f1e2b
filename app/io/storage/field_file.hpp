// An HDF5 file of whole fields, each a dataset shaped (z, y, x). Snapshots and checkpoints are both such files.
// This and datasets/stored_dataset.hpp are the interfaces to HDF5; without_hdf5.cpp takes the place of hdf5/ in a build
// that lacks it.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>

#include "app/common/field_view.hpp"
#include "app/job/job.hpp"

namespace halox::app {

/// The attributes of the root.
struct Attributes {
  std::map<std::string, Index> integers{};
  std::map<std::string, double> numbers{};
  std::map<std::string, std::string> texts{};
};

using IoHints = std::map<std::string, std::string>;

struct Dataset {
  std::string name;
  CellVisitor cells;  ///< Fills a part of this rank's block for writing, or takes one that was read.
};

/// This rank's part in a collective transfer.
struct BlockAccess {
  Box block;
  bool single_precision;
  IoHints hints;
};

/// A dataset of two axes, whose values the leader alone has.
struct Table {
  std::string name;
  Index3 extents;
  std::span<const double> values;
};

struct FieldFileContents {
  Attributes attributes;
  Index3 cells;
  BlockAccess access;
  std::vector<Dataset> datasets;
  std::vector<Table> tables{};
};

// These two are collective. An error in HDF5 is thrown on the ranks that meet it, which ends the job.

/// MPI-IO does not report every failed write, so only reading the file back shows that it is whole.
void write_field_file(const Job& job, const std::filesystem::path& path, const FieldFileContents& contents);
void read_field_file(const Job& job, const std::filesystem::path& path, const BlockAccess& access,
                     const std::vector<Dataset>& datasets);

/// One rank's own view of a file. All calls throw bad input, naming the file, if it is damaged.
class FieldFileReader {
 public:
  explicit FieldFileReader(std::filesystem::path path);
  FieldFileReader(const FieldFileReader&) = delete;
  FieldFileReader& operator=(const FieldFileReader&) = delete;
  ~FieldFileReader();

  // Empty if the attribute is absent, or is of another kind, as another program's may be.
  [[nodiscard]] std::optional<double> number(const std::string& attribute) const;
  [[nodiscard]] std::optional<std::string> text(const std::string& attribute) const;

  [[nodiscard]] std::vector<std::string> datasets() const;
  [[nodiscard]] Index3 cells_of(const std::string& dataset) const;
  /// `host` has no padding.
  void read(const std::string& dataset, const View<double>& host) const;

 private:
  struct File;

  std::filesystem::path path_;
  std::unique_ptr<File> file_;
};

}  // namespace halox::app
