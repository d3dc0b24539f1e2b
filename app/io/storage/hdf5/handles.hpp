// Checked HDF5 calls, owned identifiers, and the selection of a box.
#pragma once

#include <hdf5.h>

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "halox/box.hpp"

namespace halox::app::hdf5 {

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

/// Owns an HDF5 identifier.
class Id {
 public:
  explicit Id(hid_t id) : id_(checked(id)) {}
  /// For what is opened through MPI. Closing that is collective, so it is left open while an error unwinds.
  static Id collective(hid_t id) {
    Id owned(id);
    owned.is_collective_ = true;
    return owned;
  }
  Id(Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)), is_collective_(other.is_collective_) {}
  Id& operator=(Id&&) = delete;
  ~Id() {
    if (id_ != H5I_INVALID_HID && (!is_collective_ || std::uncaught_exceptions() == 0)) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }

  /// For what has been written to, since closing may write more, and fail.
  void close(herr_t (*closer)(hid_t)) { checked(closer(std::exchange(id_, H5I_INVALID_HID))); }

 private:
  hid_t id_;
  bool is_collective_ = false;
};

inline Id file_access() {
  static const bool started = [] {
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // Errors are reported by us, once.
    return true;
  }();
  static_cast<void>(started);
  return Id(H5Pcreate(H5P_FILE_ACCESS));
}

/// For one rank's own reading.
inline Id open_to_read(const char* path) {
  const Id access = file_access();
  checked(H5Pset_fclose_degree(access, H5F_CLOSE_STRONG));
  checked(H5Pset_sieve_buf_size(access, 0));  // Or each row would bring 64 KiB of other ranks' cells with it.
#if H5_VERSION_GE(1, 10, 7)
  // Files appear by rename, and many cluster file systems have no locks.
  checked(H5Pset_file_locking(access, false, true));
#endif
  return Id(H5Fopen(path, H5F_ACC_RDONLY, access));
}

/// Slowest axis first.
inline std::vector<hsize_t> extents_of(hid_t dataset) {
  const Id space(H5Dget_space(dataset));
  std::vector<hsize_t> extents(checked(H5Sget_simple_extent_ndims(space)));
  checked(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  return extents;
}

inline std::vector<std::string> top_level_names(hid_t file) {
  H5G_info_t root{};
  checked(H5Gget_info(file, &root));
  std::vector<std::string> names;
  for (hsize_t n = 0; n < root.nlinks; ++n) {
    std::array<char, 1024> name{};
    checked(H5Lget_name_by_idx(file, ".", H5_INDEX_NAME, H5_ITER_INC, n, name.data(), name.size(), H5P_DEFAULT));
    names.emplace_back(name.data());
  }
  return names;
}

inline std::array<hsize_t, 3> slowest_first(const Index3& numbers) {
  return {static_cast<hsize_t>(numbers[2]), static_cast<hsize_t>(numbers[1]), static_cast<hsize_t>(numbers[0])};
}

inline Id space_of(const Index3& cells) { return Id(H5Screate_simple(3, slowest_first(cells).data(), nullptr)); }

/// The spaces that name `box` in a dataset and in a dense array.
inline std::pair<Id, Id> select(hid_t dataset, const Box& box) {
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

}  // namespace halox::app::hdf5
