// The driver's calls that load PTX at run time, and launch its kernels.
#include "tests/emulator/runtime/modules.hpp"

#include <cuda.h>

#include <list>

#include "tests/emulator/runtime/errors.hpp"
#include "tests/emulator/runtime/launch.hpp"
#include "tests/emulator/stop.hpp"

namespace emulator {
namespace {

CUresult load_module(CUmodule* module, const void* image) {
  static auto& loaded = *new std::map<std::string, std::unique_ptr<FatBinary>>;  // By their text.
  const std::string_view text(static_cast<const char*>(image));
  if (text.starts_with("\177ELF")) return CUDA_ERROR_NO_BINARY_FOR_GPU;
  auto& [kept, binary] = *loaded.try_emplace(std::string(text)).first;
  if (!binary) binary = std::make_unique<FatBinary>(std::string_view(kept));
  *module = reinterpret_cast<CUmodule>(binary.get());
  return CUDA_SUCCESS;
}

CUresult unload_module(CUmodule /*module*/) { return CUDA_SUCCESS; }

CUresult find_function(CUfunction* function, CUmodule module, const char* name) {
  static auto& found = *new std::list<Kernel>;
  *function = reinterpret_cast<CUfunction>(&found.emplace_back(Kernel{reinterpret_cast<FatBinary*>(module), name}));
  return CUDA_SUCCESS;
}

CUresult set_attribute(CUfunction function, CUfunction_attribute attribute, int value) {
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) stop("not implemented: this attribute of a kernel");
  return static_cast<CUresult>(allow_shared_memory(*reinterpret_cast<Kernel*>(function), value));
}

CUresult launch_function(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                         unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** arguments,
                         void** /*extra*/) {
  const cudaLaunchConfig_t config{
      {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream, nullptr, 0};
  return static_cast<CUresult>(
      on_current_gpu([&] { return launch(*reinterpret_cast<Kernel*>(function), config, arguments); }));
}

}  // namespace

void* module_call_named(std::string_view name) {
  if (name == "cuModuleLoadData") return reinterpret_cast<void*>(load_module);
  if (name == "cuModuleUnload") return reinterpret_cast<void*>(unload_module);
  if (name == "cuModuleGetFunction") return reinterpret_cast<void*>(find_function);
  if (name == "cuFuncSetAttribute") return reinterpret_cast<void*>(set_attribute);
  return name == "cuLaunchKernel" ? reinterpret_cast<void*>(launch_function) : nullptr;
}

}  // namespace emulator
