#include "app/common/words.hpp"
#include "app/machine/reports/bench_report.hpp"

namespace halox::app {
namespace {

Json json_of(const Measurement& m) {
  Json json{{"method", m.transport.method}, {"buffers", name_of(m.transport.buffers)}, {"usable", m.usable()}};
  json.update(
      m.usable()
          ? Json{{"seconds", m.timing.median}, {"quartiles", {m.timing.low, m.timing.high}}, {"bytes", m.bytes_sent}}
          : Json{{"reason", m.problem}, {"wrong_data", m.wrong_data}});
  return json;
}

Json json_of(const ExchangeShape& shape, int ranks) {
  return {{"edge", shape.is_cube() ? Json(shape.block[0]) : Json()},
          {"block", per_axis(shape.block, shape.axes)},
          {"process_grid", per_axis(shape.decomposition(ranks).process_grid().value_or(Index3{}), shape.axes)},
          {"fields", shape.fields},
          {"width", shape.width},
          {"corners", shape.corners},
          {"precision", name_of(shape.precision)}};
}

/// Of a LinkTiming or a LinkKind.
Json figures_of_link(const auto& link) {
  return {{"between_nodes", link.between_nodes},
          {"buffers", name_of(link.buffers)},
          {"latency_seconds", link.latency.median},
          {"latency_quartiles", {link.latency.low, link.latency.high}},
          {"bytes_per_second", 1 / link.per_byte.median},
          {"bandwidth_quartiles", {1 / link.per_byte.high, 1 / link.per_byte.low}}};
}

Json json_of(const LinkTiming& link, const Nodes& nodes) {
  Json json{{"ranks", link.ranks},
            {"hosts", Json::array({nodes.host_of(link.ranks[0]), nodes.host_of(link.ranks[1])})}};
  json.update(figures_of_link(link));
  json["wrong_data"] = link.wrong_data;
  return json;
}

}  // namespace

Json bench_report(const Problem& problem, const Resources& resources, const Strategy& strategy,
                  const Findings& findings) {
  const double limit = one_sweep_glups(problem, findings.copy_bandwidth());
  Json report = report_heading(problem, resources);
  report.update({{"nodes", resources.nodes.names.size()},
                 {"problem", problem.physics},
                 {"precision", name_of(problem.precision)},
                 {"depth", strategy.tuning.depth},
                 {"overlap", strategy.overlap},
                 {"seconds_per_update", findings.seconds_per_update},
                 {"bytes_per_update", bytes_per_update(problem)}});
  if (const std::optional<Timing>& copy = findings.copy_per_byte) {
    report.update({{"copy_bytes_per_second", 1 / copy->median},
                   {"copy_quartiles", {1 / copy->high, 1 / copy->low}},
                   {"one_sweep_glups", limit}});
  }
  for (const char* list : {"exchange_alone", "whole_steps", "fastest", "median_links", "links"}) {
    report[list] = Json::array();
  }
  for (const auto& [shape, ranking] : findings.exchanges) {
    for (const Measurement& m : ranking) {
      Json entry = json_of(shape, problem.decomposition.ranks());
      entry.update(json_of(m));
      if (m.usable()) entry["bytes_per_second"] = m.bytes_sent / m.timing.median;
      report["exchange_alone"].push_back(entry);
    }
  }
  for (const Measurement& m : findings.steps) {
    Json entry = json_of(m);
    if (m.usable()) {
      entry.update({{"glups", glups_of(problem, m)}, {"share_of_one_sweep_limit", glups_of(problem, m) / limit}});
    }
    report["whole_steps"].push_back(entry);
  }
  for (const auto& [method, buffers] : leaders(findings)) {
    report["fastest"].push_back({{"method", method}, {"buffers", name_of(buffers)}});
  }
  for (const LinkKind& kind : findings.link_kinds) report["median_links"].push_back(figures_of_link(kind));
  for (const LinkTiming& link : findings.links) report["links"].push_back(json_of(link, resources.nodes));
  report.update({{"too_noisy_to_rank", is_too_noisy(findings.steps)},
                 {"all_links", findings.all_links},
                 {"outliers", json_of(findings.outliers, resources.nodes)},
                 {"not_offered", findings.not_offered},
                 {"versions", versions()}});
  return report;
}

}  // namespace halox::app
