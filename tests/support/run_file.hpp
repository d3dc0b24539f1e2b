#pragma once

#include "app/failure.hpp"
#include "app/solver/problem.hpp"

namespace halox::tests {

inline app::Settings settings_of(const std::string& yaml, const std::vector<std::string>& overrides = {}) {
  return app::read_settings({"run.yaml", overrides}, [&](const std::filesystem::path& path) {
    return path == "run.yaml" ? yaml : app::read_file(path);
  });
}

inline app::Problem problem_of(const app::Settings& settings, int ranks = 1) {
  const app::Domain domain = split_domain(settings, ranks);
  return pose_problem(settings, domain, largest_material(settings, domain.mesh, {domain.mesh.grid.box()}, 1));
}

/// The message of the bad input that a run file is; "accepted" if it is none.
inline std::string refusal_of(const std::string& yaml, const std::vector<std::string>& overrides = {}, int ranks = 1) {
  try {
    problem_of(settings_of(yaml, overrides), ranks);
    return "accepted";
  } catch (const app::Failure& failure) {
    return failure.status == app::Status::bad_input ? failure.what() : "another status";
  }
}

constexpr const char* small_run = R"(grid:
  cells: [8, 6]
equation:
  type: heat
fields:
  u: {initial: x}
time:
  steps: 10
)";

}  // namespace halox::tests
