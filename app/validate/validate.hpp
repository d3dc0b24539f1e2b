#pragma once

#include "app/common/field_view.hpp"
#include "app/solver/results.hpp"
#include "app/validate/serial.hpp"

namespace halox::app {

/// The fields of a reference snapshot.
struct StoredFields {
  std::string source{};
  std::optional<double> step{};
  std::map<std::string, CellVisitor> read{};  ///< By the field's name.
};

/// Makes every comparison that the run file asks for. Collective, with the same result on all ranks. `serial` is
/// the leader's alone.
Validation validate(const Job& job, const Problem& problem, const ValidateSettings& wanted, const Results& results,
                    const std::vector<FieldView>& fields, const StoredFields& snapshot, const Recomputed& serial);

}  // namespace halox::app
