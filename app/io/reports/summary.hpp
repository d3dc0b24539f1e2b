// What a run prints when it ends.
#pragma once

#include "app/solver/results.hpp"

namespace halox::app {

/// "heat3d: heat on 64 x 64 x 64 cells in double, 1 field"
std::string headline(const Problem& problem);

/// "500 of dt = 0.1, to time 50"
std::string steps_text(const Problem& problem, Index steps);

/// The back end, ranks and threads.
std::string hardware_text(const Problem& problem, const Resources& resources);

/// An indented line with a label in its first column.
std::string labelled(std::string_view label, const std::string& text);

/// A line for each of the worst, and for a node that all have in common.
std::string outliers_text(std::vector<Outlier> outliers, const Nodes& nodes);

/// `directory` is empty for a run that writes none.
std::string summary_of(const StrategyModel& model, const std::filesystem::path& directory, const Results& results);

/// "compiled by c++, in 220 ms"
std::string stages_text(const StageOrigin& origin);

}  // namespace halox::app
