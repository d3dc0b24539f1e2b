// A rank's arrays, in the back end's memory: the fields, and the coefficients and wall values of their scheme.
#pragma once

#include "app/solver/footprint.hpp"
#include "app/solver/sampler.hpp"
#include "kernels/device.hpp"

namespace halox::app {

template <class T>
class Arrays {
 public:
  /// Allocates with room for a halo of `depth` steps. Makes no MPI call.
  Arrays(const Settings& settings, const Problem& problem, const Resources& resources, int rank, int depth);

  [[nodiscard]] const kernels::Scheme<T>& scheme() const { return scheme_; }
  [[nodiscard]] std::size_t fields() const { return fields_.size(); }
  [[nodiscard]] T* current(std::size_t field) const { return fields_[field][0]; }
  /// The step before `current`, if that was an advance of its own or the stencil has two levels.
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

 private:
  T* allocate(Index elements);
  T* allocate_cells() { return allocate(scheme_.layout.elements) + scheme_.layout.lead; }
  [[nodiscard]] View<T> view(T* array) const { return {array, scheme_.layout.shape}; }
  void evaluate_faces(const Discretisation& discretisation, const Box& cells);
  kernels::CellTable<T> wall_values(const WallSettings& wall, int axis, const Box& ghosts);

  Mesh mesh_;
  int threads_;
  std::unique_ptr<kernels::Device> device_;
  std::vector<kernels::Buffer> buffers_;
  kernels::Scheme<T> scheme_;
  std::vector<std::array<T*, 4>> fields_;  ///< The last two only for two levels with a deep halo.
  std::vector<Field> exchanged_;
};

}  // namespace halox::app
