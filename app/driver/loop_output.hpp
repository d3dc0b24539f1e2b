// The output of the time loop. On a GPU, a snapshot is copied out at its step, and written once the steps that follow
// it have been enqueued.
#pragma once

#include <tuple>

#include "app/driver/setup.hpp"
#include "app/io/storage/output_directory.hpp"
#include "app/solver/field_copies.hpp"

namespace halox::app {

/// All calls are collective.
class LoopOutput {
 public:
  LoopOutput(const Job& job, const Setup& setup, OutputDirectory& output, FieldViews fields)
      : job_(job), setup_(setup), output_(output), fields_(std::move(fields)) {}

  /// The host has enqueued a round that ends at `step`.
  void reached(Index step);
  void stopped_at(const LoopState& state, bool is_last);
  /// Writes the snapshot that has been copied out, if there is one.
  void flush();
  /// Leaks the copies, since freeing them would wait for a GPU that may hang. Not collective.
  void abandon() { std::ignore = copies_.release(); }

  /// The part of the output's time in which the GPU was stepping.
  [[nodiscard]] double seconds_beside_steps() const { return seconds_beside_steps_; }

 private:
  /// Makes them at the first call. Not where memory is short.
  bool has_copies();

  const Job& job_;
  const Setup& setup_;
  OutputDirectory& output_;
  FieldViews fields_;
  bool may_have_copies_ = true;
  std::unique_ptr<FieldCopies> copies_;
  std::optional<Index> copied_step_;
  int rounds_since_copy_ = 0;
  double seconds_beside_steps_ = 0;
};

}  // namespace halox::app
