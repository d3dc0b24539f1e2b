// The `output` section.
#pragma once

#include "app/input/settings.hpp"

namespace halox::app {

/// `scope` is that of the integrals.
OutputSettings read_output(const Value& section, const Scope& scope, const std::vector<FieldSettings>& fields);

/// `axes` is 0 where their number is not known.
Probe read_cell(const Value& list, int axes);

}  // namespace halox::app
