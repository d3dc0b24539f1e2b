#include "app/machine/prediction.hpp"

#include <fmt/format.h>

#include <bit>

#include "app/common/limits.hpp"
#include "app/common/words.hpp"
#include "app/io/reports/summary.hpp"
#include "app/solver/footprint.hpp"
#include "comm/plan/plan.hpp"

namespace halox::app {
namespace {

/// What packing and unpacking cost follows these rather than the bytes, since a face across x has a line for each cell.
double lines_touched(const detail::Plan& plan, Index arrays, Index cell_bytes) {
  double lines = 0;
  const auto add = [&](const std::vector<detail::Region>& regions) {
    for (const detail::Region& region : regions) {
      const Box& box = region.owned;
      const Index in_a_row = kernels::divide_up(box.extent(0) * cell_bytes, kernels::cache_line_bytes);
      lines += static_cast<double>(in_a_row * box.extent(1) * box.extent(2));
    }
  };
  for (const detail::Neighbor& neighbor : plan.neighbors) add(neighbor.sends);
  add(plan.local);
  return lines * static_cast<double>(arrays);
}

/// Level below the first point, where latency is all, and in proportion beyond the last.
double interpolated(const std::map<double, double>& points, double x) {
  const auto above = points.lower_bound(x);
  if (above == points.begin()) return above->second;
  const auto [x0, y0] = *std::prev(above);
  return above == points.end() ? y0 * x / x0 : std::lerp(y0, above->second, (x - x0) / (above->first - x0));
}

}  // namespace

Machine::Machine(const std::filesystem::path& report, int ranks, std::optional<int> ranks_per_node,
                 const Settings& settings)
    : bench_(read_bench_report(report)),
      ranks_(ranks),
      measured_ranks_per_node_((bench_.conditions.ranks - 1) / bench_.conditions.nodes.value_or(1) + 1),
      ranks_per_node_(
          std::min({ranks_per_node.value_or(measured_ranks_per_node_), ranks, int{limits::ranks_per_node}})),
      compact_nodes_(settings.parallel.compact_nodes) {
  const auto refuse = [&](const std::string& fault) {
    throw bad_input(
        fmt::format("{}: {}; run halox bench again with this run file and --report", report.string(), fault));
  };
  if (ranks > limits::predicted_ranks) {
    throw bad_input(fmt::format("--machine predicts for up to {} ranks; lower --ranks", limits::predicted_ranks));
  }
  const Conditions& measured = bench_.conditions;
  const ResourceRequest& asked = settings.parallel.resources;
  if (bench_.findings.seconds_per_update == 0 || measured.bytes_per_update == 0) {
    refuse("it does not hold the time of a cell's update");
  }
  if (asked.backend.value_or(measured.backend) != measured.backend) refuse("it is of another parallel.backend");
  if (asked.threads.value_or(measured.threads) != measured.threads) {
    refuse("it is of " + counted(measured.threads, "thread") + " a rank");
  }
  for (const auto& [shape, ranking] : bench_.findings.exchanges) {
    const auto best = std::ranges::find_if(
        ranking, [&](const Measurement& m) { return m.transport.is_allowed_by(settings.exchange.options); });
    if (best == ranking.end()) continue;
    const detail::Plan plan = detail::make_plan(shape.decomposition(measured.ranks), shape.halo(), 0);
    seconds_by_lines_[lines_touched(plan, shape.fields, bytes_of(shape.precision))] = best->timing.median;
    buffers_ = best->transport.buffers;
  }
  if (seconds_by_lines_.empty()) refuse("it holds no exchange by this method and on these buffers");
}

Resources Machine::resources() const {
  const Conditions& measured = bench_.conditions;
  return {.backend = measured.backend,
          .threads = measured.threads,
          .caches = detail::caches_per_thread(ranks_per_node_ * measured.threads),
          .spans_nodes = nodes() > 1};
}

std::optional<LinkKind> Machine::links(bool between_nodes) const {
  std::optional<LinkKind> found;
  for (const LinkKind& kind : bench_.findings.link_kinds) {
    if (kind.between_nodes == between_nodes && (!found || kind.buffers == buffers_)) found = kind;
  }
  return found;
}

double Machine::exchange_as_measured(const Problem& problem, int depth) const {
  std::map<std::size_t, double> by_phase;
  for_each_plan(problem, depth, inner_rank(problem), [&](const detail::Plan& plan, Index arrays, std::size_t phase) {
    by_phase[phase] += lines_touched(plan, arrays, problem.cell_bytes());
  });
  double seconds = 0;
  for (const auto& [phase, lines] : by_phase) seconds += lines == 0 ? 0 : interpolated(seconds_by_lines_, lines);
  return seconds;
}

/// Of the busiest of some nodes, whose ranks share one link.
double Machine::time_in_the_network(const Problem& problem, int depth, const LinkKind& network) const {
  constexpr int sampled_ranks = 4096;
  std::vector<int> node_of_rank(ranks_);
  for (int rank = 0; rank < ranks_; ++rank) node_of_rank[rank] = rank / ranks_per_node_;
  Problem placed = problem;
  if (compact_nodes_) placed.decomposition = problem.decomposition.placed(node_of_rank);

  const int samples = std::clamp(sampled_ranks / ranks_per_node_, 1, std::min(nodes(), 64));
  Index most_bytes = 0;
  for (int sample = 0; sample < samples; ++sample) {
    const int first = (2 * sample + 1) * nodes() / (2 * samples) * ranks_per_node_;
    Index bytes = 0;
    for (int rank = first; rank < std::min(first + ranks_per_node_, ranks_); ++rank) {
      bytes += bytes_to_other_nodes(placed, depth, node_of_rank, rank);
    }
    most_bytes = std::max(most_bytes, bytes);
  }
  return network.latency.median + static_cast<double>(most_bytes) * network.per_byte.median;
}

std::vector<std::string> Machine::what_is_left_out(const Problem& problem, const Strategy& strategy) const {
  std::vector<std::string> parts;
  if (nodes() > 1) {
    parts.emplace_back(links(true) ? "contention in the switches, and the network's shape"
                                   : "the network, since the report is of one node");
  }
  if (ranks_per_node_ != measured_ranks_per_node_) {
    parts.push_back(fmt::format("how {} share a node's memory, where the report had {}",
                                counted(ranks_per_node_, "rank"), measured_ranks_per_node_));
  }
  if (problem.physics != bench_.conditions.physics) {
    parts.emplace_back("how another block and stencil than the report's use the caches");
  }
  if (strategy.overlap) parts.emplace_back("what overlap hides");
  parts.emplace_back("slow ranks, jitter, the sums of checks, set-up and output");
  return parts;
}

Prediction Machine::predict(const Problem& problem, const Strategy& strategy) const {
  const int depth = strategy.tuning.depth;
  const double per_update =
      bench_.findings.seconds_per_update * bytes_per_update(problem) / bench_.conditions.bytes_per_update;
  Prediction prediction{.updates = problem.cell_count() * static_cast<double>(problem.fields.size()),
                        .nodes = nodes(),
                        .ranks_per_node = ranks_per_node_,
                        .leaves_out = what_is_left_out(problem, strategy)};
  prediction.ideal = per_update * prediction.updates / ranks_;
  for (const int rank : {0, inner_rank(problem)}) {
    const double seconds = per_update * updates_per_step(problem, depth, problem.decomposition.block(rank));
    prediction.compute = std::max(prediction.compute, seconds);
  }

  // The measured exchanges went through the network too, but a larger job sends more of its halo there.
  const std::optional<LinkKind> network = nodes() > 1 ? links(true) : std::nullopt;
  prediction.exchange =
      std::max(exchange_as_measured(problem, depth), network ? time_in_the_network(problem, depth, *network) : 0) /
      depth;

  const std::optional<LinkKind> hop = network ? network : links(false);
  const double latency = hop ? hop->latency.median : seconds_by_lines_.begin()->second;
  const auto hops = static_cast<double>(std::bit_width(static_cast<unsigned>(ranks_ - 1)));  // Of a reduction's tree.
  prediction.checks = latency * hops / static_cast<double>(problem.time.check_every);
  return prediction;
}

std::string Prediction::text() const {
  std::string lines =
      labelled("predicted", fmt::format("{} a step, {:.3g} GLUP/s, efficiency {:.0f}%, on {} of {}",
                                        duration_text(step()), updates / step() * 1e-9, 100 * ideal / step(),
                                        counted(nodes, "node"), counted(ranks_per_node, "rank")));
  lines += labelled("", fmt::format("compute {}, exchange {}, checks {}", duration_text(compute),
                                    duration_text(exchange), duration_text(checks)));
  for (const char* label = "leaves out"; const std::string& part : leaves_out) {
    lines += labelled(std::exchange(label, ""), part);
  }
  return lines;
}

Json Prediction::json() const {
  return {{"seconds_per_step", step()},
          {"efficiency", ideal / step()},
          {"glups", updates / step() * 1e-9},
          {"nodes", nodes},
          {"ranks_per_node", ranks_per_node},
          {"seconds", {{"compute", compute}, {"exchange", exchange}, {"checks", checks}}},
          {"leaves_out", leaves_out}};
}

}  // namespace halox::app
