// Takes the place of hdf5/. Run files that need HDF5 are refused when they are read.
#include "app/common/build_options.hpp"
#include "app/io/datasets/stored_dataset.hpp"
#include "app/io/storage/field_file.hpp"

namespace halox::app {
namespace {

[[noreturn]] void refuse() { throw bad_input(why_no_hdf5()); }

}  // namespace

void write_field_file(const Job& /*job*/, const std::filesystem::path& /*path*/,
                      const FieldFileContents& /*contents*/) {
  refuse();
}

void read_field_file(const Job& /*job*/, const std::filesystem::path& /*path*/, const BlockAccess& /*access*/,
                     const std::vector<Dataset>& /*datasets*/) {
  refuse();
}

struct FieldFileReader::File {};

// NOLINTBEGIN(readability-convert-member-functions-to-static)
FieldFileReader::FieldFileReader(std::filesystem::path path) : path_(std::move(path)) { refuse(); }
FieldFileReader::~FieldFileReader() = default;
std::optional<double> FieldFileReader::number(const std::string& /*attribute*/) const { refuse(); }
std::optional<std::string> FieldFileReader::text(const std::string& /*attribute*/) const { refuse(); }
std::vector<std::string> FieldFileReader::datasets() const { refuse(); }
Index3 FieldFileReader::cells_of(const std::string& /*dataset*/) const { refuse(); }
void FieldFileReader::read(const std::string& /*dataset*/, const View<double>& /*host*/) const { refuse(); }

struct StoredDataset::Handles {};

StoredDataset::StoredDataset(const std::filesystem::path& /*file*/, const std::string& /*name*/) { refuse(); }
StoredDataset::~StoredDataset() = default;
void StoredDataset::read(const std::vector<Index>& /*first*/, const std::vector<Index>& /*count*/,
                         double* /*numbers*/) const {
  refuse();
}
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace halox::app
