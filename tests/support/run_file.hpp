#pragma once

#include "app/common/failure.hpp"
#include "app/model/pose.hpp"

namespace halox::tests {

inline app::Settings settings_of(const std::string& yaml, const std::vector<std::string>& overrides = {},
                                 int ranks = 1) {
  const auto read = [&](const std::filesystem::path& path) { return path == "run.yaml" ? yaml : app::read_file(path); };
  return app::read_settings({"run.yaml", overrides}, read, app::checks_for(ranks));
}

inline app::Problem problem_of(const app::Settings& settings, int ranks = 1) {
  return preview_problem(settings, ranks);
}

/// The message of the bad input that a run file is; "accepted" if it is none.
inline std::string refusal_of(const std::string& yaml, const std::vector<std::string>& overrides = {}, int ranks = 1) {
  try {
    problem_of(settings_of(yaml, overrides, ranks), ranks);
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
