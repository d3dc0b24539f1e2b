// NVRTC is loaded on first use, so halox builds and starts without it. It needs no driver.
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "app/codegen/compilers.hpp"
#include "comm/platform/environment.hpp"

namespace halox::app {
namespace {

/// These calls have not changed since CUDA 11.2. Each returns 0 for success.
struct Nvrtc {
  using Program = void*;
  struct Output {
    int (*size)(Program, std::size_t*);
    int (*bytes)(Program, char*);
  };

  int (*version)(int* major, int* minor);
  int (*create)(Program*, const char* source, const char* name, int headers, const char* const*, const char* const*);
  int (*destroy)(Program*);
  int (*compile)(Program, int count, const char* const* flags);
  int (*count_architectures)(int*);
  int (*list_architectures)(int*);
  const char* (*error_text)(int);
  Output log;
  Output ptx;
  Output machine_code;
};

void* open_nvrtc() {
  const std::string named = detail::environment("HALOX_NVRTC");
  const std::string file = fmt::format("libnvrtc.so.{}", cuda_major_version());
  void* library = dlopen(named.empty() ? file.c_str() : named.c_str(), RTLD_NOW);
  if (library == nullptr && named.empty()) library = dlopen((HALOX_CUDA_LIBRARIES "/" + file).c_str(), RTLD_NOW);
  if (library != nullptr) return library;
  throw CompileError(fmt::format("NVRTC cannot be loaded ({}); put {} on LD_LIBRARY_PATH, or name it in HALOX_NVRTC",
                                 dlerror(), file));
}

/// NVRTC opens this library by its bare name, and so misses it in a folder that the loader does not search. Where it is
/// not beside NVRTC, that search is left to find it.
void open_builtins_beside(int (*nvrtc_version)(int* major, int* minor)) {
  int major = 0;
  int minor = 0;
  Dl_info nvrtc_file{};
  if (nvrtc_version(&major, &minor) != 0 || dladdr(reinterpret_cast<void*>(nvrtc_version), &nvrtc_file) == 0) return;
  std::error_code ignored;
  const std::filesystem::path folder = std::filesystem::canonical(nvrtc_file.dli_fname, ignored).parent_path();
  dlopen((folder / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor)).c_str(), RTLD_NOW);
}

Nvrtc load_nvrtc() {
  void* const library = open_nvrtc();
  const auto find = [&]<class Call>(Call& call, const std::string& name) {
    call = reinterpret_cast<Call>(dlsym(library, name.c_str()));
    if (call == nullptr) throw CompileError("this NVRTC lacks " + name + "; name another in HALOX_NVRTC");
  };
  Nvrtc calls{};
  find(calls.version, "nvrtcVersion");
  open_builtins_beside(calls.version);
  find(calls.create, "nvrtcCreateProgram");
  find(calls.destroy, "nvrtcDestroyProgram");
  find(calls.compile, "nvrtcCompileProgram");
  find(calls.count_architectures, "nvrtcGetNumSupportedArchs");
  find(calls.list_architectures, "nvrtcGetSupportedArchs");
  find(calls.error_text, "nvrtcGetErrorString");
  for (const auto& [output, name] :
       {std::pair{&calls.log, "ProgramLog"}, {&calls.ptx, "PTX"}, {&calls.machine_code, "CUBIN"}}) {
    find(output->size, fmt::format("nvrtcGet{}Size", name));
    find(output->bytes, fmt::format("nvrtcGet{}", name));
  }
  return calls;
}

const Nvrtc& nvrtc() {
  static const Nvrtc loaded = load_nvrtc();
  return loaded;
}

std::string output_of(Nvrtc::Program program, const Nvrtc::Output& output) {
  std::size_t size = 0;
  output.size(program, &size);
  std::string bytes(size, '\0');
  if (size > 0) output.bytes(program, bytes.data());
  return bytes;
}

/// The card's own, or the newest before it for a card that is newer than NVRTC.
int architecture_for(int capability) {
  int count = 0;
  nvrtc().count_architectures(&count);
  std::vector<int> known(count);
  nvrtc().list_architectures(known.data());
  std::erase_if(known, [&](int architecture) { return architecture > capability; });
  if (!known.empty()) return std::ranges::max(known);
  throw CompileError(fmt::format("this NVRTC knows no GPU of compute capability {}.{} or below; use an older toolkit",
                                 capability / 10, capability % 10));
}

}  // namespace

int cuda_major_version() { return HALOX_CUDA_MAJOR; }

std::string why_no_nvrtc() try {
  nvrtc();
  return "";
} catch (const CompileError& error) {
  return error.what();
}

std::vector<std::string> gpu_flags() {
  return {"--std=c++17", "--fmad=false", "--device-as-default-execution-space", "-w"};
}

Compiled compile_for_gpu(const std::string& source, int capability) {
  std::vector<std::string> flags = gpu_flags();
  flags.push_back(fmt::format("--gpu-architecture=sm_{}", architecture_for(capability)));
  std::vector<const char*> pointers;
  for (const std::string& flag : flags) pointers.push_back(flag.c_str());

  Nvrtc::Program program = nullptr;
  int status = nvrtc().create(&program, source.c_str(), "stages.cu", 0, nullptr, nullptr);
  const std::unique_ptr<Nvrtc::Program, int (*)(Nvrtc::Program*)> owner(&program, nvrtc().destroy);
  if (status == 0) status = nvrtc().compile(program, static_cast<int>(pointers.size()), pointers.data());
  if (status == 0) return {{output_of(program, nvrtc().machine_code), output_of(program, nvrtc().ptx)}, "NVRTC"};
  const std::string log = output_of(program, nvrtc().log);
  throw CompileError(fmt::format("NVRTC failed ({}): {}", nvrtc().error_text(status), log.substr(0, log.find('\n'))));
}

}  // namespace halox::app
