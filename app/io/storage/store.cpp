#include "app/io/storage/store.hpp"

#include <fmt/format.h>

#include "app/common/words.hpp"
#include "app/io/storage/names.hpp"
#include "app/io/whole_file.hpp"

namespace halox::app {
namespace {

namespace fs = std::filesystem;

/// HDF5 does not end well on a full disk, so it is kept from meeting one where that can be foreseen.
void require_room(const fs::path& path, double bytes) {
  std::error_code unknown;
  const auto available = static_cast<double>(fs::space(path.parent_path(), unknown).available);
  if (available < bytes) {
    throw Failure(
        Status::failed,
        fmt::format("cannot write {}: it needs {}, and the disk has {} free; free some space. Earlier files are intact",
                    path.string(), bytes_text(bytes), bytes_text(available)));
  }
}

/// All that the leader has written alone, and the datasets' shapes.
bool headers_read_back(const fs::path& path, const FieldFileContents& contents) {
  try {
    const FieldFileReader file(path);
    const auto has_number = [&](const auto& entry) {
      return file.number(entry.first) == static_cast<double>(entry.second);
    };
    const auto has_text = [&](const auto& entry) { return file.text(entry.first) == entry.second; };
    const auto has_dataset = [&](const Dataset& dataset) { return file.cells_of(dataset.name) == contents.cells; };
    const auto has_table = [&](const Table& table) {
      std::vector<double> found(table.values.size());
      file.read(table.name, {found.data(), ArrayShape::dense({{}, table.extents})});
      return std::memcmp(found.data(), table.values.data(), table.values.size_bytes()) == 0;
    };
    const Attributes& attributes = contents.attributes;
    return std::ranges::all_of(attributes.integers, has_number) &&
           std::ranges::all_of(attributes.numbers, has_number) && std::ranges::all_of(attributes.texts, has_text) &&
           std::ranges::all_of(contents.datasets, has_dataset) && std::ranges::all_of(contents.tables, has_table);
  } catch (const Failure&) {
    return false;
  }
}

/// Collective.
bool cells_read_back(const Job& job, const fs::path& path, const FieldFileContents& contents) {
  bool same = true;
  std::vector<double> expected;
  std::vector<Dataset> comparisons;
  for (const Dataset& dataset : contents.datasets) {
    const auto compare = [&](const View<double>& found) {
      expected.resize(found.shape.box.volume());
      dataset.cells({expected.data(), found.shape});
      same = same && std::memcmp(found.data, expected.data(), expected.size() * sizeof(double)) == 0;
    };
    comparisons.push_back({dataset.name, compare});
  }
  read_field_file(job, path, contents.access, comparisons);
  return detail::on_all(job.world(), same);
}

}  // namespace

double bytes_on_disk(const FieldFileContents& contents) {
  double bytes = 16384;
  for (const auto& text : contents.attributes.texts) bytes += static_cast<double>(text.second.size());
  for (const Table& table : contents.tables) bytes += static_cast<double>(4096 + table.values.size_bytes());
  const auto cells = static_cast<double>(Box{{}, contents.cells}.volume());
  return bytes +
         static_cast<double>(contents.datasets.size()) * (4096 + cells * (contents.access.single_precision ? 4 : 8));
}

void store(const Job& job, const DirectoryLock& lock, const fs::path& path, const FieldFileContents& contents) {
  const fs::path draft = path.parent_path() / draft_name(path.filename());
  job.on_leader([&] {
    lock.confirm();
    require_room(path, bytes_on_disk(contents));
    check_writable(path);
  });
  write_field_file(job, draft, contents);
  job.sleeping_barrier();
  try {
    // Each node has its own cache, and a network file system reports a failed write only when that is emptied.
    job.together([&] {
      if (detail::rank_in(job.node()) == 0) sync_file(draft);
    });
    if (!job.of_leader(job.leads() && headers_read_back(draft, contents)) || !cells_read_back(job, draft, contents)) {
      throw Failure(Status::failed, fmt::format("cannot write {}: it does not read back as it was written; check the "
                                                "disk's space and quota. Earlier files are intact",
                                                path.string()));
    }
  } catch (const Failure&) {
    job.on_leader([&] {
      lock.confirm();
      fs::remove(draft);
    });
    throw;
  }
  job.on_leader([&] {
    lock.confirm();
    publish(draft, path);
  });
}

}  // namespace halox::app
