// All ranks write or read their blocks of one file together, through MPI-IO.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "app/common/chunks.hpp"
#include "app/io/storage/field_file.hpp"
#include "app/io/storage/hdf5/handles.hpp"

namespace halox::app {
namespace {

using namespace hdf5;

/// Large enough for a parallel file system, and small beside a block.
constexpr Index cells_per_transfer = Index{1} << 22U;

/// MPI-IO takes what comes before a colon for the name of a file system. Such a folder is reached by a descriptor.
class PathForMpi {
 public:
  explicit PathForMpi(const std::filesystem::path& path) : name_(path) {
    if (name_.find(':') == std::string::npos) return;
    folder_ = open(path.parent_path().c_str(), O_PATH | O_CLOEXEC);
    name_ = fmt::format("/proc/self/fd/{}/{}", folder_, path.filename().string());
  }
  PathForMpi(const PathForMpi&) = delete;
  PathForMpi& operator=(const PathForMpi&) = delete;
  ~PathForMpi() {
    if (folder_ >= 0) close(folder_);
  }

  [[nodiscard]] const char* c_str() const { return name_.c_str(); }

 private:
  std::string name_;
  int folder_ = -1;
};

Id access_through_mpi(MPI_Comm comm, const IoHints& hints) {
  Id access = file_access();
  MPI_Info info = MPI_INFO_NULL;
  detail::check(MPI_Info_create(&info), "MPI_Info_create");
  for (const auto& [key, value] : hints) detail::check(MPI_Info_set(info, key.c_str(), value.c_str()), "MPI_Info_set");
  checked(H5Pset_fapl_mpio(access, comm, info));
  MPI_Info_free(&info);
  checked(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));  // The oldest that checksums its headers.
  return access;
}

/// Moves a block in chunks, in the file's own precision: HDF5 would give up collective transfers to convert.
class BlockTransfer {
 public:
  BlockTransfer(const Job& job, const BlockAccess& access) : single_(access.single_precision) {
    checked(H5Pset_dxpl_mpio(collective_, H5FD_MPIO_COLLECTIVE));
    for_each_chunk(
        access.block, [&](const Box& chunk) { chunks_.push_back(chunk); },
        std::min(cells_per_transfer, access.block.volume() / 8 + 65536));
    // Every rank must make as many calls as the one with the most chunks.
    chunks_.resize(static_cast<std::size_t>(detail::max_over(job.world(), static_cast<double>(chunks_.size()))));
  }

  [[nodiscard]] hid_t type() const { return single_ ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE; }

  void write(hid_t dataset, const CellVisitor& fill) {
    for (const Box& chunk : chunks_) {
      void* const buffer = buffer_for(chunk);
      if (!chunk.empty()) fill({doubles_.data(), ArrayShape::dense(chunk)});
      if (single_) std::ranges::copy(doubles_, floats_.begin());
      const auto [in_file, in_memory] = select(dataset, chunk);
      checked(H5Dwrite(dataset, type(), in_memory, in_file, collective_, buffer));
    }
  }

  void read(hid_t dataset, const CellVisitor& use) {
    for (const Box& chunk : chunks_) {
      const auto [in_file, in_memory] = select(dataset, chunk);
      checked(H5Dread(dataset, type(), in_memory, in_file, collective_, buffer_for(chunk)));
      if (single_) std::ranges::copy(floats_, doubles_.begin());
      if (!chunk.empty()) use({doubles_.data(), ArrayShape::dense(chunk)});
    }
  }

 private:
  void* buffer_for(const Box& chunk) {
    doubles_.resize(std::max<Index>(chunk.volume(), 1));
    floats_.resize(single_ ? doubles_.size() : 0);
    return single_ ? static_cast<void*>(floats_.data()) : doubles_.data();
  }

  bool single_;
  Id collective_{H5Pcreate(H5P_DATASET_XFER)};
  std::vector<Box> chunks_;
  std::vector<double> doubles_;
  std::vector<float> floats_;
};

void write_attributes(hid_t file, const Attributes& attributes) {
  const Id scalar(H5Screate(H5S_SCALAR));
  const auto write = [&](const std::string& name, hid_t type, const void* value) {
    Id attribute = Id::collective(H5Acreate2(file, name.c_str(), type, scalar, H5P_DEFAULT, H5P_DEFAULT));
    checked(H5Awrite(attribute, type, value));
    attribute.close(H5Aclose);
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

Id names_in_utf8() {
  Id naming(H5Pcreate(H5P_LINK_CREATE));
  checked(H5Pset_char_encoding(naming, H5T_CSET_UTF8));
  return naming;
}

void write_tables(hid_t file, const FieldFileContents& contents) {
  const hid_t type = contents.access.single_precision ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  for (const Table& table : contents.tables) {
    const Id space(H5Screate_simple(2, slowest_first(table.extents).data() + 1, nullptr));
    Id id =
        Id::collective(H5Dcreate2(file, table.name.c_str(), type, space, names_in_utf8(), H5P_DEFAULT, H5P_DEFAULT));
    checked(H5Dwrite(id, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, table.values.data()));
    id.close(H5Dclose);
  }
}

void write_datasets(const Job& job, hid_t file, const FieldFileContents& contents) {
  const Id naming = names_in_utf8();
  const Id creation(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  BlockTransfer transfer(job, contents.access);
  for (const Dataset& dataset : contents.datasets) {
    Id id = Id::collective(H5Dcreate2(file, dataset.name.c_str(), transfer.type(), space_of(contents.cells), naming,
                                      creation, H5P_DEFAULT));
    transfer.write(id, dataset.cells);
    id.close(H5Dclose);
  }
}

}  // namespace

// The leader makes the file alone, since in a shared one every rank would write a large attribute.
void write_field_file(const Job& job, const std::filesystem::path& path, const FieldFileContents& contents) {
  const PathForMpi name(path);
  try {
    if (job.leads()) {
      Id file = Id::collective(H5Fcreate(name.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT,
                                         access_through_mpi(MPI_COMM_SELF, contents.access.hints)));
      write_attributes(file, contents.attributes);
      write_tables(file, contents);
      file.close(H5Fclose);
    }
    job.sleeping_barrier();
    Id file =
        Id::collective(H5Fopen(name.c_str(), H5F_ACC_RDWR, access_through_mpi(job.world(), contents.access.hints)));
    write_datasets(job, file, contents);
    file.close(H5Fclose);
  } catch (const Hdf5Error& error) {
    unlink(path.c_str());
    throw std::runtime_error(
        fmt::format("cannot write {}: {}; check the disk's space and quota. Earlier files are intact", path.string(),
                    error.what()));
  }
}

void read_field_file(const Job& job, const std::filesystem::path& path, const BlockAccess& access,
                     const std::vector<Dataset>& datasets) {
  // Every rank gathers for the others, so that each reads an even share, unless the site knows better.
  IoHints hints = access.hints;
  hints.insert({{"cb_nodes", std::to_string(job.ranks())}, {"cb_config_list", "*:*"}, {"romio_ds_read", "disable"}});
  const PathForMpi name(path);
  try {
    const Id file = Id::collective(H5Fopen(name.c_str(), H5F_ACC_RDONLY, access_through_mpi(job.world(), hints)));
    BlockTransfer transfer(job, access);
    for (const Dataset& dataset : datasets) {
      transfer.read(Id::collective(H5Dopen2(file, dataset.name.c_str(), H5P_DEFAULT)), dataset.cells);
    }
  } catch (const Hdf5Error& error) {
    throw std::runtime_error(
        fmt::format("cannot read {}: {}; check that every node sees it", path.string(), error.what()));
  }
}

}  // namespace halox::app
