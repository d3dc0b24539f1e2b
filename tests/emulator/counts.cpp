#include "tests/emulator/counts.hpp"

#include <cxxabi.h>

#include <fstream>
#include <memory>
#include <nlohmann/json.hpp>

#include "tests/emulator/settings.hpp"

namespace emulator {
namespace {

constexpr std::array<std::pair<const char*, ptx::u64 ptx::Counts::*>, 7> entries{
    {{"thread_instructions", &ptx::Counts::thread_instructions},
     {"local_bytes", &ptx::Counts::local_bytes},
     {"global_requests", &ptx::Counts::global_requests},
     {"global_bytes", &ptx::Counts::global_bytes},
     {"sectors", &ptx::Counts::sectors},
     {"shared_requests", &ptx::Counts::shared_requests},
     {"bank_conflicts", &ptx::Counts::bank_conflicts}}};

nlohmann::ordered_json json_of(const ptx::Counts& executed) {
  nlohmann::ordered_json json;
  for (const auto& [name, member] : entries) json[name] = executed.*member;
  return json;
}

class CountsFile {
 public:
  // A child, such as the trial, must not write over a rank's file.
  CountsFile() { unsetenv(variable); }
  CountsFile(const CountsFile&) = delete;
  CountsFile& operator=(const CountsFile&) = delete;

  [[nodiscard]] bool is_wanted() const { return !prefix_.empty(); }

  ~CountsFile() {
    if (!is_wanted()) return;
    ptx::Counts total;
    auto kernels = nlohmann::ordered_json::object();
    for (const auto& [name, executed] : counts().kernels) {
      for (const auto& entry : entries) total.*entry.second += executed.*entry.second;
      kernels[demangled(name)] = json_of(executed);
    }
    nlohmann::ordered_json all = json_of(total);
    all.update({{"calls", counts().calls},
                {"launches", counts().launches},
                {"host_waits", counts().host_waits},
                {"copied_bytes", counts().copied_bytes},
                {"kernels", kernels}});
    if (!counts().driver_calls.empty()) all["driver_calls"] = counts().driver_calls;
    if (!counts().trace.empty()) all["trace"] = counts().trace;
    const std::string path = prefix_ + "." + std::to_string(counts().rank) + ".json";
    if (!(std::ofstream(path) << all.dump(1) << '\n' << std::flush)) stop("cannot write " + path);
  }

 private:
  static constexpr const char* variable = "HALOX_EMULATED_COUNTS";

  std::string prefix_ = setting(variable, "");
};

const CountsFile written_at_exit;

}  // namespace

// Never destroyed, like all the emulator's state: other static objects may use the GPU as they go.
Counts& counts() {
  static Counts& all = *new Counts;
  return all;
}

bool counts_are_wanted() { return written_at_exit.is_wanted(); }

void trace(std::string_view action, std::optional<int> stream) {
  static const bool is_on = choice_setting("HALOX_EMULATED_TRACE", {"off", "on"}) == "on";
  if (!is_on) return;
  counts().trace.push_back((stream ? "stream " + std::to_string(*stream) + ": " : "") + demangled(std::string(action)));
}

std::string demangled(const std::string& name) {
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  return text && name.starts_with("_Z") ? text.get() : name;
}

}  // namespace emulator

/// For tests that also run on a real GPU, and so cannot link to the emulator.
extern "C" std::uint64_t halox_emulated_driver_copies() {
  std::uint64_t copies = 0;
  for (const auto& [name, calls] : emulator::counts().driver_calls) copies += name.starts_with("cuMemcpy") ? calls : 0;
  return copies;
}
