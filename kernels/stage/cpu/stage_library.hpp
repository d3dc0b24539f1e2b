// Loads compiled stages from memory, so that ranks need no shared disk, and no file can change between check and use.
#pragma once

#include "kernels/stage/system.hpp"

namespace halox::kernels {

class StageLibrary {
 public:
  /// Throws UnavailableError if the system will not load it.
  explicit StageLibrary(const StageCode& code);
  StageLibrary(const StageLibrary&) = delete;
  StageLibrary& operator=(const StageLibrary&) = delete;
  ~StageLibrary();

  [[nodiscard]] void* kernel(int stage) const;

 private:
  int file_;  ///< Stays open, since the loader tells libraries apart by their names.
  void* library_ = nullptr;
};

}  // namespace halox::kernels
