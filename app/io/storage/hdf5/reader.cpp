// One rank looks into a file on its own.
#include <fmt/format.h>

#include "app/io/storage/field_file.hpp"
#include "app/io/storage/hdf5/handles.hpp"

namespace halox::app {
namespace {

using namespace hdf5;

constexpr std::size_t longest_text = std::size_t{1} << 30U;

bool holds_one_value(hid_t attribute) { return H5Sget_simple_extent_npoints(Id(H5Aget_space(attribute))) == 1; }

template <class Read>
auto reading(const std::filesystem::path& path, Read read) {
  try {
    return read();
  } catch (const Hdf5Error& error) {
    throw bad_input(
        fmt::format("{} is damaged, or is not a file of halox's ({}); restore it from a copy, or move it away",
                    path.string(), error.what()));
  }
}

}  // namespace

struct FieldFileReader::File {
  Id id;
};

FieldFileReader::FieldFileReader(std::filesystem::path path) : path_(std::move(path)) {
  reading(path_, [&] { file_ = std::make_unique<File>(File{open_to_read(path_.c_str())}); });
}

FieldFileReader::~FieldFileReader() = default;

std::optional<double> FieldFileReader::number(const std::string& attribute) const {
  return reading(path_, [&]() -> std::optional<double> {
    if (checked(H5Aexists(file_->id, attribute.c_str())) == 0) return std::nullopt;
    const Id id(H5Aopen(file_->id, attribute.c_str(), H5P_DEFAULT));
    const H5T_class_t kind = H5Tget_class(Id(H5Aget_type(id)));
    if ((kind != H5T_INTEGER && kind != H5T_FLOAT) || !holds_one_value(id)) return std::nullopt;
    double value = 0;
    checked(H5Aread(id, H5T_NATIVE_DOUBLE, &value));
    return value;
  });
}

std::optional<std::string> FieldFileReader::text(const std::string& attribute) const {
  return reading(path_, [&]() -> std::optional<std::string> {
    if (checked(H5Aexists(file_->id, attribute.c_str())) == 0) return std::nullopt;
    const Id id(H5Aopen(file_->id, attribute.c_str(), H5P_DEFAULT));
    const Id type(H5Aget_type(id));
    if (H5Tget_class(type) != H5T_STRING || H5Tis_variable_str(type) != 0 || H5Tget_size(type) > longest_text ||
        !holds_one_value(id)) {
      return std::nullopt;
    }
    std::string value(H5Tget_size(type), '\0');
    checked(H5Aread(id, type, value.data()));
    return value.substr(0, value.find('\0'));
  });
}

std::vector<std::string> FieldFileReader::datasets() const {
  return reading(path_, [&] { return top_level_names(file_->id); });
}

Index3 FieldFileReader::cells_of(const std::string& dataset) const {
  return reading(path_, [&] {
    const Id space(H5Dget_space(Id(H5Dopen2(file_->id, dataset.c_str(), H5P_DEFAULT))));
    const int axes = checked(H5Sget_simple_extent_ndims(space));
    if (axes < 1 || axes > 3) throw Hdf5Error(dataset + " does not have 1 to 3 axes");
    std::array<hsize_t, 3> extents{1, 1, 1};
    checked(H5Sget_simple_extent_dims(space, &extents[3 - axes], nullptr));
    return Index3{static_cast<Index>(extents[2]), static_cast<Index>(extents[1]), static_cast<Index>(extents[0])};
  });
}

void FieldFileReader::read(const std::string& dataset, const View<double>& host) const {
  reading(path_, [&] {
    const Id id(H5Dopen2(file_->id, dataset.c_str(), H5P_DEFAULT));
    const auto [in_file, in_memory] = select(id, host.shape.box);
    checked(H5Dread(id, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, host.data));
  });
}

}  // namespace halox::app
