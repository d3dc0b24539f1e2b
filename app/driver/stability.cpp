#include "app/driver/stability.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>
#include <vector>

#include "app/common/chunks.hpp"
#include "app/common/words.hpp"

namespace halox::app {
namespace {

constexpr int steps_of_a_first_look = 8;
constexpr int most_steps = 32;
constexpr double least_turn = 0.14;  // In radians.

/// What a step does to the mode that dominates a field.
struct Amplification {
  double factor = 1;  ///< Its magnitude.
  double change = 0;  ///< Its distance from 1.

  /// `roughness` is that of the field; see roughness_of().
  [[nodiscard]] bool is_of_the_scheme(double roughness) const {
    const double real_part = (1 + factor * factor - change * change) / 2;
    const double cosine = real_part / factor;
    const bool is_unresolved = roughness > 1;  // Its wavelength is under six cells.
    const bool alternates = roughness > 3.3;
    const bool grows_by_turning =
        cosine < std::cos(least_turn) && std::abs(real_part - 1) < (factor - 1) / (is_unresolved ? 2 : 20);
    const bool is_an_unresolved_wave = is_unresolved && change > 3 * (factor - 1);
    return factor > 1 && (cosine < 0.5 || grows_by_turning || alternates || is_an_unresolved_wave);
  }
};

/// What is left of a field without its mean; or the mean of a uniform field.
double size_of(const FieldSummary& field) { return field.min == field.max ? std::abs(field.mean) : field.deviation(); }

/// A field's size over some steps.
class Course {
 public:
  explicit Course(const FieldSummary& first) : mean_(first.mean), sizes_{size_of(first)} {}

  void add(const FieldSummary& field, double rms_change) {
    const double of_the_mean =
        field.min == field.max ? 0 : (field.mean - std::exchange(mean_, field.mean)) / rms_change;
    changes_.push_back(rms_change > 0 ? rms_change * std::sqrt(std::max(1 - of_the_mean * of_the_mean, 0.0)) : 0);
    sizes_.push_back(size_of(field));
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

/// The mean square difference between neighbouring cells, over the variance, along the axis where that is largest. It
/// is near 0 for a smooth field, 2 for noise, and 4 for a field that alternates from cell to cell.
double roughness_of(const Job& job, const Problem& problem, Solver& solver, std::size_t field) {
  const double deviation = solver.summary(field).deviation();
  const bool couples_cells = std::ranges::any_of(problem.system().stages, [](const kernels::Stage& stage) {
    return stage.reach.low != Index3{} || stage.reach.high != Index3{};
  });
  if (deviation == 0 || !couples_cells) return 0;

  std::array<double, 3> squares{};
  std::array<double, 3> pairs{};
  std::vector<double> values;
  for_each_brick(problem.decomposition.block(job.rank()), Index{1} << 19U, [&](const Box& brick) {
    values.resize(brick.volume());
    const View<double> cells{values.data(), ArrayShape::dense(brick)};
    solver.views().current[field].read(cells);
    for (int axis = 0; axis < problem.mesh.axes; ++axis) {
      for_each_cell(brick.with_range(axis, brick.lo[axis] + 1, brick.hi[axis]), [&](const Index3& cell) {
        squares[axis] += std::pow((cells[cell] - *(&cells[cell] - cells.shape.strides()[axis])) / deviation, 2);
        ++pairs[axis];
      });
    }
  });
  double roughness = 0;
  for (int axis = 0; axis < problem.mesh.axes; ++axis) {
    roughness = std::max(roughness, job.total(squares[axis]) / std::max(job.total(pairs[axis]), 1.0));
  }
  return roughness;
}

/// The factor by which a step's change has grown in each step, if the run's last two quarters both show a large growth
/// at about one rate. Otherwise 1.
double steady_growth(const Results& results, std::size_t field) {
  const std::vector<Check>& history = results.state.history;
  if (history.size() < 4) return 1;
  const Check& middle = history[history.size() / 2 - 1];
  const Check& later = history[history.size() * 3 / 4 - 1];
  const auto rate = [&](const Check& from, const Check& to) {
    const double growth = to.changes[field] / from.changes[field];
    return std::isfinite(growth) && growth > 30 ? std::log(growth) / static_cast<double>(to.step - from.step) : 0;
  };
  const double earlier_rate = rate(middle, later);
  const double last_rate = rate(later, history.back());
  const bool is_steady = earlier_rate < 2 * last_rate && last_rate < 2 * earlier_rate;
  return is_steady ? std::exp(rate(middle, history.back())) : 1;
}

/// From the run's own checks: the last step changed much of the field, and more than an earlier one did.
bool changes_quickly(const Problem& problem, const Results& results, std::size_t field) {
  const FieldSummary& summary = results.fields[field];
  const double least_change = least_turn * std::sqrt(problem.cell_count()) * size_of(summary);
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

std::string why_unstable(const Job& job, const Problem& problem, Solver& solver, const Results& results) {
  const bool is_known_to_be_stable = problem.equation.order && (!problem.dt_limit || problem.dt <= problem.dt_limit);
  if (is_known_to_be_stable || results.state.step == 0 || results.state.interrupted) return "";
  std::map<std::size_t, Course> suspects;
  for (std::size_t field = 0; field < results.fields.size(); ++field) {
    if (changes_quickly(problem, results, field) || steady_growth(results, field) > 1) {
      suspects.emplace(field, results.fields[field]);
    }
  }
  for (int step = 1; step <= most_steps && !suspects.empty(); ++step) {
    solver.plan_check(1);
    solver.advance(1);
    const std::vector<FieldChange> changes = solver.take_checks().front();
    if (!std::ranges::all_of(changes, [](const FieldChange& change) { return std::isfinite(change.norm); })) break;
    for (auto& [field, course] : suspects) {
      course.add(solver.summary(field), changes[field].norm / std::sqrt(problem.cell_count()));
    }
    if (step != steps_of_a_first_look) continue;
    std::erase_if(suspects, [&](const auto& suspect) {  // Most are waves that hardly grow.
      const auto [factor, change] = suspect.second.amplification();
      return change < 1 && factor - 1 < change * change / 8 && steady_growth(results, suspect.first) == 1;
    });
  }
  for (const auto& [field, course] : suspects) {
    Amplification found = course.amplification();
    // Over a few steps, a slow growth is hidden by the swing of a standing wave.
    const double steady = steady_growth(results, field);
    if (steady > 1 && std::pow(found.factor, most_steps) < 4) found.factor = std::max(found.factor, steady);
    const bool grows = steady > 1 || is_certain(results, field, found.factor);
    if (!grows || !found.is_of_the_scheme(roughness_of(job, problem, solver, field))) continue;
    return fmt::format("the scheme is unstable: {} oscillates, and grows {:.4g} times in each step; {}",
                       in_quotes(problem.fields[field].name), found.factor,
                       problem.dt ? "lower time.dt, or use a scheme that is stable" : "change the stencil's weights");
  }
  return "";
}

}  // namespace halox::app
