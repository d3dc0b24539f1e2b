#include "app/bench/measure.hpp"

#include <fmt/format.h>

#include "app/bench/numbered_block.hpp"
#include "app/common/words.hpp"
#include "app/model/domain.hpp"
#include "app/solver/guarded_exchange.hpp"
#include "comm/capability/transfer_check.hpp"
#include "comm/methods/registry.hpp"
#include "kernels/runtime/stopwatch.hpp"

namespace halox::app {
namespace {

constexpr int samples = 11;
constexpr double sample_seconds = 0.004;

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

Timing Benchmark::time_of(const std::function<void()>& work, const std::function<void()>& finish, Index& batch) {
  const auto time_batch = [&](Index count) {
    slowest(job_, watchdog_, 0);  // Lines the ranks up.
    const kernels::Stopwatch watch;
    for (Index n = 0; n < count; ++n) work();
    finish();
    return slowest(job_, watchdog_, watch.seconds()) / static_cast<double>(count);
  };
  time_batch(2);  // Touches both halves of a window.
  const double estimate = time_batch(3);
  if (batch == 0) batch = static_cast<Index>(sample_seconds / estimate) + 1;
  std::array<double, samples> seconds{};
  std::ranges::generate(seconds, [&] { return time_batch(batch); });
  std::ranges::sort(seconds);
  return {seconds[samples / 2], seconds[samples / 4], seconds[samples - 1 - samples / 4]};
}

Measurement Benchmark::exchange_alone(const Strategy& strategy, const Transport& transport, Index edge) {
  const Index3 parts = process_grid_for_weak_scaling(3, job_.ranks());
  const Grid grid{{edge * parts[0], edge * parts[1], edge * parts[2]}, {true, true, true}};
  const Decomposition decomposition(grid, parts);
  const Halo faces{{1, 1, 1}, {1, 1, 1}, false};
  const std::unique_ptr<kernels::Device> device = make_device(resources_);
  const std::unique_ptr<kernels::Queue> queue = device->make_queue(1);
  NumberedBlock block(*device, grid, decomposition.block(job_.rank()), faces);
  const std::array<Field, 1> fields{block.view()};

  Measurement measurement{transport};
  try {
    Exchange exchange =
        guarded_exchange(job_, watchdog_, decomposition, faces, fields, by_transport(strategy, transport).exchange);
    rule_out_if_diverted(measurement, exchange.path());
    if (!measurement.problem.empty()) return measurement;
    const auto finish = [&] {
      exchange.finish();
      queue->finish();
    };
    const auto exchange_once = [&] {
      const Watchdog::Watch watch(watchdog_, Watchdog::Call::exchange);
      exchange.run(fields);
    };
    block.number(1);
    Index batch = 0;
    measurement.timing = time_of(exchange_once, finish, batch);
    measurement.bytes_sent = detail::max_over(job_.world(), static_cast<double>(exchange.counters().bytes));

    const bool first_were_right = block.ghosts_are_right();
    block.number(0.5);  // New values show a method that delivers an earlier message.
    exchange_once();
    finish();
    measurement.wrong_data = !detail::on_all(job_.world(), first_were_right && block.ghosts_are_right());
    if (measurement.wrong_data) measurement.problem = fmt::format("WRONG DATA with {}^3 cells a rank", edge);
  } catch (const Failure& failure) {
    rule_out(measurement, failure);
  }
  return measurement;
}

std::vector<Measurement> Benchmark::whole_steps(const Problem& problem, const Strategy& strategy,
                                                const std::vector<Transport>& transports) {
  const int depth = strategy.tuning.depth;
  Index batch = 0;  // One for all transports, so that they take equally many steps.

  const std::unique_ptr<Solver> solver =
      make_solver(job_, watchdog_, problem, resources_, by_transport(strategy, {"p2p", Memory::host}));
  std::vector<Measurement> measurements;
  std::optional<std::uint64_t> expected;
  for (const Transport& transport : transports) {
    Measurement& measurement = measurements.emplace_back(transport);
    solver->drop_strategy();
    try {
      solver->adopt(by_transport(strategy, transport));
      rule_out_if_diverted(measurement, solver->exchange().path());
    } catch (const Failure& failure) {
      rule_out(measurement, failure);
    }
    if (!measurement.problem.empty()) continue;

    solver->initialise();
    const Timing round = time_of([&] { solver->advance(depth); }, [&] { solver->finish(); }, batch);
    measurement.timing = {round.median / depth, round.low / depth, round.high / depth};
    measurement.bytes_sent = detail::max_over(job_.world(), static_cast<double>(solver->exchange().counters().bytes));
    std::uint64_t checksum = 0;
    for (const FieldView& field : solver->views().current) checksum += field.checksum();
    expected = expected.value_or(checksum);
    measurement.wrong_data = checksum != expected;
    if (measurement.wrong_data) {
      measurement.problem = "WRONG DATA: its checksum is not that of the transports before it";
    }
  }
  return measurements;
}

double Benchmark::copy_bandwidth() {
  // Far more than a cache holds, and far less than a node has.
  const Index on_cpu =
      resources_.threads * std::clamp<Index>(16 * resources_.caches.level3, Index{32} << 20U, Index{256} << 20U);
  const Index on_gpu = std::min(resources_.gpu.free_bytes / (64 * resources_.ranks_on_gpu), Index{1} << 30U);
  const Index bytes = resources_.backend == BackendKind::cuda ? on_gpu : on_cpu;
  const std::unique_ptr<kernels::Device> device = make_device(resources_);
  const kernels::Buffer from = device->allocate(bytes);
  const kernels::Buffer to = device->allocate(bytes);
  const std::unique_ptr<kernels::Queue> queue = device->make_queue(1);
  Index batch = 0;
  const Timing timing = time_of([&] { queue->copy(to.get(), from.get(), bytes); }, [&] { queue->finish(); }, batch);
  return job_.total(2 * static_cast<double>(bytes)) / timing.median;
}

}  // namespace halox::app
