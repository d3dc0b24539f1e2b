#include "app/validate/summary_comparison.hpp"

#include <fmt/format.h>

#include <cmath>

#include "app/common/words.hpp"

namespace halox::app {
namespace {

class Comparer {
 public:
  void compare(const std::string& quantity, double actual, const std::optional<double>& expected, double allowed) {
    if (!expected) return;
    // Written so that NaN fails.
    record(std::abs(actual - *expected) <= allowed,
           fmt::format("{} is {} and the reference has {}; they may differ by {:.3g}", quantity, actual, *expected,
                       allowed));
  }

  void record(bool passed, const std::string& failure) {
    ++compared;
    if (!passed) failures.push_back(failure);
  }

  Index compared = 0;
  std::vector<std::string> failures;
};

void compare_integral(const Problem& problem, const ExpectedIntegral& expected, double tolerance,
                      const Results& results, Comparer& comparer) {
  std::string quantity = "integrals." + problem.integrals[expected.integral].name;
  std::optional<Integral> actual = results.integrals[expected.integral];
  if (expected.step) {
    const auto check = std::ranges::find(results.state.history, *expected.step, &Check::step);
    quantity += fmt::format(" at step {}", *expected.step);
    actual = check == results.state.history.end() ? std::nullopt : check->integrals[expected.integral];
  }
  if (!actual) return comparer.record(false, quantity + " is missing from the history");
  comparer.compare(quantity, actual->value, expected.value, tolerance * actual->magnitude);
}

}  // namespace

void compare_with_summary(const Problem& problem, const Reference& reference, double tolerance, const Results& results,
                          Validation& validation) {
  const double epsilon = problem.precision == Precision::single ? std::numeric_limits<float>::epsilon()
                                                                : std::numeric_limits<double>::epsilon();
  // A change is a difference of two rounded fields, so it cannot be known more finely than they are.
  const auto allowed_change = [&](std::size_t field, double expected) {
    const auto cells = problem.cell_count();
    return tolerance * std::abs(expected) + 4 * epsilon * results.fields[field].magnitude() * std::sqrt(cells);
  };

  Comparer comparer;
  const LoopState& state = results.state;
  if (reference.steps) {
    comparer.record(state.step == *reference.steps,
                    fmt::format("steps is {} and the reference has {}", state.step, *reference.steps));
  }
  comparer.compare("time", problem.time_at(state.step), reference.time,
                   std::max(tolerance, 1e-14) * problem.time_at(state.step));

  for (const ExpectedField& expected : reference.fields) {
    const FieldSummary& actual = results.fields[expected.field];
    const std::string name = "fields." + problem.fields[expected.field].name + ".";
    const double allowed = tolerance * actual.magnitude();
    comparer.compare(name + "min", actual.min, expected.min, allowed);
    comparer.compare(name + "max", actual.max, expected.max, allowed);
    comparer.compare(name + "mean", actual.mean, expected.mean, allowed);
    comparer.compare(name + "rms", actual.rms, expected.rms, allowed);
    comparer.compare(name + "change", actual.change, expected.change,
                     allowed_change(expected.field, expected.change.value_or(0)));
    const Residual residual = actual.residual.value_or(Residual{.relative = NAN});
    const double rounding = residual.first_change > 0 ? 4 * epsilon * actual.magnitude() / residual.first_change : 0;
    comparer.compare(name + "residual", residual.relative, expected.residual, tolerance * residual.relative + rounding);
    for (std::size_t n = 0; n < expected.probes.size(); ++n) {
      comparer.compare(
          fmt::format("{}probes[{}], at cell {},", name, n, cell_text(expected.probes[n].cell, problem.mesh.axes)),
          actual.probes[n], expected.probes[n].value, allowed);
    }
    if (expected.checksum) {
      comparer.record(actual.checksum == *expected.checksum,
                      fmt::format("{}checksum is {:016x} and the reference has {:016x}", name, actual.checksum,
                                  *expected.checksum));
    }
  }

  for (const ExpectedChange& expected : reference.history) {
    const std::string quantity =
        fmt::format("the change of {} at step {}", problem.fields[expected.field].name, expected.step);
    const auto check = std::ranges::lower_bound(state.history, expected.step, {}, &Check::step);
    if (check == state.history.end() || check->step != expected.step) {
      const std::string cause = expected.step > state.step ? fmt::format("the run ended at step {}", state.step)
                                                           : "the history from before the restart lacks it";
      comparer.record(false, quantity + " is missing: " + cause);
    } else {
      comparer.compare(quantity, check->changes[expected.field], expected.change,
                       allowed_change(expected.field, expected.change));
    }
  }

  for (const ExpectedIntegral& expected : reference.integrals) {
    compare_integral(problem, expected, tolerance, results, comparer);
  }

  if (comparer.failures.empty()) {
    validation.passed.push_back(fmt::format("{} of {}", counted(comparer.compared, "value"), reference.source));
  }
  validation.failed.insert(validation.failed.end(), comparer.failures.begin(), comparer.failures.end());
}

}  // namespace halox::app
