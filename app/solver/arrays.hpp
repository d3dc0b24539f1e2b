// A rank's arrays, in the back end's memory: the fields, and the coefficients and boundary values of their scheme.
#pragma once

#include "app/model/sampler.hpp"
#include "app/solver/footprint.hpp"
#include "kernels/runtime/device.hpp"

namespace halox::app {

template <class T>
class Arrays {
 public:
  /// Allocates with room for a halo of `depth` steps. Makes no MPI call.
  Arrays(const Problem& problem, const Resources& resources, int rank, int depth);

  [[nodiscard]] const kernels::Scheme<T>& scheme() const { return scheme_; }
  [[nodiscard]] std::size_t fields() const { return fields_.size(); }
  [[nodiscard]] T* current(std::size_t field) const { return fields_[field][0]; }
  /// The step before `current`. On a GPU, only if that was an advance of its own or the stencil has two levels.
  [[nodiscard]] T* predecessor(std::size_t field) const { return fields_[field][1]; }

  /// What an advance of `steps` steps reads and writes.
  [[nodiscard]] kernels::Levels<T> levels(std::size_t field, int steps) const;
  /// Makes what that advance wrote current.
  void rotate(int steps);

  /// What an exchange of this depth carries. Valid until the next call.
  std::span<const Field> exchanged(int depth);

  /// Sets `box` of an array to a coefficient's values.
  void evaluate(T* array, const Box& box, const Coefficient& coefficient);

  /// Copies the cells of `host` from or to an array.
  void read(const T* array, const View<T>& host);
  void write(T* array, const View<T>& host);
  void read_doubles(const T* array, const View<double>& host);
  void write_doubles(T* array, const View<double>& host);

 private:
  T* allocate(Index elements);
  T* allocate_cells() { return allocate(scheme_.layout.elements) + scheme_.layout.lead; }
  [[nodiscard]] View<T> view(T* array) const { return {array, scheme_.layout.shape}; }
  /// Has compute(first cell, values) set each row of `box`, on all threads.
  template <class Compute>
  void set_rows(T* array, const Box& box, Compute compute);
  void evaluate_faces(const Discretisation& discretisation, const Box& cells);
  kernels::CellTable<T> boundary_values(const BoundaryCondition& condition, int axis, const Box& ghosts);

  Mesh mesh_;
  int threads_;
  bool on_host_;
  std::unique_ptr<kernels::Device> device_;
  std::vector<kernels::Buffer> buffers_;
  kernels::Scheme<T> scheme_;
  std::vector<std::array<T*, 4>> fields_;  ///< The last two only on a GPU, for two levels with a deep halo.
  std::vector<Field> exchanged_;
};

}  // namespace halox::app
