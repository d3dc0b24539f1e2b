// Memory that several processes of this machine see. It has no file, so nothing is left behind when they crash.
#pragma once

#include <cstddef>
#include <memory>

namespace emulator {

class SharedMemory {
 public:
  /// Holds while the process that made the memory keeps it.
  struct Name {
    int process = 0;
    int descriptor = 0;
    std::size_t bytes = 0;
    std::size_t inode = 0;  ///< A descriptor's number is used again, and this is not.
  };

  /// Zeroed. Only the pages that are touched take room.
  static std::shared_ptr<SharedMemory> make(std::size_t bytes);
  /// Null if there is none of that name.
  static std::shared_ptr<SharedMemory> open(const Name& name);

  SharedMemory(int descriptor, std::size_t bytes);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  [[nodiscard]] const Name& name() const { return name_; }
  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(data_); }

 private:
  Name name_;
  void* data_;
};

}  // namespace emulator
