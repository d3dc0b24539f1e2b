// A rank's arrays, in the back end's memory: the fields, and all that their scheme points to.
#pragma once

#include "app/solver/footprint.hpp"
#include "app/solver/timetable.hpp"

namespace halox::app {

template <class T>
class Arrays {
 public:
  /// Allocates with room for a halo of `depth` steps. Makes no MPI call.
  Arrays(const Problem& problem, const Resources& resources, int rank, int depth);

  [[nodiscard]] const kernels::Scheme<T>& scheme() const { return scheme_; }
  [[nodiscard]] ArrayStore<T>& store() { return store_; }
  [[nodiscard]] Timetable<T>& timetable() { return timetable_; }
  [[nodiscard]] std::size_t fields() const { return scheme_.boundaries.size(); }

  /// A system's slots, or a stencil's levels.
  [[nodiscard]] std::span<T* const> slots() const { return slots_; }
  [[nodiscard]] View<T> in_slot(int slot) const { return {slots_[slot], scheme_.layout.shape}; }
  [[nodiscard]] View<T> current(std::size_t field) const;
  /// The step before `current`, for a stencil with two levels. On a GPU, also after a checked step.
  [[nodiscard]] View<T> predecessor(std::size_t field) const;

  /// On a GPU, before a checked step: copies the fields that it will overwrite.
  void keep_predecessors(Stream stream);
  /// Makes what a round has written current.
  void rotate(int steps, kernels::StageRange stages);

 private:
  ArrayStore<T> store_;
  kernels::Scheme<T> scheme_;
  Timetable<T> timetable_;
  std::vector<T*> slots_;
  std::unique_ptr<kernels::Queue> copies_;
};

}  // namespace halox::app
