// What differs from step to step: boundary values, sources and uniforms on their way in, and traces on their way out.
// The back end's memory holds them for many steps, a row for each, so that a GPU rarely waits for the host.
#pragma once

#include "app/model/problem.hpp"
#include "app/solver/array_store.hpp"
#include "kernels/stage/backend.hpp"

namespace halox::app {

/// Makes no MPI call, and refills at the same steps on all ranks. Its last two functions need an idle device.
template <class T>
class Timetable {
 public:
  /// Gives the scheme its boundaries, sources, receivers and uniforms. What never changes is set now.
  Timetable(ArrayStore<T>& store, const Problem& problem, int depth, kernels::Scheme<T>& scheme);

  /// Steps count from 0.
  [[nodiscard]] bool holds(Index step, int steps) const {
    return rows_ == 0 || (step >= first_ && step + steps <= end_);
  }
  [[nodiscard]] Index row_of(Index step) const { return rows_ == 0 ? 0 : step - first_; }

  /// Begins anew at `step`, with nothing recorded.
  void start_at(Index step);
  /// Holds at least these steps afterwards. Throws bad input for a value that is not finite.
  void turn_to(Index step, int steps);
  /// What the scheme's receivers have recorded since the last call, before `step`: by step, field and receiver.
  std::vector<double> take_traces(Index step);

 private:
  using Compute = std::function<void(Index step, std::span<T> row)>;

  struct Input {
    kernels::StepRows<T> rows;
    Compute compute;
  };

  kernels::StepRows<T> add_input(Index length, bool varies, const Compute& compute);
  kernels::CellTable<T> add_boundary(const BoundaryCondition& condition, int axis, const Box& ghosts);
  void add_boundaries(kernels::Scheme<T>& scheme);
  void add_sources(kernels::Scheme<T>& scheme);
  void add_uniforms(kernels::Scheme<T>& scheme);
  void keep_traces(Index step);

  ArrayStore<T>& store_;
  const Problem& problem_;
  int depth_;
  Index rows_;  ///< 0 where all steps are alike.
  Index first_ = 0;
  Index end_ = 0;
  std::vector<Input> inputs_;
  kernels::StepRows<T> traces_;
  Index first_not_kept_ = 0;
  std::vector<double> kept_;
};

/// The numbers of the receivers in a block, in memory order.
std::vector<Index> receivers_in(const Box& block, const Problem& problem);

}  // namespace halox::app
