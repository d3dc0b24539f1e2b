// The sections that give cells their values: `coefficients`, `fields` and `sources`.
#pragma once

#include "app/input/settings.hpp"

namespace halox::app {

// `equation` is empty after an error in its type.

/// Adds each to `arrays`, which is the scope's, so that the next may use it.
std::vector<NamedFormula> read_coefficients(const Value& section, const Scope& scope, DatasetList& datasets,
                                            NamedArrays& arrays);

Scope boundary_scope(const Scope& scope, const std::optional<EquationSettings>& equation);

std::vector<FieldSettings> read_fields(const Value& section, const Scope& scope,
                                       const std::optional<EquationSettings>& equation, DatasetList& datasets);

/// Complains where a field's own boundary leaves out an axis that is not periodic in the run's.
void refuse_axes_left_out(const Value& section, const Settings& settings);
/// Complains of a field that differs. Where no field has the run's boundary, that becomes the first field's.
void agree_on_periodic_axes(const Value& section, Settings& settings);

std::vector<SourceSettings> read_sources(const Value& list, const Scope& scope,
                                         const std::optional<EquationSettings>& equation, DatasetList& datasets);

}  // namespace halox::app
