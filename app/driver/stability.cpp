#include "app/driver/stability.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>
#include <vector>

#include "app/common/words.hpp"

namespace halox::app {
namespace {

constexpr int steps_of_a_first_look = 8;
constexpr int most_steps = 32;
constexpr double least_turn = 0.14;  // In radians.

/// The standard deviation, or 0 where it is lost beside the mean.
double deviation_of(const FieldSummary& field) {
  const double share = field.rms > 0 ? 1 - std::pow(field.mean / field.rms, 2) : 0;
  return share > 1e-12 ? field.rms * std::sqrt(share) : 0;
}

/// What a step does to the mode that dominates a field.
struct Amplification {
  double factor = 1;  ///< Its magnitude.
  double change = 0;  ///< Its distance from 1.

  [[nodiscard]] bool is_of_the_scheme() const {
    const double real_part = (1 + factor * factor - change * change) / 2;
    const double cosine = real_part / factor;
    const bool grows_by_turning = cosine < std::cos(least_turn) && std::abs(real_part - 1) < (factor - 1) / 2;
    return factor > 1 && (cosine < 0.5 || grows_by_turning);
  }
};

/// A field's deviation from its mean, over some steps.
class Course {
 public:
  explicit Course(const FieldSummary& first) : mean_(first.mean), sizes_{deviation_of(first)} {}

  void add(const FieldSummary& field, double rms_change) {
    const double of_the_mean = (field.mean - std::exchange(mean_, field.mean)) / rms_change;
    changes_.push_back(rms_change > 0 ? rms_change * std::sqrt(std::max(1 - of_the_mean * of_the_mean, 0.0)) : 0);
    sizes_.push_back(deviation_of(field));
  }

  /// A standing wave's size swings with its phase. So this averages under a smooth window, with the growth taken out.
  [[nodiscard]] Amplification amplification() const {
    const auto steps = static_cast<double>(changes_.size());
    Amplification found{std::pow(sizes_.back() / sizes_.front(), 1 / steps)};
    for (int refinement = 0; refinement < 3; ++refinement) {
      double before = 0;
      double after = 0;
      double change = 0;
      for (std::size_t n = 0; n < changes_.size(); ++n) {
        const auto step = static_cast<double>(n);
        const double weight = std::sin(std::numbers::pi * (step + 0.5) / steps) / std::pow(found.factor, step);
        const auto weighted_square = [&](double size) { return std::pow(size / sizes_.front() * weight, 2); };
        before += weighted_square(sizes_[n]);
        after += weighted_square(sizes_[n + 1]);
        change += weighted_square(changes_[n]);
      }
      found = {std::sqrt(after / before), std::sqrt(change / before)};
    }
    return found;
  }

 private:
  double mean_;
  std::vector<double> sizes_;
  std::vector<double> changes_;
};

/// From the run's own checks: the last step changed much of the field, and more than an earlier one did.
bool is_suspect(const Problem& problem, const Results& results, std::size_t field) {
  const FieldSummary& summary = results.fields[field];
  const double least_change = least_turn * std::sqrt(problem.cell_count()) * deviation_of(summary);
  const std::vector<Check>& history = results.state.history;
  const auto earlier = std::find_if(history.rbegin(), history.rend(),
                                    [&](const Check& check) { return check.step < results.state.step; });
  return least_change > 0 && summary.change > least_change &&
         (earlier == history.rend() || summary.change > earlier->changes[field]);
}

/// A slow growth could be a beat. It counts only if the run's own checks show it too, at about that rate.
bool is_certain(const Results& results, std::size_t field, double factor) {
  if (std::pow(factor, most_steps) > 4) return true;
  const std::vector<Check>& history = results.state.history;
  const auto growth_since = [&](const Check& check) { return std::pow(factor, results.state.step - check.step); };
  const auto earlier =
      std::find_if(history.rbegin(), history.rend(), [&](const Check& check) { return growth_since(check) > 30; });
  if (earlier == history.rend()) return false;
  const double share =
      std::log(results.fields[field].change / earlier->changes[field]) / std::log(growth_since(*earlier));
  return share > 0.5 && share < 1.5;
}

}  // namespace

std::string why_unstable(const Problem& problem, Solver& solver, const Results& results) {
  const bool is_known_to_be_stable = problem.equation->order() && (!problem.dt_limit || problem.dt <= problem.dt_limit);
  if (is_known_to_be_stable || results.state.step == 0 || results.state.interrupted) return "";
  std::map<std::size_t, Course> suspects;
  for (std::size_t field = 0; field < results.fields.size(); ++field) {
    if (is_suspect(problem, results, field)) suspects.emplace(field, results.fields[field]);
  }
  for (int step = 1; step <= most_steps && !suspects.empty(); ++step) {
    solver.plan_check(1);
    solver.advance(1);
    const std::vector<FieldChange> changes = solver.take_checks().front();
    if (!std::ranges::all_of(changes, &FieldChange::field_is_finite)) break;
    for (auto& [field, course] : suspects)
      course.add(solver.summary(field), changes[field].norm / std::sqrt(problem.cell_count()));
    if (step != steps_of_a_first_look) continue;
    std::erase_if(suspects, [](const auto& suspect) {  // Most are waves that hardly grow.
      const auto [factor, change] = suspect.second.amplification();
      return change < 1 && factor - 1 < change * change / 8;
    });
  }
  for (const auto& [field, course] : suspects) {
    const Amplification found = course.amplification();
    if (!found.is_of_the_scheme() || !is_certain(results, field, found.factor)) continue;
    return fmt::format("the scheme is unstable: {} swings from step to step, and grows {:.4g} times in each; {}",
                       in_quotes(problem.fields[field].name), found.factor,
                       problem.dt ? "lower time.dt, or use a scheme that is stable" : "change the stencil's weights");
  }
  return "";
}

}  // namespace halox::app
