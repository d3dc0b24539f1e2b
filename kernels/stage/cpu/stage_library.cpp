#include "kernels/stage/cpu/stage_library.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "halox/error.hpp"

namespace halox::kernels {

StageLibrary::StageLibrary(const StageCode& code) : file_(memfd_create("halox-stages", MFD_CLOEXEC)) {
  const std::string& bytes = code.machine_code;
  const bool is_written = file_ >= 0 && write(file_, bytes.data(), bytes.size()) == std::ssize(bytes);
  if (is_written) library_ = dlopen(("/proc/self/fd/" + std::to_string(file_)).c_str(), RTLD_NOW);
  if (library_ != nullptr) return;
  const std::string cause = is_written ? dlerror() : std::strerror(errno);
  close(file_);
  throw UnavailableError("the compiled stages cannot be loaded (" + cause + ")");
}

StageLibrary::~StageLibrary() {
  dlclose(library_);
  close(file_);
}

void* StageLibrary::kernel(int stage) const {
  void* const found = dlsym(library_, kernel_name(stage).c_str());
  if (found == nullptr) throw UnavailableError("the compiled stages lack " + kernel_name(stage));
  return found;
}

}  // namespace halox::kernels
