#include "app/codegen/stages.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>

#include "app/codegen/compilers.hpp"
#include "app/codegen/source.hpp"
#include "app/common/words.hpp"
#include "kernels/runtime/gpus.hpp"
#include "kernels/runtime/stopwatch.hpp"
#include "kernels/stage/cpu/stage_library.hpp"

namespace halox::app {
namespace {

/// The compiler is left out. It changes no bit, and a node without one could not name it.
std::string key_of(const std::string& source, const Target& target) {
  utsname system{};
  uname(&system);
  const bool on_gpu = target.capability > 0;
  return fmt::format("{} for {} {}\n{}", fmt::join(on_gpu ? gpu_flags() : cpu_flags(target.instruction_set), " "),
                     on_gpu ? fmt::format("CUDA {}", cuda_major_version()) : system.machine, target.name(), source);
}

Target target_named(const std::string& name) {
  return name.starts_with("sm_") ? Target{.capability = std::stoi(name.substr(3))} : Target{name};
}

Stages of_the_leader(const Job& job, const Stages& mine) {
  const auto shared = [&](const std::string& text) { return detail::broadcast(job.world(), text, 0); };
  Stages stages{nullptr, {shared(mine.origin.name), shared(mine.origin.detail), job.of_leader(mine.origin.seconds)}};
  if (!job.of_leader(mine.code != nullptr)) return stages;
  const kernels::StageCode code = mine.code ? *mine.code : kernels::StageCode{};
  stages.code =
      std::make_shared<const kernels::StageCode>(kernels::StageCode{shared(code.machine_code), shared(code.ptx)});
  return stages;
}

/// Nodes may differ, so the leader takes each target that any rank has.
Stages from_the_leader(const Job& job, const Problem& problem, const Target& target) {
  const std::string names = fmt::format("{}", fmt::join(without_repeats(job.gather(target.name())), " "));
  std::optional<StageCache> cache;
  if (job.leads()) cache.emplace();
  Stages mine;
  for (const std::string& name : split(detail::broadcast(job.world(), names, 0), ' ')) {
    Stages stages;
    job.on_leader([&] { stages = stages_for(problem, target_named(name), *cache); });
    stages = of_the_leader(job, stages);
    if (name == target.name()) mine = stages;
  }
  job.warn(cache && mine.code ? cache_advice(*cache) : "");
  return mine;
}

/// Empty if it loads.
std::string why_unloadable(const kernels::StageCode& code) try {
  const kernels::StageLibrary library(code);
  return "";
} catch (const UnavailableError& error) {
  return error.what();
}

}  // namespace

std::string Target::name() const { return capability > 0 ? fmt::format("sm_{}", capability) : instruction_set; }

std::string cache_advice(const StageCache& cache) {
  if (cache.trouble().empty()) return "";
  return "the compiled stages are not cached: " + cache.trouble() + "; name a folder of your own in HALOX_CACHE";
}

Stages stages_for(const Problem& problem, const Target& target, StageCache& cache) {
  const kernels::Stopwatch watch;
  const bool on_gpu = target.capability > 0;
  const std::string source =
      source_of(problem.program->system, problem.precision, on_gpu ? BackendKind::cuda : BackendKind::cpu);
  const std::string key = key_of(source, target);
  if (const std::optional<kernels::StageCode> code = cache.find(key);
      code && (on_gpu || why_unloadable(*code).empty())) {
    return {std::make_shared<const kernels::StageCode>(*code), {"cached", cache.folder(), watch.seconds()}};
  }
  try {
    const Compiled compiled =
        on_gpu ? compile_for_gpu(source, target.capability) : compile_for_cpu(source, target.instruction_set);
    if (const std::string why_not = on_gpu ? "" : why_unloadable(compiled.code); !why_not.empty()) {
      throw CompileError(why_not);
    }
    cache.keep(key, compiled.code);
    return {std::make_shared<const kernels::StageCode>(compiled.code),
            {"compiled", compiled.compiler, watch.seconds()}};
  } catch (const CompileError& error) {
    return {nullptr, {"evaluator", error.what(), watch.seconds()}};
  }
}

Stages stages_for(const Job& job, const Problem& problem, const Resources& resources, std::optional<bool> compiles) {
  const bool on_gpu = resources.backend == BackendKind::cuda;
  if (compiles == false && on_gpu) {
    throw Failure(Status::failed,
                  "the evaluator runs on the CPU alone; leave parallel.kernels or parallel.backend at auto");
  }
  if (compiles == false) return {nullptr, {"evaluator", "parallel.kernels asks for it"}};

  Target target{resources.instruction_set};
  if (on_gpu) job.together([&] { target.capability = kernels::current_gpu().capability; });
  Stages stages = from_the_leader(job, problem, target);
  const std::string why_not = detail::first_nonempty(
      job.world(), !stages.code ? stages.origin.detail : (on_gpu ? "" : why_unloadable(*stages.code)));
  if (why_not.empty()) return stages;
  if (on_gpu) {
    throw Failure(Status::failed,
                  "cannot compile the stages for the GPU: " + why_not +
                      ". Or run halox compile --gpu where there is one, or use --set parallel.backend=cpu");
  }
  const std::string advice = why_not + "; run halox compile where there is a compiler, or name one in HALOX_CXX";
  if (compiles) throw Failure(Status::failed, "cannot compile the stages: " + advice);
  return {nullptr, {"evaluator", advice, stages.origin.seconds}};
}

}  // namespace halox::app
