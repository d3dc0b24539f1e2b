#include "app/bench/measure.hpp"

#include <fmt/format.h>

#include "app/chunks.hpp"
#include "app/solver/guarded_exchange.hpp"
#include "app/words.hpp"
#include "comm/capability/transfer_check.hpp"
#include "comm/methods/registry.hpp"

namespace halox::app {
namespace {

constexpr int samples = 11;
constexpr double sample_seconds = 0.004;

/// Times batches of `work`. finish() waits for the device. A `batch` of 0 is set to suit; `work` is called equally
/// often for the same one.
Timing time_of(const Run& run, const std::function<void()>& work, const std::function<void()>& finish, Index& batch) {
  const auto time_batch = [&](Index count) {
    slowest(run, 0);  // Lines the ranks up.
    const kernels::Stopwatch watch;
    for (Index n = 0; n < count; ++n) work();
    finish();
    return slowest(run, watch.seconds()) / static_cast<double>(count);
  };
  time_batch(2);  // Touches both halves of a window.
  const double estimate = time_batch(3);
  if (batch == 0) batch = static_cast<Index>(sample_seconds / estimate) + 1;
  std::array<double, samples> seconds{};
  std::ranges::generate(seconds, [&] { return time_batch(batch); });
  std::ranges::sort(seconds);
  return {seconds[samples / 2], seconds[samples / 4], seconds[samples - 1 - samples / 4]};
}

Strategy by_way(Strategy strategy, const Way& way) {
  strategy.exchange.method = way.method;
  // Demanding device buffers would overrule a library's no.
  if (way.buffers == Memory::host) strategy.exchange.buffers = Buffers::host;
  return strategy;
}

/// The library falls back from a way that gave wrong data; here that is the finding.
void rule_out(Measurement& measurement, const std::string& reason) {
  measurement.problem = reason;
  measurement.wrong_data = detail::tells_of_wrong_data(reason);
}

void rule_out_if_staged(Measurement& measurement, const Path& path) {
  if (path.buffers != measurement.way.buffers) rule_out(measurement, path.reason);
}

/// A block whose cells hold their global number, so that a wrong ghost is seen.
class NumberedBlock {
 public:
  NumberedBlock(kernels::Device& device, const Grid& grid, const Box& block, const Halo& halo)
      : device_(device),
        grid_(grid),
        layout_(block, halo.around(block), sizeof(double), kernels::cache_line_bytes),
        memory_(device.allocate(layout_.elements * Index{sizeof(double)})) {}

  [[nodiscard]] View<double> view() const {
    return {reinterpret_cast<double*>(memory_.get()) + layout_.lead, layout_.shape};
  }

  void number(double offset) {
    offset_ = offset;
    for_each_part(layout_.block, [&](const View<double>& host) {
      for_each_cell(host.shape.box, [&](const Index3& cell) { host[cell] = value_of(cell); });
      device_.upload(view(), host, host.shape.box);
    });
  }

  bool ghosts_are_right() {
    bool right = true;
    for (int axis = 0; axis < 3; ++axis) {
      const Box outer = layout_.block.with_range(axis, layout_.shape.box.lo[axis], layout_.shape.box.hi[axis]);
      for (const Box& face : shell(outer, layout_.block)) {
        for_each_part(face, [&](const View<double>& host) {
          device_.download(host, view(), host.shape.box);
          for_each_cell(host.shape.box, [&](const Index3& cell) { right = right && host[cell] == value_of(cell); });
        });
      }
    }
    return right;
  }

 private:
  [[nodiscard]] double value_of(const Index3& cell) const {
    return offset_ + static_cast<double>(kernels::cell_number(Mesh{3, grid_}.wrapped(cell), grid_.cells));
  }

  static void for_each_part(const Box& box, const std::function<void(const View<double>&)>& visit) {
    std::vector<double> host;
    for_each_chunk(box, [&](const Box& chunk) {
      host.resize(chunk.volume());
      visit({host.data(), ArrayShape::dense(chunk)});
    });
  }

  kernels::Device& device_;
  Grid grid_;
  kernels::Layout layout_;
  kernels::Buffer memory_;
  double offset_ = 0;
};

}  // namespace

std::vector<Way> all_ways(const Resources& resources) {
  std::vector<Way> ways;
  for (const detail::MethodInfo& method : detail::methods) {
    if (resources.backend == BackendKind::cuda && method.family != detail::Family::host_only) {
      ways.push_back({std::string(method.name), Memory::device});
    }
    ways.push_back({std::string(method.name), Memory::host});
  }
  return ways;
}

Measurement measure_exchange(const Run& run, const Strategy& strategy, const Way& way, Index edge) {
  const Index3 parts = process_grid_for_weak_scaling(3, run.job.ranks());
  const Grid grid{{edge * parts[0], edge * parts[1], edge * parts[2]}, {true, true, true}};
  const Decomposition decomposition(grid, parts);
  const Halo faces{{1, 1, 1}, {1, 1, 1}, false};
  const std::unique_ptr<kernels::Device> device = make_device(run.resources);
  const std::unique_ptr<kernels::Queue> queue = device->make_queue(1);
  NumberedBlock block(*device, grid, decomposition.block(run.job.rank()), faces);
  const std::array<Field, 1> fields{block.view()};

  Measurement measurement{way};
  try {
    Exchange exchange = guarded_exchange(run, decomposition, faces, fields, by_way(strategy, way).exchange);
    rule_out_if_staged(measurement, exchange.path());
    if (!measurement.problem.empty()) return measurement;
    const auto finish = [&] { queue->finish(); };
    const auto exchange_once = [&] {
      const Watchdog::Watch watch(run.watchdog, Watchdog::Call::exchange);
      exchange.run(fields);
    };
    block.number(1);
    Index batch = 0;
    measurement.timing = time_of(run, exchange_once, finish, batch);
    measurement.bytes_sent = detail::max_over(run.job.world(), static_cast<double>(exchange.counters().bytes));

    const bool first_were_right = block.ghosts_are_right();
    block.number(0.5);  // New values show a method that delivers an earlier message.
    exchange_once();
    finish();
    measurement.wrong_data = !detail::on_all(run.job.world(), first_were_right && block.ghosts_are_right());
    if (measurement.wrong_data) measurement.problem = fmt::format("WRONG DATA with {}^3 cells a rank", edge);
  } catch (const Failure& failure) {
    rule_out(measurement, failure.what());
  }
  return measurement;
}

std::vector<Measurement> measure_steps(const Run& run, const Strategy& strategy, const std::vector<Way>& ways) {
  const int depth = strategy.tuning.depth;
  Index batch = 0;  // One for all ways, so that they take equally many steps.

  const std::unique_ptr<Solver> solver = make_solver(run, by_way(strategy, {"p2p", Memory::host}));
  std::vector<Measurement> measurements;
  std::optional<std::uint64_t> expected;
  for (const Way& way : ways) {
    Measurement& measurement = measurements.emplace_back(way);
    solver->drop_strategy();
    try {
      solver->adopt(by_way(strategy, way));
      rule_out_if_staged(measurement, solver->exchange().path());
    } catch (const Failure& failure) {
      rule_out(measurement, failure.what());
    }
    if (!measurement.problem.empty()) continue;

    solver->initialise();
    const Timing round = time_of(run, [&] { solver->advance(depth); }, [&] { solver->finish(); }, batch);
    measurement.timing = {round.median / depth, round.low / depth, round.high / depth};
    measurement.bytes_sent =
        detail::max_over(run.job.world(), static_cast<double>(solver->exchange().counters().bytes));
    std::uint64_t checksum = 0;
    for (std::size_t field = 0; field < run.settings.fields.size(); ++field) {
      checksum += solver->checksum(field, Solver::Level::current);
    }
    expected = expected.value_or(checksum);
    measurement.wrong_data = checksum != expected;
    if (measurement.wrong_data) measurement.problem = "WRONG DATA: its checksum is not that of the ways before it";
  }
  return measurements;
}

double measure_copy_bandwidth(const Run& run) {
  const Resources& resources = run.resources;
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
  const Timing timing =
      time_of(run, [&] { queue->copy(to.get(), from.get(), bytes); }, [&] { queue->finish(); }, batch);
  return run.job.total(2 * static_cast<double>(bytes)) / timing.median;
}

}  // namespace halox::app
