// HDF5 reads whatever is missing as zeros, and says nothing. So this looks for it first.
#include "app/io/datasets/stored_dataset.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/common/words.hpp"
#include "app/io/datasets/other_formats.hpp"
#include "app/io/storage/hdf5/conventions.hpp"
#include "comm/platform/environment.hpp"

namespace halox::app {
namespace {

using namespace hdf5;
namespace fs = std::filesystem;

/// For a structure of the file that HDF5 does not know.
std::string newer_or_damaged(const fs::path& path, const Hdf5Error& error) {
  const bool is_newer = lower_case(error.what()).find("version") != std::string::npos;
  if (!is_newer) {
    return fmt::format("cannot be read, since the file is damaged or cut short ({}); copy it again", error.what());
  }
  return fmt::format(
      "was written for a newer HDF5 than this halox's {}.{}.{} ({}); write it again without libver='latest', or "
      "convert it with that HDF5's h5repack --low=0 --high=1 {} converted.h5",
      H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE, error.what(), as_shell_word(path));
}

Id open_hdf5_file(const fs::path& path) {
  try {
    return open_to_read(path.c_str());
  } catch (const Hdf5Error& error) {
    const std::string other = why_not_hdf5(path);
    throw DatasetFault(other.empty() ? newer_or_damaged(path, error) : "cannot be read, since " + other);
  }
}

Id open_dataset(hid_t file, const fs::path& path, const std::string& name) {
  try {
    return Id(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
  } catch (const Hdf5Error& error) {
    H5L_info_t link{};
    const hid_t group = H5Gopen2(file, name.c_str(), H5P_DEFAULT);
    if (group >= 0) H5Gclose(group);
    if (group >= 0 || H5Lget_info(file, name.c_str(), &link, H5P_DEFAULT) < 0) {
      throw DatasetFault(fmt::format("is no dataset; give the whole path of one. The file's top level holds {}",
                                     in_quotes(fmt::format("{}", fmt::join(top_level_names(file), ", ")))));
    }
    if (link.type == H5L_TYPE_HARD) throw DatasetFault(newer_or_damaged(path, error));
    throw DatasetFault("is a link to a file or a dataset that cannot be opened; put that back, or name it directly");
  }
}

/// Empty unless it is stored in chunks.
std::vector<hsize_t> chunk_of(hid_t dataset) {
  const Id creation(H5Dget_create_plist(dataset));
  std::vector<hsize_t> chunk(H5Pget_layout(creation) == H5D_CHUNKED ? extents_of(dataset).size() : 0);
  if (!chunk.empty()) checked(H5Pget_chunk(creation, static_cast<int>(chunk.size()), chunk.data()));
  return chunk;
}

hsize_t chunks_in(hid_t dataset) {
  const std::vector<hsize_t> extents = extents_of(dataset);
  const std::vector<hsize_t> chunk = chunk_of(dataset);
  hsize_t count = 1;
  for (std::size_t n = 0; n < chunk.size(); ++n) count *= (extents[n] + chunk[n] - 1) / chunk[n];
  return count;
}

void require_all_written(hid_t dataset, const fs::path& path, Encoding& encoding, int depth);

/// HDF5 looks for a source where its name says, under the prefixes of HDF5_VDS_PREFIX, and beside the virtual file.
fs::path find_source(const fs::path& virtual_file, const fs::path& named) {
  if (named == ".") return virtual_file;
  const fs::path relative = named.is_absolute() ? named.filename() : named;
  std::vector<fs::path> places{named.is_absolute() ? named : ""};
  for (const std::string& prefix : split(detail::environment("HDF5_VDS_PREFIX"), ':')) {
    if (!prefix.empty()) places.push_back(prefix / relative);
  }
  places.insert(places.end(), {virtual_file.parent_path() / relative, relative});
  const auto found = std::ranges::find_if(places, [](const fs::path& place) { return fs::exists(place); });
  if (found != places.end()) return *found;
  throw DatasetFault(
      fmt::format("is a virtual dataset whose source {} is gone; put that beside it", in_quotes(named.string())));
}

/// HDF5 passes on a source's numbers without the attributes that give them their meaning.
void add_encoding_of_source(const Encoding& of_source, Encoding& encoding) {
  if (of_source.is_packed && (of_source.scale != encoding.scale || of_source.offset != encoding.offset)) {
    throw DatasetFault("is packed in another way; give all the same scale_factor and add_offset, or unpack it");
  }
  for (const double number : of_source.missing) {
    if (!encoding.is_missing(number)) encoding.missing.push_back(number);
  }
}

void require_all_sources(hid_t dataset, const fs::path& path, Encoding& encoding, int depth) {
  if (depth > 8) throw DatasetFault("is a virtual dataset whose sources lead back to it; write the values themselves");
  const Id creation(H5Dget_create_plist(dataset));
  std::size_t sources = 0;
  checked(H5Pget_virtual_count(creation, &sources));
  hssize_t unmapped = H5Sget_simple_extent_npoints(Id(H5Dget_space(dataset)));
  for (std::size_t n = 0; n < sources; ++n) {
    std::array<char, 4096> file_name{};
    std::array<char, 4096> name{};
    checked(H5Pget_virtual_filename(creation, n, file_name.data(), file_name.size()));
    checked(H5Pget_virtual_dsetname(creation, n, name.data(), name.size()));
    const hssize_t cells = H5Sget_select_npoints(Id(H5Pget_virtual_vspace(creation, n)));
    if (cells < 0) return;  // A mapping without end, whose extent HDF5 takes from the sources that it finds.
    unmapped -= cells;
    const fs::path source = find_source(path, file_name.data());
    try {
      const Id file = open_hdf5_file(source);
      const Id part = open_dataset(file, source, name.data());
      require_all_written(part, source, encoding, depth + 1);
      add_encoding_of_source(describe(file, part).encoding, encoding);
    } catch (const DatasetFault& fault) {
      throw DatasetFault(fmt::format("is a virtual dataset whose source {} in {} {}", in_quotes(name.data()),
                                     source.string(), fault.what()));
    }
  }
  if (unmapped > 0) {
    throw DatasetFault(
        fmt::format("is a virtual dataset with no source for {}; map them all", counted(unmapped, "cell")));
  }
}

void require_filters(hid_t creation) {
  for (int n = 0; n < H5Pget_nfilters(creation); ++n) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, n, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    throw DatasetFault(
        fmt::format("is compressed by the filter {}, number {}, which this HDF5 lacks; name its plugin's folder in "
                    "HDF5_PLUGIN_PATH, or write it again with compression='gzip'",
                    in_quotes(name.data()), filter));
  }
}

void require_all_written(hid_t dataset, const fs::path& path, Encoding& encoding, int depth) {
  const Id creation(H5Dget_create_plist(dataset));
  if (H5Pget_layout(creation) == H5D_VIRTUAL) return require_all_sources(dataset, path, encoding, depth);
  require_filters(creation);
  if (H5Dget_storage_size(dataset) == 0) throw DatasetFault("was made, but its values were never written; write them");
#if H5_VERSION_GE(1, 10, 5)
  if (H5Pget_layout(creation) != H5D_CHUNKED || has_own_fill_value(dataset)) return;
  hsize_t written = 0;
  checked(H5Dget_num_chunks(dataset, Id(H5Dget_space(dataset)), &written));
  if (written < chunks_in(dataset)) {
    throw DatasetFault(fmt::format(
        "has only {} of its {} chunks written; write the rest, or give it a fill value if they are meant to have that",
        written, chunks_in(dataset)));
  }
#endif
}

/// Room for a layer of chunks at least, since a dataset is read layer by layer. Memory is taken only as it fills.
Id access_with_a_cache(hid_t dataset) {
  Id access(H5Pcreate(H5P_DATASET_ACCESS));
  const bool is_virtual = H5Pget_layout(Id(H5Dget_create_plist(dataset))) == H5D_VIRTUAL;
  if (!is_virtual && H5Pget_nfilters(Id(H5Dget_create_plist(dataset))) <= 0) return access;
  const std::vector<hsize_t> extents = extents_of(dataset);
  const std::vector<hsize_t> chunk = chunk_of(dataset);
  std::size_t layer = H5Tget_size(Id(H5Dget_type(dataset)));
  for (std::size_t n = 0; n < chunk.size(); ++n) {
    const bool is_slowest = std::all_of(extents.begin(), extents.begin() + static_cast<Index>(n),
                                        [](hsize_t extent) { return extent == 1; });
    layer *= is_slowest ? chunk[n] : (extents[n] + chunk[n] - 1) / chunk[n] * chunk[n];
  }
  const std::size_t slots = std::clamp<std::size_t>(8 * chunks_in(dataset), 520, std::size_t{1} << 22U) + 1;
  checked(H5Pset_chunk_cache(access, slots, std::max(layer, std::size_t{1} << 30U), /*w0=*/0));
  return access;
}

}  // namespace

struct StoredDataset::Handles {
  Id file;
  Id dataset;
};

StoredDataset::StoredDataset(const fs::path& file, const std::string& name) {
  try {
    Id opened = open_hdf5_file(file);
    // A dataset's cache is set as it is first opened, and depends on what only an open dataset tells.
    const Id access = [&] {
      const Id dataset = open_dataset(opened, file, name);
      const H5T_class_t kind = H5Tget_class(Id(H5Dget_type(dataset)));
      if (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM) {  // NumPy's bool is an enum.
        throw DatasetFault("does not hold real numbers or integers; convert it");
      }
      description_ = describe(opened, dataset);
      require_all_written(dataset, file, description_.encoding, 0);
      return access_with_a_cache(dataset);
    }();
    Id dataset(H5Dopen2(opened, name.c_str(), access));
    handles_ = std::make_unique<Handles>(Handles{std::move(opened), std::move(dataset)});
  } catch (const Hdf5Error& error) {
    throw DatasetFault(newer_or_damaged(file, error));
  }
}

StoredDataset::~StoredDataset() = default;

void StoredDataset::read(const std::vector<Index>& first, const std::vector<Index>& count, double* numbers) const {
  const std::vector<hsize_t> start(first.begin(), first.end());
  const std::vector<hsize_t> extents(count.begin(), count.end());
  try {
    const Id in_file(H5Dget_space(handles_->dataset));
    checked(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, extents.data(), nullptr));
    const Id in_memory(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
    checked(H5Dread(handles_->dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, numbers));
  } catch (const Hdf5Error& error) {
    throw DatasetFault(fmt::format("is damaged ({}); copy the file again", error.what()));
  }
}

}  // namespace halox::app
