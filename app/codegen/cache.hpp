// Compiled stages on disk, for this user alone.
//
// An entry holds its whole key and a checksum, and appears by a rename. So jobs that fill it at once need no lock, and
// one that is damaged or belongs to another key is only a miss.
#pragma once

#include <filesystem>
#include <optional>

#include "kernels/stage/system.hpp"

namespace halox::app {

class StageCache {
 public:
  /// $HALOX_CACHE, or else halox/ in the user's cache folder. Makes it.
  StageCache();

  [[nodiscard]] std::optional<kernels::StageCode> find(const std::string& key) const;
  void keep(const std::string& key, const kernels::StageCode& code);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// Why it cannot be used, or could not keep an entry. Empty if all is well.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  [[nodiscard]] std::filesystem::path entry_for(const std::string& key) const;

  std::filesystem::path folder_;
  std::string trouble_;
};

}  // namespace halox::app
