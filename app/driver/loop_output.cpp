#include "app/driver/loop_output.hpp"

#include "app/solver/footprint.hpp"
#include "comm/methods/backlog.hpp"

namespace halox::app {

void LoopOutput::reached(Index step) {
  if (!copied_step_) return;
  const Problem& problem = setup_.problem;
  const bool host_will_wait = step % problem.time.check_every == 0 || step == problem.steps ||
                              step == output_.next_stop(*copied_step_) ||
                              ++rounds_since_copy_ == detail::Backlog::most_exchanges;
  if (host_will_wait) flush();
}

void LoopOutput::stopped_at(const LoopState& state, bool is_last) {
  flush();
  if (is_last || state.interrupted || !output_.has_only_a_snapshot_due(state.step) || !has_copies()) {
    return output_.write_what_is_due(fields_, state, is_last);
  }
  copies_->start();
  copied_step_ = state.step;
  rounds_since_copy_ = 0;
}

void LoopOutput::flush() {
  const std::optional<Index> step = std::exchange(copied_step_, std::nullopt);
  if (!step || !copies_) return;
  seconds_beside_steps_ +=
      copies_->read([&](const std::vector<FieldView>& fields) { output_.write_snapshot(fields, *step); });
}

bool LoopOutput::has_copies() {
  // The host waits in every iteration of a solve, so it could enqueue nothing ahead.
  if (!std::exchange(may_have_copies_, false) || !fields_.stream || setup_.problem.solver) return copies_ != nullptr;
  const Box block = setup_.problem.decomposition.block(job_.rank());
  const auto bytes = static_cast<double>(FieldCopies::bytes_for(fields_, block));
  Footprint needed = footprint_of(setup_.problem, setup_.strategy, job_.rank());
  needed.host_bytes += 2 * bytes;  // Pinned memory cannot be swapped, so it takes at most half of what is left.
  if (!shortage_of_memory(job_, setup_.resources, needed).empty()) return false;
  needed.device_bytes += bytes;
  const bool stops_on_gpu = shortage_of_memory(job_, setup_.resources, needed).empty();
  try {
    job_.together([&] { copies_ = std::make_unique<FieldCopies>(fields_, block, stops_on_gpu); });
  } catch (const Failure&) {
    copies_.reset();
  }
  return copies_ != nullptr;
}

}  // namespace halox::app
