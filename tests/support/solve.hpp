// Runs the program's solver inside a test.
#pragma once

#include <string>
#include <vector>

#include "app/solver/results.hpp"

namespace halox::tests {

using Overrides = std::vector<std::string>;

/// Collective. `file` is relative to the project's root.
app::Results solve(MPI_Comm comm, const std::string& file, const Overrides& overrides = {});
app::Results solve_text(MPI_Comm comm, const std::string& yaml, const Overrides& overrides = {});

void expect_validated(const app::Results& results);

/// Of all fields and their statistics, bit for bit.
std::string fingerprint(const app::Results& results);

}  // namespace halox::tests
