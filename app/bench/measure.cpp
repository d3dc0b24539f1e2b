#include "app/bench/measure.hpp"

#include <fmt/format.h>

#include "app/bench/numbered_block.hpp"
#include "app/common/words.hpp"
#include "app/job/links.hpp"
#include "app/solver/footprint.hpp"
#include "app/solver/guarded_exchange.hpp"
#include "app/solver/solver.hpp"
#include "comm/capability/transfer_check.hpp"
#include "comm/methods/registry.hpp"
#include "kernels/runtime/stopwatch.hpp"

namespace halox::app {
namespace {

constexpr int passes = 3;
constexpr int samples_in_a_pass = 4;
constexpr double sample_seconds = 0.004;
constexpr Index link_message_bytes = Index{4} << 20U;

Strategy by_transport(Strategy strategy, const Transport& transport) {
  strategy.exchange.method = transport.method;
  // Demanding device buffers would overrule a library's no.
  if (transport.buffers == Memory::host) strategy.exchange.buffers = Buffers::host;
  return strategy;
}

/// The library falls back from a transport that gave wrong data; here that is the finding.
void rule_out(Measurement& measurement, const std::string& reason) {
  measurement.problem = reason;
  measurement.wrong_data = detail::tells_of_wrong_data(reason);
}

void rule_out(Measurement& measurement, const Failure& failure) {
  rule_out(measurement, failure.what());
  measurement.offered = dynamic_cast<const MethodNotOffered*>(&failure) == nullptr;
}

void rule_out_if_diverted(Measurement& measurement, const Path& path) {
  const Transport& asked = measurement.transport;
  if (path.method != asked.method || path.buffers != asked.buffers) rule_out(measurement, path.reason);
}

/// A transport's measurement while it is being taken.
struct Candidate {
  Measurement measurement;
  std::vector<double> seconds{};
  Index batch = 0;
};

std::vector<Candidate> candidates_for(const std::vector<Transport>& transports) {
  std::vector<Candidate> candidates;
  for (const Transport& transport : transports) candidates.push_back({{transport}});
  return candidates;
}

std::vector<Measurement> measurements_of(const std::vector<Candidate>& candidates, int steps_in_a_sample) {
  std::vector<Measurement> measurements;
  for (const Candidate& candidate : candidates) {
    Measurement& m = measurements.emplace_back(candidate.measurement);
    if (m.usable()) m.timing = Timing::of(candidate.seconds).per(steps_in_a_sample);
  }
  return measurements;
}

}  // namespace

std::vector<Transport> all_transports(const Resources& resources) {
  std::vector<Transport> transports;
  for (const detail::MethodInfo& method : detail::methods) {
    if (resources.backend == BackendKind::cuda && method.family != detail::Family::host_only) {
      transports.push_back({std::string(method.name), Memory::device});
    }
    if (method.family != detail::Family::in_stream) transports.push_back({std::string(method.name), Memory::host});
  }
  return transports;
}

Index Benchmark::sample(const std::function<void()>& work, const std::function<void()>& finish, Index& batch,
                        std::vector<double>& seconds) {
  const auto time_batch = [&](Index count) {
    slowest(job_, setup_.watchdog, 0);  // Lines the ranks up.
    const kernels::Stopwatch watch;
    for (Index n = 0; n < count; ++n) work();
    finish();
    return slowest(job_, setup_.watchdog, watch.seconds()) / static_cast<double>(count);
  };
  constexpr Index warm_up = 2;  // Touches both halves of a window.
  const Index for_estimate = seconds.empty() ? 3 : 0;
  time_batch(warm_up);
  if (for_estimate > 0) {
    const double estimate = time_batch(for_estimate);
    if (batch == 0) batch = static_cast<Index>(sample_seconds / estimate) + 1;
  }
  for (int n = 0; n < samples_in_a_pass; ++n) seconds.push_back(time_batch(batch));
  return warm_up + for_estimate + samples_in_a_pass * batch;
}

void Benchmark::require_memory(const ExchangeShape& shape) const {
  const Box block{{}, shape.block};
  const double stored = cells_in(shape.halo().around(block));
  const double buffers = 3 * (stored - cells_in(block));  // An outbox, and an inbox that may have two halves.
  const auto cell_bytes = static_cast<double>(shape.fields * bytes_of(shape.precision));
  const double bytes = (stored + buffers) * cell_bytes;
  const bool on_gpu = setup_.resources.backend == BackendKind::cuda;
  const std::string shortage = shortage_of_memory(
      job_, setup_.resources, on_gpu ? Footprint{buffers * cell_bytes, bytes} : Footprint{.host_bytes = bytes});
  if (!shortage.empty()) throw bad_input(fmt::format("--edges: for {}, {}", shape.text(), shortage));
}

std::vector<Measurement> Benchmark::exchange_alone(const ExchangeShape& shape,
                                                   const std::vector<Transport>& transports) {
  Decomposition decomposition = shape.decomposition(job_.ranks());
  if (compact_nodes_) decomposition = decomposition.placed(setup_.resources.nodes.of_rank);
  const std::unique_ptr<kernels::Device> device = make_device(setup_.resources);
  const std::unique_ptr<kernels::Queue> queue = device->make_queue(1);

  const auto take_turn = [&](Candidate& candidate, NumberedBlock& block) {
    Measurement& measurement = candidate.measurement;
    Exchange exchange = guarded_exchange(job_, setup_.watchdog, decomposition, shape.halo(), block.fields(),
                                         by_transport(setup_.strategy, measurement.transport).exchange);
    rule_out_if_diverted(measurement, exchange.path());
    if (!measurement.usable()) return;
    const auto finish = [&] {
      exchange.finish();
      queue->finish();
    };
    const auto exchange_once = [&] {
      const Watchdog::Watch watch(setup_.watchdog, Watchdog::Call::exchange);
      exchange.run(block.fields());
    };
    block.renumber();
    sample(exchange_once, finish, candidate.batch, candidate.seconds);
    measurement.bytes_sent = detail::max_over(job_.world(), static_cast<double>(exchange.counters().bytes));

    const bool first_were_right = block.ghosts_are_right();
    block.renumber();
    exchange_once();
    finish();
    measurement.wrong_data = !detail::on_all(job_.world(), first_were_right && block.ghosts_are_right());
    if (measurement.wrong_data) measurement.problem = "WRONG DATA with " + shape.text();
  };

  std::vector<Candidate> candidates = candidates_for(transports);
  for (int pass = 0; pass < passes; ++pass) {
    NumberedBlock block(*device, shape, decomposition.grid(), decomposition.block(job_.rank()));
    for (Candidate& candidate : candidates) {
      try {
        if (candidate.measurement.usable()) take_turn(candidate, block);
      } catch (const Failure& failure) {
        rule_out(candidate.measurement, failure);
      }
    }
  }
  return measurements_of(candidates, 1);
}

Benchmark::Steps Benchmark::whole_steps(const std::vector<Transport>& transports) {
  const Problem& problem = setup_.problem;
  const int depth = setup_.strategy.tuning.depth;
  const std::unique_ptr<Solver> solver = make_solver(job_, setup_.watchdog, problem, setup_.resources,
                                                     by_transport(setup_.strategy, {"p2p", Memory::host}));
  const auto adopt = [&](Measurement& measurement) {
    solver->drop_strategy();
    try {
      solver->adopt(by_transport(setup_.strategy, measurement.transport));
      rule_out_if_diverted(measurement, solver->exchange().path());
    } catch (const Failure& failure) {
      rule_out(measurement, failure);
    }
  };

  std::vector<Candidate> candidates = candidates_for(transports);
  Index batch = 0;  // One for all transports, so that they take equally many steps.
  OwnWork mine{.shares_a_core = setup_.resources.shares_a_core};
  const double updates_in_a_round = depth * updates_per_step(problem, depth, problem.decomposition.block(job_.rank()));
  for (int pass = 0; pass < passes; ++pass) {
    std::optional<std::uint64_t> expected;
    for (Candidate& candidate : candidates) {
      Measurement& measurement = candidate.measurement;
      if (measurement.usable()) adopt(measurement);
      if (!measurement.usable()) continue;

      solver->initialise();
      const double computed_before = solver->seconds().compute;
      const Index rounds = sample([&] { solver->advance(depth); }, [&] { solver->finish(); }, batch, candidate.seconds);
      mine.seconds += solver->seconds().compute - computed_before;
      mine.updates += updates_in_a_round * static_cast<double>(rounds);
      measurement.bytes_sent = detail::max_over(job_.world(), static_cast<double>(solver->counters().bytes));

      std::uint64_t checksum = 0;
      for (const FieldView& field : solver->views().current) checksum += field.checksum();
      expected = expected.value_or(checksum);
      measurement.wrong_data = checksum != expected;
      if (measurement.wrong_data) {
        measurement.problem = "WRONG DATA: its checksum is not that of the transports before it";
      }
    }
  }
  return {measurements_of(candidates, depth), mine};
}

Timing Benchmark::copy_per_byte() {
  const Resources& resources = setup_.resources;
  // Far more than a cache holds, and far less than a node has.
  const Index on_cpu =
      resources.threads * std::clamp<Index>(16 * resources.caches.level3, Index{32} << 20U, Index{256} << 20U);
  const Index on_gpu = std::min(resources.gpu.free_bytes / (64 * resources.ranks_on_gpu), Index{1} << 30U);
  const Index bytes = resources.backend == BackendKind::cuda ? on_gpu : on_cpu;
  const std::unique_ptr<kernels::Device> device = make_device(resources);
  const kernels::Buffer from = device->allocate(bytes);
  const kernels::Buffer to = device->allocate(bytes);
  const std::unique_ptr<kernels::Queue> queue = device->make_queue(1);
  Index batch = 0;
  std::vector<double> seconds;
  for (int pass = 0; pass < passes; ++pass) {
    sample([&] { queue->copy(to.get(), from.get(), bytes); }, [&] { queue->finish(); }, batch, seconds);
  }
  return Timing::of(seconds).per(job_.total(2 * static_cast<double>(bytes)));
}

std::vector<LinkTiming> Benchmark::links(bool all, Memory buffers) {
  const Nodes& nodes = setup_.resources.nodes;
  const std::vector<RankPair> neighbors = pairs_between_neighbors(nodes, setup_.problem.decomposition);
  const Partners partners =
      all ? partners_for_all_links(nodes, job_.rank()) : partners_for(neighbors, neighbors.size(), nodes, job_.rank());
  return measure_links(job_, setup_.watchdog, setup_.resources, partners, buffers, link_message_bytes);
}

}  // namespace halox::app
