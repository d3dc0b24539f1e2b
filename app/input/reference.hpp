// A summary of expected results: any part of a report's `steps`, `time`, `fields`, `integrals` and `history`.
#pragma once

#include <cstdint>

#include "app/input/description.hpp"
#include "app/input/value.hpp"

namespace halox::app {

constexpr int reference_format = 1;

struct Probe {
  Index3 cell;
  Place place;
};

struct ExpectedProbe {
  Index3 cell;
  double value;
};

struct ExpectedField {
  std::size_t field = 0;
  std::optional<double> min{};
  std::optional<double> max{};
  std::optional<double> mean{};
  std::optional<double> rms{};
  std::optional<double> change{};
  std::optional<double> residual{};
  std::vector<ExpectedProbe> probes{};
  std::optional<std::uint64_t> checksum{};
};

struct ExpectedChange {
  Index step;
  std::size_t field;
  double change;
  Place place;
};

struct ExpectedIntegral {
  std::optional<Index> step;  ///< Of a check; none for the end.
  std::size_t integral;
  double value;
};

struct Reference {
  Place place;  ///< Of validate.reference in the run file.
  std::string source{};
  std::optional<Description> problem{};  ///< Only a written reference has it.
  std::optional<Index> steps{};
  std::optional<double> time{};
  std::vector<ExpectedField> fields{};
  std::vector<ExpectedChange> history{};
  std::vector<ExpectedIntegral> integrals{};
};

/// The number of the field that an entry's key names. Complains if there is none.
std::optional<std::size_t> field_number(const Value& entry, const std::vector<std::string>& field_names);

/// The `problem` entry alone, if there is one.
std::optional<Description> read_recorded_problem(const Value& summary);

/// Complains of a field, probe or integral that the run lacks, and of a summary that compares nothing.
void read_expected_values(const Value& summary, const std::vector<std::string>& field_names,
                          const std::vector<Probe>& probes, const std::vector<NamedFormula>& integrals,
                          Reference& reference);

}  // namespace halox::app
