#include "app/output/convergence.hpp"

#include <fmt/format.h>

#include "app/words.hpp"

namespace halox::app {
namespace {

/// The error is about as large as the residual, so above this it reaches the third digit.
constexpr double telling_residual = 1e-3;

std::string no_solution(const Residual& residual) {
  return fmt::format(
      "the problem has no solution: no boundary fixes the level, and the source and the boundary fluxes do not "
      "balance; subtract {:.6g} from equation.source, or make a boundary dirichlet",
      residual.excess_source);
}

/// The step since which the change has not fallen, if that is half the run.
std::optional<Index> stalled_since(const Course& course) {
  if (course.history.size() < 4) return std::nullopt;
  const Check& middle = course.history[course.history.size() / 2 - 1];
  const bool has_fallen = std::ranges::max(course.changes) < (1 - 1e-9) * std::ranges::max(middle.changes);
  return has_fallen ? std::nullopt : std::optional(middle.step);
}

/// For a problem that u = 0 solves. Jacobi's change is in proportion to its residual.
double share_of_first_change(const Course& course, std::size_t field) {
  return course.history.size() < 2 ? 0 : course.changes[field] / course.history.front().changes[field];
}

}  // namespace

std::string why_not_converged(const Settings& settings, const Results& results) {
  const Course& course = results.course;
  if (!settings.time.tolerance || course.converged) return "";
  std::string advice = "allow more steps";
  if (const std::optional<Index> step = stalled_since(course)) {
    advice = fmt::format(
        "it has not fallen since step {}, so there may be no steady state, or the tolerance may lie below rounding",
        *step);
  }
  const std::optional<Residual>& residual = results.fields.front().residual;  // All fields share source and boundary.
  if (residual && residual->least_change >= *settings.time.tolerance && residual->least > 1e-12) {
    advice = no_solution(*residual);
  }
  return fmt::format("time.tolerance {} was not reached in {} steps: the change is still {:.3g}; {}",
                     *settings.time.tolerance, course.step, std::ranges::max(course.changes), advice);
}

std::string doubt_about_solution(const Settings& settings, const Results& results) {
  for (std::size_t field = 0; field < results.fields.size(); ++field) {
    const std::optional<Residual>& residual = results.fields[field].residual;
    if (!residual) continue;
    if (residual->least > telling_residual) return no_solution(*residual);
    const bool is_defined = std::isfinite(residual->relative);
    const double left = is_defined ? residual->relative : share_of_first_change(results.course, field);
    if (results.course.converged && left > telling_residual) {
      return fmt::format(
          "the change is below time.tolerance, but the residual of {} is still {:.3g}{}, so it is not yet a solution; "
          "lower the tolerance{}",
          in_quotes(settings.fields[field].name), left, is_defined ? "" : " of its first",
          settings.grid.precision == Precision::single ? ", or use double precision" : "");
    }
  }
  return "";
}

}  // namespace halox::app
