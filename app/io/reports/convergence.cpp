#include "app/io/reports/convergence.hpp"

#include <fmt/format.h>

#include "app/common/words.hpp"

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
std::optional<Index> stalled_since(const LoopState& state) {
  if (state.history.size() < 4) return std::nullopt;
  const Check& middle = state.history[state.history.size() / 2 - 1];
  const bool has_fallen = std::ranges::max(state.changes) < (1 - 1e-9) * std::ranges::max(middle.changes);
  return has_fallen ? std::nullopt : std::optional(middle.step);
}

/// For a problem that u = 0 solves. Jacobi's change is in proportion to its residual.
double share_of_first_change(const LoopState& state, std::size_t field) {
  return state.history.size() < 2 ? 0 : state.changes[field] / state.history.front().changes[field];
}

std::string why_no_right_answer(const Problem& problem, const LoopState& state) {
  const SolverSettings& solver = *problem.solver;
  const std::string what = fmt::format("{} did not reach the solution for {} in step {}", solver.method(),
                                       in_quotes(problem.fields[state.solves.field].name), state.step);
  return fmt::format(
      "{}: its error cannot be bounded in {} precision with a diffusivity from {:.3g} to {:.3g}; {}lower that "
      "contrast, "
      "or give a solver.tolerance, which bounds only the residual",
      what, name_of(problem.precision), problem.least_material, problem.largest_material,
      problem.precision == Precision::single ? "use double, " : "");
}

std::string why_the_solve_failed(const Problem& problem, const LoopState& state) {
  const SolverSettings& solver = *problem.solver;
  const std::string what =
      fmt::format("{} did not reach {} in step {}: the true residual of {}", solver.method(),
                  solver.bounds_the_error ? "the solution" : fmt::format("solver.tolerance {}", solver.tolerance),
                  state.step, in_quotes(problem.fields[state.solves.field].name));
  if (!std::isfinite(state.solves.residual)) return what + " overflows; rescale the units";
  if (state.solves.end == SolveRecord::End::limit) {
    return fmt::format("{} is still {:.3g} at the limit of {}; raise solver.max_iterations{}", what,
                       state.solves.residual, counted(solver.max_iterations, "iteration"),
                       solver.uses_multigrid ? "" : ", or use multigrid");
  }
  if (solver.bounds_the_error) return why_no_right_answer(problem, state);
  return fmt::format("{} stalls at {:.3g}, since the field is rounded to {} precision; raise or remove the tolerance{}",
                     what, state.solves.residual, name_of(problem.precision),
                     problem.precision == Precision::single ? ", or use double" : "");
}

}  // namespace

std::string why_not_converged(const Problem& problem, const Results& results) {
  const LoopState& state = results.state;
  if (state.solves.has_failed()) return why_the_solve_failed(problem, state);
  if (!problem.time.tolerance || state.converged) return "";
  std::string advice = "allow more steps";
  if (const std::optional<Index> step = stalled_since(state)) {
    advice = fmt::format(
        "it has not fallen since step {}, so there may be no steady state, or the tolerance may lie below rounding",
        *step);
  }
  const std::optional<Residual>& residual = results.fields.front().residual;  // All fields share source and boundary.
  if (residual && residual->least_change >= *problem.time.tolerance && residual->least > 1e-12) {
    advice = no_solution(*residual);
  }
  return fmt::format("time.tolerance {} was not reached in {} steps: the change is still {:.3g}; {}",
                     *problem.time.tolerance, state.step, std::ranges::max(state.changes), advice);
}

std::string doubt_about_solution(const Problem& problem, const Results& results) {
  for (std::size_t field = 0; field < results.fields.size(); ++field) {
    const std::optional<Residual>& residual = results.fields[field].residual;
    if (!residual || problem.solver) continue;
    if (residual->least > telling_residual) return no_solution(*residual);
    const bool is_defined = std::isfinite(residual->relative);
    const double left = is_defined ? residual->relative : share_of_first_change(results.state, field);
    if (results.state.converged && left > telling_residual) {
      return fmt::format(
          "the change is below time.tolerance, but the residual of {} is still {:.3g}{}, so it is not yet a solution; "
          "lower the tolerance{}",
          in_quotes(problem.fields[field].name), left, is_defined ? "" : " of its first",
          problem.precision == Precision::single ? ", or use double precision" : "");
    }
  }
  return "";
}

}  // namespace halox::app
