#include "app/solver/arrays.hpp"

#include "app/solver/coefficients.hpp"

namespace halox::app {

template <class T>
Arrays<T>::Arrays(const Problem& problem, const Resources& resources, int rank, int depth)
    : store_(resources),
      scheme_{problem.discretisation.stencil, problem.geometry,
              layout_of(problem, rank, depth, sizeof(T), resources.backend)},
      timetable_(store_, problem, depth, scheme_) {
  if (problem.program) scheme_.system = {problem.program, &problem.program->system};
  if (!problem.solver) add_coefficients(store_, problem, depth, scheme_);
  for (const bool has_array : slots_with_arrays(problem, depth, !store_.is_on_host())) {
    slots_.push_back(has_array ? store_.allocate(scheme_.layout).data : nullptr);
  }
  if (problem.program) copies_ = store_.device().make_queue(1);
}

template <class T>
View<T> Arrays<T>::current(std::size_t field) const {
  return in_slot(static_cast<int>(scheme_.system ? field : field * kernels::levels_of_a_field));
}

template <class T>
View<T> Arrays<T>::predecessor(std::size_t field) const {
  return in_slot(scheme_.system ? scheme_.system->fields[field].predecessor
                                : static_cast<int>(field * kernels::levels_of_a_field + 1));
}

template <class T>
void Arrays<T>::keep_predecessors(Stream stream) {
  if (!scheme_.system) return;
  const kernels::Layout& layout = scheme_.layout;
  const auto start_of = [&](int slot) { return reinterpret_cast<std::byte*>(slots_[slot] - layout.lead); };
  copies_->follow(stream);
  for (int field = 0; field < static_cast<int>(fields()); ++field) {
    const int copy = scheme_.system->copy_of(field);
    if (slots_[copy] != nullptr) copies_->copy(start_of(copy), start_of(field), layout.elements * sizeof(T));
  }
  copies_->precede(stream);
}

template <class T>
void Arrays<T>::rotate(int steps, kernels::StageRange stages) {
  if (scheme_.system) {
    for (int step = 0; step < steps; ++step) {
      for (int n = stages.first; n < stages.end; ++n) scheme_.system->stages[n].move_arrays(slots_);
    }
    return;
  }
  if (store_.is_on_host() && steps % 2 == 0) return;
  const bool to_spares = !store_.is_on_host() && scheme_.stencil.has_two_levels() && steps > 1;
  for (auto levels = slots_.begin(); levels != slots_.end(); levels += kernels::levels_of_a_field) {
    std::swap(levels[0], levels[to_spares ? 2 : 1]);
    if (to_spares) std::swap(levels[1], levels[3]);
  }
}

template class Arrays<float>;
template class Arrays<double>;

}  // namespace halox::app
