#pragma once

#include <set>

#include "app/solver/problem.hpp"

namespace halox::app {

/// The XDMF that presents the snapshots of these steps to ParaView and VisIt as one time series.
std::string series_of(const Settings& settings, const Problem& problem, const std::set<Index>& steps);

}  // namespace halox::app
