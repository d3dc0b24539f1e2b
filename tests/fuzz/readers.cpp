// A libFuzzer target for the readers of run files, --set flags and references, and for all that `halox check` then
// works out, and a system's source. Bad input may be refused; anything else that goes wrong is a finding.
//
// An input is a run file. Form feeds cut off further parts: first the reference, then --set assignments.
#include <cstdint>

#include "app/codegen/source.hpp"
#include "app/common/failure.hpp"
#include "app/common/words.hpp"
#include "app/driver/setup.hpp"
#include "app/io/reports/report.hpp"
#include "app/model/pose.hpp"
#include "app/solver/footprint.hpp"

namespace halox::app {
namespace {

void check(std::vector<std::string> parts, int ranks) {
  parts.resize(std::max<std::size_t>(parts.size(), 2));
  const RunFile file{"run.yaml", {parts.begin() + 2, parts.end()}};
  const auto read = [&](const std::filesystem::path& path) { return parts[path == file.path ? 0 : 1]; };
  const Settings settings = read_settings(file, read, checks_for(ranks));
  const Problem problem = preview_problem(settings, ranks);
  const Resources resources{.backend = settings.parallel.resources.backend.value_or(BackendKind::cpu),
                            .threads = settings.parallel.resources.threads.value_or(1),
                            .caches = {1 << 20, 1 << 24}};
  largest_footprint(problem, StrategyModel{problem, resources, pins_of(settings)}.choice());

  if (problem.program) source_of(problem.program->system, problem.precision, resources.backend);

  static_cast<void>(report_text(json_of(settings.document)));
  // This throws for text that is not UTF-8, which would otherwise end a run at its first snapshot.
  static_cast<void>(Json(problem.identity_at(problem.steps)).dump());
}

}  // namespace
}  // namespace halox::app

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace halox::app;
  constexpr std::array rank_counts{1, 2, 12, 1'000'000};
  try {
    check(split({reinterpret_cast<const char*>(data), size}, '\f'), rank_counts[size % rank_counts.size()]);
  } catch (const Failure& failure) {
    if (failure.status != Status::bad_input) throw;
  }
  return 0;
}
