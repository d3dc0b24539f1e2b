#include "app/storage/field_file.hpp"

#include <fmt/format.h>
#include <hdf5.h>

#include "app/chunks.hpp"

namespace halox::app {
namespace {

/// Large enough for a parallel file system, and small beside a block.
constexpr Index cells_per_write = Index{1} << 22U;
constexpr std::size_t longest_text = std::size_t{1} << 30U;

struct Hdf5Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class Status>
Status checked(Status status) {
  if (status >= 0) return status;
  std::string cause = "an error in HDF5";
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return herr_t{0};
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  throw Hdf5Error(cause.substr(0, cause.find('\n')));
}

/// Owns an HDF5 identifier. Closing may be collective, so it is left open while an error unwinds.
class Id {
 public:
  explicit Id(hid_t id) : id_(checked(id)) {}
  Id(Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Id& operator=(Id&&) = delete;
  ~Id() {
    if (id_ != H5I_INVALID_HID && std::uncaught_exceptions() == 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

Id file_access() {
  static const bool started = [] {
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // Errors are reported by us, once.
    return true;
  }();
  static_cast<void>(started);
  return Id(H5Pcreate(H5P_FILE_ACCESS));
}

std::array<hsize_t, 3> slowest_first(const Index3& numbers) {
  return {static_cast<hsize_t>(numbers[2]), static_cast<hsize_t>(numbers[1]), static_cast<hsize_t>(numbers[0])};
}

Id space_of(const Index3& cells) { return Id(H5Screate_simple(3, slowest_first(cells).data(), nullptr)); }

/// The spaces that name `box` in a dataset and in a dense array.
std::pair<Id, Id> select(hid_t dataset, const Box& box) {
  Id in_file(H5Dget_space(dataset));
  Id in_memory = space_of(box.empty() ? Index3{1, 1, 1} : box.extents());
  const int missing_axes = 3 - checked(H5Sget_simple_extent_ndims(in_file));
  if (box.empty()) {
    checked(H5Sselect_none(in_file));
    checked(H5Sselect_none(in_memory));
  } else {
    checked(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, slowest_first(box.lo).data() + missing_axes, nullptr,
                                slowest_first(box.extents()).data() + missing_axes, nullptr));
  }
  return {std::move(in_file), std::move(in_memory)};
}

void write_attributes(hid_t file, const Attributes& attributes) {
  const Id scalar(H5Screate(H5S_SCALAR));
  const auto write = [&](const std::string& name, hid_t type, const void* value) {
    checked(H5Awrite(Id(H5Acreate2(file, name.c_str(), type, scalar, H5P_DEFAULT, H5P_DEFAULT)), type, value));
  };
  for (const auto& [name, value] : attributes.integers) write(name, H5T_NATIVE_INT64, &value);
  for (const auto& [name, value] : attributes.numbers) write(name, H5T_NATIVE_DOUBLE, &value);
  for (const auto& [name, value] : attributes.texts) {
    const Id type(H5Tcopy(H5T_C_S1));
    checked(H5Tset_size(type, value.size() + 1));
    checked(H5Tset_cset(type, H5T_CSET_UTF8));
    write(name, type, value.c_str());
  }
}

void write_dataset(const Job& job, hid_t file, const FieldFileContents& contents, const Dataset& dataset) {
  const hid_t type = contents.single_precision ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  const Id naming(H5Pcreate(H5P_LINK_CREATE));
  checked(H5Pset_char_encoding(naming, H5T_CSET_UTF8));
  const Id creation(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  const Id id(H5Dcreate2(file, dataset.name.c_str(), type, space_of(contents.cells), naming, creation, H5P_DEFAULT));
  const Id transfer(H5Pcreate(H5P_DATASET_XFER));
  checked(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));

  // Every rank must make as many calls as the one with the most chunks.
  std::vector<Box> chunks;
  for_each_chunk(
      contents.block, [&](const Box& chunk) { chunks.push_back(chunk); },
      std::min(cells_per_write, contents.block.volume() / 8 + 65536));
  chunks.resize(static_cast<std::size_t>(detail::max_over(job.world(), static_cast<double>(chunks.size()))));
  std::vector<double> doubles;
  std::vector<float> floats;  // HDF5 would give up collective writing to convert them itself.
  for (const Box& chunk : chunks) {
    doubles.resize(std::max<Index>(chunk.volume(), 1));
    if (!chunk.empty()) dataset.cells({doubles.data(), ArrayShape::dense(chunk)});
    if (contents.single_precision) floats.assign(doubles.begin(), doubles.end());
    const auto [in_file, in_memory] = select(id, chunk);
    checked(H5Dwrite(id, type, in_memory, in_file, transfer,
                     contents.single_precision ? static_cast<void*>(floats.data()) : doubles.data()));
  }
}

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

std::string why_no_hdf5() { return ""; }

void write_field_file(const Job& job, const std::filesystem::path& path, const FieldFileContents& contents) {
  try {
    const Id access = file_access();
    checked(H5Pset_fapl_mpio(access, job.world(), MPI_INFO_NULL));
    // The oldest format that checksums its headers.
    checked(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    const hid_t file = checked(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
    write_attributes(file, contents.attributes);
    for (const Dataset& dataset : contents.datasets) write_dataset(job, file, contents, dataset);
    checked(H5Fflush(file, H5F_SCOPE_GLOBAL));
    checked(H5Fclose(file));
  } catch (const Hdf5Error& error) {
    throw std::runtime_error(
        fmt::format("cannot write {}: {}; check the disk's space and quota. Earlier files are intact", path.string(),
                    error.what()));
  }
}

struct FieldFileReader::File {
  hid_t id;
};

FieldFileReader::FieldFileReader(std::filesystem::path path) : path_(std::move(path)) {
  reading(path_, [&] {
    const Id access = file_access();
    checked(H5Pset_fclose_degree(access, H5F_CLOSE_STRONG));
#if H5_VERSION_GE(1, 10, 7)
    // Files appear by rename, and many cluster file systems have no locks.
    checked(H5Pset_file_locking(access, false, true));
#endif
    file_ = std::make_unique<File>(File{checked(H5Fopen(path_.c_str(), H5F_ACC_RDONLY, access))});
  });
}

FieldFileReader::~FieldFileReader() { H5Fclose(file_->id); }

std::optional<double> FieldFileReader::number(const std::string& attribute) const {
  return reading(path_, [&]() -> std::optional<double> {
    if (checked(H5Aexists(file_->id, attribute.c_str())) == 0) return std::nullopt;
    const Id id(H5Aopen(file_->id, attribute.c_str(), H5P_DEFAULT));
    if (H5Sget_simple_extent_npoints(Id(H5Aget_space(id))) != 1) throw Hdf5Error(attribute + " is not one number");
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
        H5Sget_simple_extent_npoints(Id(H5Aget_space(id))) != 1) {
      throw Hdf5Error(attribute + " is not one text of fixed length");
    }
    std::string value(H5Tget_size(type), '\0');
    checked(H5Aread(id, type, value.data()));
    return value.substr(0, value.find('\0'));
  });
}

std::vector<std::string> FieldFileReader::datasets() const {
  return reading(path_, [&] {
    H5G_info_t root{};
    checked(H5Gget_info(file_->id, &root));
    std::vector<std::string> names;
    for (hsize_t n = 0; n < root.nlinks; ++n) {
      std::array<char, 1024> name{};
      checked(H5Lget_name_by_idx(file_->id, ".", H5_INDEX_NAME, H5_ITER_INC, n, name.data(), name.size(), H5P_DEFAULT));
      names.emplace_back(name.data());
    }
    return names;
  });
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
