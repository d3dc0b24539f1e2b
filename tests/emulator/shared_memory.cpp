#include "tests/emulator/shared_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/emulator/stop.hpp"

namespace emulator {
namespace {

std::size_t inode_of(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

std::string path_of(int process, int descriptor) {
  return "/proc/" + std::to_string(process) + "/fd/" + std::to_string(descriptor);
}

}  // namespace

std::shared_ptr<SharedMemory> SharedMemory::make(std::size_t bytes) {
  const int descriptor = memfd_create("halox-emulator", MFD_CLOEXEC);
  if (descriptor < 0 || ftruncate(descriptor, static_cast<off_t>(bytes)) != 0) stop("cannot make shared memory");
  return std::make_shared<SharedMemory>(descriptor, bytes);
}

std::shared_ptr<SharedMemory> SharedMemory::open(const Name& name) {
  const std::string path = path_of(name.process, name.descriptor);
  if (inode_of(path) != name.inode) return nullptr;
  const int descriptor = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  return descriptor < 0 ? nullptr : std::make_shared<SharedMemory>(descriptor, name.bytes);
}

SharedMemory::SharedMemory(int descriptor, std::size_t bytes)
    : name_{getpid(), descriptor, bytes, inode_of(path_of(getpid(), descriptor))},
      data_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)) {
  if (data_ == MAP_FAILED) stop("cannot map shared memory");
}

SharedMemory::~SharedMemory() {
  munmap(data_, name_.bytes);
  close(name_.descriptor);
}

}  // namespace emulator
