#include "app/commands/setup.hpp"

#include "app/solver/footprint.hpp"

namespace halox::app {
namespace {

void require_memory(const Job& job, const Settings& settings, const Resources& resources, const Footprint& mine) {
  const std::string shortage = shortage_of_memory(job, resources, mine);
  if (!shortage.empty()) settings.grid.cells_place.refuse(shortage);
}

Problem pose(const Job& job, const Settings& settings, const Resources& resources) {
  const Domain domain = split_domain(settings, job.ranks());
  const Box block = domain.decomposition.block(job.rank());

  // A varying material is evaluated in every cell, which for a grid far too large would take hours.
  const Formula* material = settings.equation->material();
  if (material != nullptr && material->varies_in_space()) {
    const double bytes = 2.0 * static_cast<double>(block.volume() * settings.grid.cell_bytes());
    require_memory(
        job, settings, resources,
        resources.backend == BackendKind::cuda ? Footprint{.device_bytes = bytes} : Footprint{.host_bytes = bytes});
  }
  MaterialScan mine;
  job.together([&] { mine = scan_material(settings, domain.mesh, block, resources.threads); });
  return pose_problem(settings, domain, {detail::max_over(job.world(), mine.largest)});
}

}  // namespace

int with_settings(const RunFile& file, const FileReader& read, detail::TrialScope scope,
                  const std::function<Status(const Job&, const Settings&, const Prepared&)>& work) {
  std::map<std::filesystem::path, std::optional<std::string>> texts;  // A pipe can be read only once.
  const FileReader read_once = [&](const std::filesystem::path& path) {
    if (!texts.contains(path)) texts.emplace(path, read(path));
    return texts.at(path);
  };
  Prepared gpu;
  try {
    gpu = prepare_gpu(read_settings(file, read_once), scope);
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): if the leader meets it too, it is reported below, once.
  }

  return Job::run([&](const Job& job) {
    const FileReader read_on_leader = [&](const std::filesystem::path& path) {
      std::optional<std::string> text;
      job.on_leader([&] { text = read_once(path); });
      if (job.of_leader(text.has_value())) text = detail::broadcast(job.world(), text.value_or(""), 0);
      return text;
    };
    const Settings settings = read_settings(file, read_on_leader, checks_for(job.ranks()));
    for (const std::string& warning : settings.warnings) {
      if (job.leads()) print_warning(warning);
    }
    return work(job, settings, gpu);
  });
}

Setup::Setup(const Job& job, const Settings& settings, const Prepared& gpu)
    : resources_(claim_resources(job, settings, gpu)),
      problem_(pose(job, settings, resources_)),
      strategy_(model_strategy(settings, problem_, resources_)),
      watchdog_(job.rank(), settings.exchange.options.timeout),
      run_{job, settings, problem_, resources_, watchdog_} {
  for (const std::string& warning : problem_.warnings) job.warn(warning);
  const auto footprint = [&] { return footprint_of(settings, problem_, strategy_, job.rank()); };
  if (!settings.exchange.depth && strategy_.deepest > 1 && !shortage_of_memory(job, resources_, footprint()).empty()) {
    strategy_ = with_depth(strategy_, 1, settings, problem_, resources_);  // Slower, but it may fit.
    strategy_.deepest = 1;
  }
  require_memory(job, settings, resources_, footprint());
}

}  // namespace halox::app
