// A rank's arrays, in the back end's memory: the fields, and all that their scheme points to.
#pragma once

#include "app/solver/coefficients.hpp"
#include "app/solver/footprint.hpp"
#include "app/solver/timetable.hpp"
#include "kernels/runtime/ipc.hpp"

namespace halox::app {

template <class T>
class Arrays {
 public:
  /// Allocates with room for the strategy's deepest halo. Makes no MPI call.
  Arrays(const Problem& problem, const Resources& resources, int rank, const Strategy& strategy)
      : store_(resources, strategy.in_kernel ? kernels::ipc_page_bytes : 1),
        scheme_{{problem.program, &problem.system()},
                problem.geometry,
                layout_of(problem, rank, strategy.deepest, sizeof(T), resources.backend)},
        timetable_(store_, problem, strategy.deepest, scheme_) {
    add_tables(store_, problem, strategy.deepest, scheme_);
    const kernels::System& system = problem.system();
    for (int slot = 0; slot < system.slots(); ++slot) {
      slots_.push_back(system.has_array(slot) ? store_.allocate(scheme_.layout).data : nullptr);
    }
  }

  [[nodiscard]] const kernels::Scheme<T>& scheme() const { return scheme_; }
  [[nodiscard]] ArrayStore<T>& store() { return store_; }
  [[nodiscard]] Timetable<T>& timetable() { return timetable_; }
  [[nodiscard]] std::size_t fields() const { return scheme_.boundaries.size(); }

  [[nodiscard]] std::span<T* const> slots() const { return slots_; }
  [[nodiscard]] View<T> in_slot(int slot) const { return {slots_[slot], scheme_.layout.shape}; }
  [[nodiscard]] View<T> current(std::size_t field) const { return in_slot(static_cast<int>(field)); }
  /// The step before `current`, unless the system loses its predecessors.
  [[nodiscard]] View<T> predecessor(std::size_t field) const {
    return in_slot(scheme_.system->fields[field].predecessor);
  }

  /// Makes what a round has written current.
  void rotate(int passes, kernels::StageRange stages) {
    for (int pass = 0; pass < passes; ++pass) {
      for (int n = stages.first; n < stages.end; ++n) {
        scheme_.system->stages[n].move_arrays(slots_, next_slots_);
        slots_.swap(next_slots_);
      }
    }
  }

 private:
  ArrayStore<T> store_;
  kernels::Scheme<T> scheme_;
  Timetable<T> timetable_;
  std::vector<T*> slots_;
  std::vector<T*> next_slots_;  ///< Kept, so that rotate() allocates nothing.
};

}  // namespace halox::app
