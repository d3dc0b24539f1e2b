#include "comm/methods/backlog.hpp"

#include <set>

#include "comm/methods/stream_method.hpp"

namespace halox::detail {
namespace {

std::set<Backlog*>& all_backlogs() {
  static auto& all = *new std::set<Backlog*>;  // Never destroyed, since a static exchange may outlive it.
  return all;
}

}  // namespace

Backlog::Backlog(kernels::Device& device, int rank, std::vector<int> neighbors, const Poller& poller,
                 std::function<void()> while_waiting, std::function<void()> halt)
    : rank_(rank),
      neighbors_(std::move(neighbors)),
      poller_(poller),
      markers_(device.make_queue(most_graphs)),
      while_waiting_(std::move(while_waiting)),
      halt_(std::move(halt)) {
  all_backlogs().insert(this);
}

Backlog::~Backlog() { all_backlogs().erase(this); }

void Backlog::wait_for_every_one() {
  for (Backlog* backlog : all_backlogs()) backlog->wait_for_all_but(0);
}

void Backlog::add(Stream stream, std::size_t most) {
  if (neighbors_.empty()) return;
  wait_for_all_but(most - 1);
  markers_->mark_in(stream, added_++ % most_graphs);
}

void Backlog::wait_for_all_but(std::size_t newest) {
  if (added_ - finished_ <= newest) return;
  if (has_failed_) throw DeviceError("an earlier exchange has failed");
  const std::size_t last = added_ - newest - 1;
  const auto poll = [&] {
    while_waiting_();
    return has_finished(last);
  };
  // A long backlog may rightly outlast the deadline, so look now and then whether the GPU still moves.
  constexpr int looks = 4;
  const Poller until_next_look{poller_.seconds / looks, poller_.yield};
  try {
    for (int looks_without_progress = 0; !until_next_look.wait_until(poll);) {
      looks_without_progress = forget_finished() ? 0 : looks_without_progress + 1;
      if (looks_without_progress == looks) give_up();
    }
  } catch (const Error&) {
    has_failed_ = true;
    device_failure(halt_);  // Which fails only if the GPU has stopped already.
    throw;
  }
  finished_ = std::max(finished_, last + 1);
}

bool Backlog::forget_finished() {
  const std::size_t before = finished_;
  while (finished_ < added_ && has_finished(finished_)) ++finished_;
  return finished_ > before;
}

void Backlog::give_up() {
  throw timeout_error(rank_, poller_, neighbors_.size() == 1 ? std::optional(neighbors_[0]) : std::nullopt);
}

}  // namespace halox::detail
