// The device code that nvcc puts in an object file: PTX and machine code, for one or more architectures.
#pragma once

#include <map>
#include <memory>

#include "tests/emulator/ptx/module.hpp"

namespace emulator {

class FatBinary {
 public:
  explicit FatBinary(const std::byte* image);
  /// PTX alone, which must outlive it.
  explicit FatBinary(std::string_view ptx);

  /// The newest PTX that a GPU of this compute capability can run. Null if a card would find no code either.
  ptx::Module* module_for(int capability);

  /// The architecture of that PTX, or 0.
  [[nodiscard]] int ptx_for(int capability) const;

  /// The newest architecture that any fat binary of this process has PTX for; 90 if none has any.
  static int newest_ptx();

 private:
  struct Ptx {
    std::string_view text;
    bool compressed = false;
    std::unique_ptr<ptx::Module> module{};
  };

  std::map<int, Ptx> ptx_;  // By architecture.
  std::vector<int> machine_code_;
};

}  // namespace emulator
