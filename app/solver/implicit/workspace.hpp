// What the parts of an implicit solve work with: the back end, the exchanges and the global sums. It times each.
#pragma once

#include "app/job/watchdog.hpp"
#include "app/solver/array_store.hpp"
#include "app/solver/results.hpp"
#include "kernels/runtime/stopwatch.hpp"
#include "kernels/stencil/linear_algebra.hpp"

namespace halox::app {

inline std::vector<Field> arrays_of(const std::vector<DistributedField>& fields) {
  std::vector<Field> arrays;
  for (const DistributedField& one : fields) arrays.push_back(one.field);
  return arrays;
}

template <class T>
class Workspace {
 public:
  using Tasks = std::vector<kernels::Task<T>>;

  /// Makes no MPI call.
  Workspace(const Job& job, Watchdog& watchdog, const Problem& problem, const Resources& resources,
            const kernels::Layout& finest, const kernels::Tuning& tuning)
      : job(job),
        watchdog(watchdog),
        problem(problem),
        finest(finest),
        store(resources),
        index_store(resources),
        queue_(store.device().make_queue(1)),
        algebra_(store.is_on_host() ? kernels::make_cpu_algebra<T>(finest, problem.mesh.axes, tuning)
                                    : kernels::make_cuda_algebra<T>(finest, problem.mesh.axes, tuning, stream())) {}

  [[nodiscard]] Stream stream() const { return queue_->stream(); }
  void finish() { queue_->finish(); }

  void run(std::size_t level, const Box& block, const Tasks& tasks) {
    const kernels::Stopwatch watch;
    algebra_->run(block, tasks);
    costs[level].stencil += watch.seconds();
  }

  /// Returns the number of an exchange that each strategy will make.
  std::size_t plan_exchange(std::vector<DistributedField> fields) {
    arrays_of_planned_.push_back(arrays_of(fields));
    planned.push_back(std::move(fields));
    return planned.size() - 1;
  }

  void exchange(std::size_t level, std::size_t number) {
    const kernels::Stopwatch watch;
    const Watchdog::Watch watched(watchdog, Watchdog::Call::exchange);
    exchanges[number].run(arrays_of_planned_[number], stream());
    costs[level].halo += watch.seconds();
  }

  /// Over all ranks, of the sums that have run since the last call.
  std::vector<kernels::BinnedSum> totals() {
    const kernels::Stopwatch watch;
    const Watchdog::Watch watched(watchdog, Watchdog::Call::reduction);
    std::vector<kernels::BinnedSum> sums = algebra_->take_sums();
    job.add_up(std::span(sums));
    costs.front().sums += watch.seconds();
    return sums;
  }

  const Job& job;
  Watchdog& watchdog;
  const Problem& problem;
  const kernels::Layout finest;
  ArrayStore<T> store;
  ArrayStore<Index> index_store;
  std::vector<std::vector<DistributedField>> planned;
  std::span<Exchange> exchanges;  ///< The planned ones, of the strategy in use.
  std::vector<LevelCost> costs;

 private:
  std::vector<std::vector<Field>> arrays_of_planned_;
  std::unique_ptr<kernels::Queue> queue_;
  std::unique_ptr<kernels::LinearAlgebra<T>> algebra_;
};

}  // namespace halox::app
