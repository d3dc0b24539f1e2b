#include "app/driver/statistics.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include "app/solver/residual.hpp"

namespace halox::app {
namespace {

double peak_memory_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

}  // namespace

std::vector<FieldSummary> summarise_fields(const Job& job, const Problem& problem, Solver& solver,
                                           const LoopState& state) {
  const bool is_steady = problem.equation->is_steady();
  if (is_steady) solver.exchange_ghosts();
  std::vector<FieldSummary> summaries;
  for (const FieldView& view : solver.views().current) {
    const std::size_t field = summaries.size();
    FieldSummary& summary = summaries.emplace_back(solver.summary(field));
    summary.change = state.changes[field];
    if (is_steady) summary.residual = residual_of(job, problem, solver.strategy().tuning.threads, view);
  }
  return summaries;
}

// Each probe's bits come from its owner, and zeros from the others.
std::vector<double> probe_values(const Job& job, const Box& block, const FieldView& field,
                                 const std::vector<Probe>& probes) {
  std::vector<std::uint64_t> bits;
  for (const Probe& probe : probes) {
    double value = 0;
    if (block.contains(probe.cell)) field.read({&value, ArrayShape::dense(Box::around(probe.cell))});
    bits.push_back(std::bit_cast<std::uint64_t>(value));
  }
  if (!bits.empty()) job.add_up(std::span(bits));
  std::vector<double> values;
  for (const std::uint64_t value : bits) values.push_back(std::bit_cast<double>(value));
  return values;
}

void add_costs(const Job& job, const Problem& problem, const Exchange& exchange, const RunSeconds& seconds,
               Results& results) {
  const auto spread = [&](auto mine) { return job.total(Spread::of(static_cast<double>(mine))); };
  results.messages = spread(exchange.counters().messages);
  results.message_bytes = spread(exchange.counters().bytes);
  results.peak_memory_bytes = spread(peak_memory_bytes());
  results.seconds = {spread(seconds.setup),        spread(seconds.loop),         spread(seconds.in_loop.compute),
                     spread(seconds.in_loop.pack), spread(seconds.in_loop.wait), spread(seconds.output)};
  const double updates = problem.cell_count() * static_cast<double>(problem.fields.size()) *
                         static_cast<double>(results.state.step - results.first_step);
  results.glups = updates > 0 ? updates / results.seconds.loop.max * 1e-9 : 0;
}

std::vector<Placement> placement_of(const Job& job, const Resources& resources) {
  const Prepared& gpu = resources.gpu;
  const bool on_gpu = resources.backend == BackendKind::cuda;
  const std::vector<std::string> hosts = job.gather(detail::host_name());
  const std::vector<std::string> cores = job.gather(resources.cores);
  const std::vector<std::string> gpus =
      job.gather(on_gpu ? fmt::format("{} ({}, {})", gpu.gpu, gpu.name, gpu.bus_id) : "");
  std::vector<Placement> placement;
  for (std::size_t rank = 0; rank < hosts.size(); ++rank) placement.push_back({hosts[rank], cores[rank], gpus[rank]});
  return placement;
}

}  // namespace halox::app
