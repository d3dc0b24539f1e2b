#include <fmt/format.h>

#include <cstring>

#include "app/codegen/compilers.hpp"
#include "app/common/failure.hpp"
#include "app/input/files.hpp"
#include "app/io/whole_file.hpp"
#include "comm/capability/child_process.hpp"
#include "comm/platform/environment.hpp"

namespace halox::app {
namespace {

namespace fs = std::filesystem;

constexpr double most_seconds = 120;

/// Only the user can enter it.
class BuildFolder {
 public:
  BuildFolder() {
    std::error_code unknown;
    const fs::path parent = fs::temp_directory_path(unknown);
    std::string pattern = (unknown ? "/tmp" : parent) / "halox-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) {
      throw CompileError(
          fmt::format("no folder can be made in {} ({}); set TMPDIR", parent.string(), std::strerror(errno)));
    }
    path_ = fs::absolute(pattern);
  }
  BuildFolder(const BuildFolder&) = delete;
  BuildFolder& operator=(const BuildFolder&) = delete;
  ~BuildFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] fs::path operator/(const char* name) const { return path_ / name; }

 private:
  fs::path path_;
};

std::string first_error_in(const std::string& output) {
  const std::size_t error = output.find("error");
  const std::size_t start = error == std::string::npos ? 0 : output.rfind('\n', error) + 1;
  return output.substr(start, output.find('\n', start) - start);
}

}  // namespace

// No library is linked, so the code loads on a node with another C library.
std::vector<std::string> cpu_flags(const std::string& instruction_set) {
  std::vector<std::string> flags{"-std=c++17",
                                 "-O2",
                                 "-ffp-contract=off",
                                 "-fno-fast-math",
                                 "-fno-math-errno",
                                 "-fno-trapping-math",
                                 "-fopenmp-simd",
                                 "-ftree-vectorize",
                                 "-fno-exceptions",
                                 "-w",
                                 "-fPIC",
                                 "-shared",
                                 "-nostdlib"};
  if (instruction_set == "avx2") flags.insert(flags.end(), {"-mavx2", "-mfma"});
  if (instruction_set == "avx512") flags.insert(flags.end(), {"-mavx512f", "-mavx512dq", "-mfma"});
  return flags;
}

Compiled compile_for_cpu(const std::string& source, const std::string& instruction_set) try {
  const BuildFolder folder;
  create_new_file(folder / "stages.cpp", source);
  const std::string named = detail::environment("HALOX_CXX");
  std::string failure;
  for (const std::string& compiler :
       named.empty() ? std::vector<std::string>{"c++", "g++", "clang++"} : std::vector{named}) {
    std::vector<std::string> command = cpu_flags(instruction_set);
    command.insert(command.begin(), {compiler, folder / "stages.cpp", "-o", folder / "stages.so"});
    const detail::ChildResult result = detail::run_child(command, detail::whole_environment(), {most_seconds});
    if (result.succeeded()) return {{read_file_up_to(folder / "stages.so", std::int64_t{1} << 28U)}, compiler};
    if (!failure.empty() || (result.end == detail::ChildResult::End::not_started && named.empty())) continue;
    failure = fmt::format("{} {}{}", compiler, result.fate(),
                          result.noise.empty() ? "" : ": " + first_error_in(result.noise));
  }
  throw CompileError(failure.empty() ? "no C++ compiler is on the PATH" : failure);
} catch (const Failure& with_a_file) {
  throw CompileError(with_a_file.what());
}

}  // namespace halox::app
