// What makes one problem differ from another, as run-file keys with their values in one spelling. References
// and checkpoints record it, so its keys and spellings are part of their formats.
#pragma once

#include <map>
#include <string>

namespace halox::app {

/// The relative difference up to which two numbers that formulas gave are taken for one. A function's last bit
/// may differ between versions, and subtracting nearly equal numbers magnifies that.
constexpr double same_number_tolerance = 1e-11;

using Description = std::map<std::string, std::string>;

struct Settings;

/// The grid, equation, fields and boundaries. `cells` is the whole grid's.
Description describe_physics(const Settings& settings, const std::string& cells);
/// Those, and all else that a summary of the results depends on.
Description describe_run(const Settings& settings, const std::string& cells);

/// A clause such as "grid.cells is 8 x 8 there and 16 x 16 here"; empty if there is no difference.
std::string first_difference(const Description& there, const Description& here);

}  // namespace halox::app
