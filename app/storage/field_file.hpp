// An HDF5 file of whole fields, each a dataset shaped (z, y, x). Snapshots and checkpoints are both such files.
// This is the only interface to HDF5; without_hdf5.cpp takes its place in a build that lacks it.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>

#include "app/job/job.hpp"
#include "halox/view.hpp"

namespace halox::app {

/// Empty if this build has HDF5; else a message that names the CMake option.
std::string why_no_hdf5();

/// The attributes of the root.
struct Attributes {
  std::map<std::string, Index> integers{};
  std::map<std::string, double> numbers{};
  std::map<std::string, std::string> texts{};
};

struct Dataset {
  std::string name;
  /// Fills a part of this rank's block.
  std::function<void(const View<double>&)> cells;
};

struct FieldFileContents {
  Attributes attributes;
  Index3 cells;
  Box block;  ///< This rank's.
  bool single_precision;
  std::vector<Dataset> datasets;
};

/// Collective. An error in HDF5 is thrown on the ranks that meet it, which ends the job.
void write_field_file(const Job& job, const std::filesystem::path& path, const FieldFileContents& contents);

/// One rank's own view of a file. All calls throw bad input, naming the file, if it is damaged.
class FieldFileReader {
 public:
  explicit FieldFileReader(std::filesystem::path path);
  FieldFileReader(const FieldFileReader&) = delete;
  FieldFileReader& operator=(const FieldFileReader&) = delete;
  ~FieldFileReader();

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
