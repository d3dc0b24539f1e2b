// One multigrid V-cycle from zero, as CG's preconditioner. It is symmetric and positive definite: the same sweeps come
// before and after each correction, and the restriction is the transpose of the prolongation.
#pragma once

#include <numbers>

#include "app/solver/implicit/hierarchy.hpp"

namespace halox::app {

template <class T>
class VCycle {
 public:
  using Tasks = typename Workspace<T>::Tasks;

  /// Collective. `is_singular` where no boundary fixes the level of the solution.
  VCycle(Workspace<T>& work, const std::vector<Level<T>>& levels, bool is_singular) : work_(work), levels_(levels) {
    const std::size_t coarsest = levels_.size() - 1;
    if (coarsest == 0) return;
    for (std::size_t n = 0; n < coarsest; ++n) go_down(n);
    if (const Level<T>& one_cell = levels_.back(); !is_singular) {
      add_pass(coarsest,
               {{kernels::Relaxation<T, true>{one_cell.matrix, 1, one_cell.b, one_cell.b, one_cell.solution()},
                 one_cell.block}});
    }
    for (std::size_t n = coarsest; n-- > 0;) go_up(n);
    work.job.together([&] { join_small_levels(); });
  }

  /// From the finest level's b to its solution, with one layer of ghosts. `afterwards` is fused into the last pass.
  void apply(const Tasks& afterwards) {
    for (const Step& step : steps_) {
      Tasks tasks = step.tasks;
      if (&step == &steps_.back()) tasks.insert(tasks.end(), afterwards.begin(), afterwards.end());
      if (step.exchange) work_.exchange(step.level, *step.exchange);
      if (step.launch) work_.as_stencil(step.level, step.launch);
      if (!tasks.empty()) work_.run(step.level, levels_[step.level].block, tasks);
    }
  }

 private:
  /// An exchange, a pass over one level, or one launch for several passes.
  struct Step {
    std::size_t level;
    std::optional<std::size_t> exchange{};
    Tasks tasks{};
    std::function<void()> launch{};
  };

  void add_pass(std::size_t level, Tasks tasks) { steps_.push_back({.level = level, .tasks = std::move(tasks)}); }

  /// A level that lies on one rank, between boundaries, has no ghosts to exchange.
  void add_exchange(std::size_t level, std::size_t exchange) {
    const bool has_ghosts = work_.costs[level].ranks > 1 || std::ranges::count(levels_[level].grid.periodic, true) > 0;
    if (has_ghosts) steps_.push_back({level, exchange});
  }

  /// On a GPU, the passes on small levels between two exchanges become one launch.
  void join_small_levels() {
    const auto is_small = [&](const Step& step) {
      return !step.exchange && levels_[step.level].block.volume() <= kernels::cells_of_a_small_level;
    };
    for (auto first = steps_.begin(); (first = std::find_if(first, steps_.end(), is_small)) != steps_.end(); ++first) {
      const auto end = std::find_if_not(first, steps_.end(), is_small);
      std::vector<kernels::LevelPass<T>> passes;
      for (auto step = first; step != end; ++step) passes.push_back({levels_[step->level].block, step->tasks});
      const std::function<void()> launch = work_.prepare_as_one(passes);
      if (!launch) return;
      *first = {.level = first->level, .launch = launch};
      steps_.erase(first + 1, end);
    }
  }

  /// Jacobi's weights are the inverse roots of a Chebyshev polynomial. Together the sweeps then damp best the
  /// eigenvalues that the next level cannot see, which lie from about 1 / axes to 2. CG mends a start slightly above
  /// that, and gains by it.
  [[nodiscard]] T weight_of(int sweep) const {
    constexpr std::array<double, smoothing_sweeps> cosines{-std::numbers::sqrt3 / 2, 0, std::numbers::sqrt3 / 2};
    const double lowest = 1.2 / levels_.front().axes;
    return static_cast<T>(1 / ((2 + lowest) / 2 + (2 - lowest) / 2 * cosines[sweep]));
  }

  [[nodiscard]] kernels::Task<T> relaxation(const Level<T>& level, int sweep, int from, const Box& cells) const {
    return {kernels::Relaxation<T, false>{level.matrix, weight_of(sweep), level.b, level.x[from % 2],
                                          level.x[1 - from % 2]},
            cells, Halo::uniform(1, level.axes)};
  }

  // Each sweep covers one layer of ghosts less. The last coarse cell may have a child in the next block.
  void go_down(std::size_t n) {
    const Level<T>& level = levels_[n];
    const Level<T>& coarse = levels_[n + 1];
    add_exchange(n, level.exchange_down);
    const auto cells_of = [&](int sweep) {
      return level.around(smoothing_sweeps - sweep, smoothing_sweeps - sweep + 1);
    };
    Tasks tasks{{kernels::Relaxation<T, true>{level.matrix, weight_of(0), level.b, level.b, level.x[0]}, cells_of(0)}};
    for (int sweep = 1; sweep < smoothing_sweeps; ++sweep) {
      tasks.push_back(relaxation(level, sweep, sweep - 1, cells_of(sweep)));
    }

    const Box children{level.to_next.first_child(coarse.block.lo), level.to_next.first_child(coarse.block.hi)};
    T* const defect = level.x[smoothing_sweeps % 2];
    tasks.push_back(
        {kernels::Defect<T>{level.matrix, level.b, level.smoothed(), defect}, children, Halo::uniform(1, level.axes)});
    tasks.push_back({kernels::Restriction<T>{level.to_next, {defect, level.matrix.shape}, coarse.view(coarse.b)},
                     children,
                     {.low = Halo::uniform(1, level.axes).low}});
    add_pass(n, tasks);
  }

  void go_up(std::size_t n) {
    const Level<T>& level = levels_[n];
    const Level<T>& coarse = levels_[n + 1];
    const bool is_carried = level.carrier != nullptr;
    if (is_carried && !coarse.block.empty()) {
      add_pass(n, {{kernels::Prolongation<T, false>{level.parent_places, coarse.solution(), level.view(level.carrier)},
                    level.block}});
    }
    add_exchange(n, level.exchange_up);

    const int ghosts = smoothing_sweeps + (n == 0 ? 1 : 0);
    Tasks tasks{
        {kernels::Prolongation<T, true>{is_carried ? level.first_child_places : level.parent_places,
                                        is_carried ? level.carrier : coarse.solution(), level.view(level.smoothed())},
         level.around(ghosts)}};
    for (int sweep = 0; sweep < smoothing_sweeps; ++sweep) {
      tasks.push_back(relaxation(level, sweep, smoothing_sweeps - 1 + sweep, level.around(ghosts - 1 - sweep)));
    }
    add_pass(n, tasks);
  }

  Workspace<T>& work_;
  const std::vector<Level<T>>& levels_;
  std::vector<Step> steps_;
};

}  // namespace halox::app
