// A rank's arrays, in the back end's memory: the fields, and all that their scheme points to.
#pragma once

#include "app/solver/coefficients.hpp"
#include "app/solver/footprint.hpp"
#include "app/solver/timetable.hpp"

namespace halox::app {

template <class T>
class Arrays {
 public:
  /// Allocates with room for a halo of `depth` steps. Makes no MPI call.
  Arrays(const Problem& problem, const Resources& resources, int rank, int depth)
      : store_(resources),
        scheme_{{problem.program, &problem.system()},
                problem.geometry,
                layout_of(problem, rank, depth, sizeof(T), resources.backend)},
        timetable_(store_, problem, depth, scheme_) {
    add_tables(store_, problem, depth, scheme_);
    const kernels::System& system = problem.system();
    for (int slot = 0; slot < system.slots(); ++slot) {
      slots_.push_back(system.has_array(slot, !store_.is_on_host()) ? store_.allocate(scheme_.layout).data : nullptr);
      if (slots_.back() != nullptr && slot >= system.copy_of(0) && !copies_) copies_ = store_.device().make_queue(1);
    }
  }

  [[nodiscard]] const kernels::Scheme<T>& scheme() const { return scheme_; }
  [[nodiscard]] ArrayStore<T>& store() { return store_; }
  [[nodiscard]] Timetable<T>& timetable() { return timetable_; }
  [[nodiscard]] std::size_t fields() const { return scheme_.boundaries.size(); }

  [[nodiscard]] std::span<T* const> slots() const { return slots_; }
  [[nodiscard]] View<T> in_slot(int slot) const { return {slots_[slot], scheme_.layout.shape}; }
  [[nodiscard]] View<T> current(std::size_t field) const { return in_slot(static_cast<int>(field)); }
  /// The step before `current`, for a stencil with two levels. On a GPU, also after a checked step.
  [[nodiscard]] View<T> predecessor(std::size_t field) const {
    return in_slot(scheme_.system->fields[field].predecessor);
  }

  /// On a GPU, before a checked step: copies the fields that it will overwrite.
  void keep_predecessors(Stream stream) {
    if (!copies_) return;
    const kernels::Layout& layout = scheme_.layout;
    const auto start_of = [&](int slot) { return reinterpret_cast<std::byte*>(slots_[slot] - layout.lead); };
    copies_->follow(stream);
    for (int field = 0; field < static_cast<int>(fields()); ++field) {
      const int copy = scheme_.system->copy_of(field);
      if (slots_[copy] != nullptr) copies_->copy(start_of(copy), start_of(field), layout.elements * sizeof(T));
    }
    copies_->precede(stream);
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
  std::unique_ptr<kernels::Queue> copies_;
};

}  // namespace halox::app
