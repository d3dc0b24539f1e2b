// What a problem's steps and integrals read around a cell, and how each field ends at the boundaries.
#pragma once

#include "app/model/problem.hpp"

namespace halox::app {

/// Sets the problem's geometry, that of each field, and its program. dt must be chosen.
void work_out_geometry(const Settings& settings, Problem& problem, InputErrors& errors);

}  // namespace halox::app
