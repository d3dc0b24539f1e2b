// NVIDIA does not document this format. It is a header, and then entries that each have a header and a payload.
#include "tests/emulator/runtime/fat_binary.hpp"

#include <algorithm>
#include <cstring>

#include "tests/emulator/stop.hpp"

namespace emulator {
namespace {

struct ImageHeader {
  static constexpr ptx::u32 expected_magic = 0xba55ed50;

  ptx::u32 magic;
  ptx::u16 version;
  ptx::u16 header_bytes;
  ptx::u64 entries_bytes;
};

struct EntryHeader {
  enum Kind : ptx::u16 { none = 0, ptx_text = 1, machine_code = 2 };

  Kind kind;
  ptx::u16 version;
  ptx::u32 header_bytes;
  ptx::u64 payload_bytes;
  ptx::u32 compressed_bytes;
  std::array<ptx::u32, 2> unused;
  ptx::u32 architecture;
};

template <class Header>
Header header_at(const std::byte* place) {
  Header header{};
  std::memcpy(&header, place, sizeof header);
  return header;
}

int newest_of_all = 0;

}  // namespace

FatBinary::FatBinary(const std::byte* image) {
  const auto header = header_at<ImageHeader>(image);
  if (header.magic != ImageHeader::expected_magic) stop("this nvcc writes a fat binary of an unknown format");
  const std::byte* const end = image + header.header_bytes + header.entries_bytes;
  for (const std::byte* next = image + header.header_bytes; next < end;) {
    const auto entry = header_at<EntryHeader>(next);
    const auto architecture = static_cast<int>(entry.architecture);
    if (entry.kind == EntryHeader::machine_code) machine_code_.push_back(architecture);
    if (entry.kind == EntryHeader::ptx_text) {
      ptx_[architecture] = {{reinterpret_cast<const char*>(next + entry.header_bytes), entry.payload_bytes},
                            entry.compressed_bytes != 0};
      newest_of_all = std::max(newest_of_all, architecture);
    }
    next += entry.header_bytes + entry.payload_bytes;
  }
}

FatBinary::FatBinary(std::string_view ptx) {
  constexpr std::string_view target = ".target sm_";
  if (ptx.find(target) == std::string_view::npos) stop("this module is no PTX");
  ptx_[std::stoi(std::string(ptx.substr(ptx.find(target) + target.size(), 4)))] = {ptx};
}

ptx::Module* FatBinary::module_for(int capability) {
  const auto too_new = ptx_.upper_bound(capability);
  if (too_new == ptx_.begin()) {
    const auto would_run = [&](int built) { return built / 10 == capability / 10 && built <= capability; };
    if (!ptx_.empty() && std::ranges::none_of(machine_code_, would_run)) return nullptr;
    stop("the build has machine code but no PTX to execute; leave -real out of CMAKE_CUDA_ARCHITECTURES");
  }
  Ptx& found = std::prev(too_new)->second;
  if (found.compressed) stop("the PTX is compressed; compile with nvcc --no-compress");
  if (!found.module) found.module = std::make_unique<ptx::Module>(found.text.substr(0, found.text.find('\0')));
  return found.module.get();
}

int FatBinary::ptx_for(int capability) const {
  const auto above = ptx_.upper_bound(capability);
  return above == ptx_.begin() ? 0 : std::prev(above)->first;
}

int FatBinary::newest_ptx() { return newest_of_all > 0 ? newest_of_all : 90; }

}  // namespace emulator
