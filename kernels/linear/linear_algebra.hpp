// Who computes in an implicit solve.
#pragma once

#include "kernels/grid/cpu/instruction_sets.hpp"
#include "kernels/linear/linear_operations.hpp"
#include "kernels/stage/backend.hpp"

namespace halox::kernels {

template <class T>
struct Task {
  Operation<T> operation;
  Box cells;
  Halo reach{};  ///< Of what it reads from other tasks.
};

/// Tasks on one level, whose own cells are `block`.
template <class T>
struct LevelPass {
  Box block;
  std::vector<Task<T>> tasks;
};

/// A GPU takes all tasks of such a level with one block of threads.
constexpr Index cells_of_a_small_level = Index{16} * 16 * 16;

template <class T>
class LinearAlgebra {
 public:
  virtual ~LinearAlgebra() = default;

  /// Tasks on one level, whose own cells are `block`. The CPU runs them in one pass; a GPU enqueues them.
  virtual void run(const Box& block, const std::vector<Task<T>>& tasks) = 0;
  /// Gives a call that does the passes of a V-cycle in one launch. They must be on small levels.
  /// It is empty on the CPU.
  virtual std::function<void()> prepare_as_one(std::span<const LevelPass<T>> /*passes*/) { return {}; }
  /// Of the Sums since the last call, in their order. Waits for the device once.
  virtual std::vector<BinnedSum> take_sums() = 0;
};

/// `layout` is the finest level's.
template <class T>
std::unique_ptr<LinearAlgebra<T>> make_cpu_algebra(const Layout& layout, int axes, const Tuning& tuning);
template <class T>
std::unique_ptr<LinearAlgebra<T>> make_cuda_algebra(const Layout& layout, int axes, const Tuning& tuning,
                                                    Stream stream);

/// The CPU's loop for any operation but a sum.
template <class T>
using RunOperation = void (*)(const Operation<T>&, const Box& cells);

template <InstructionSet Set, class T>
RunOperation<T> run_operation_for();

}  // namespace halox::kernels
