#include "comm/methods/backlog.hpp"

#include <set>

namespace halox::detail {
namespace {

std::set<Backlog*>& all_backlogs() {
  static auto& all = *new std::set<Backlog*>;  // Never destroyed, since a static exchange may outlive it.
  return all;
}

}  // namespace

Backlog::Backlog(StreamMethod& method, const MethodSetup& setup, std::function<void()> halt)
    : method_(method),
      rank_(rank_in(setup.comm)),
      poller_(setup.poller),
      markers_(setup.device->make_queue(most_graphs)),
      halt_(std::move(halt)) {
  all_backlogs().insert(this);
}

Backlog::~Backlog() { all_backlogs().erase(this); }

void Backlog::wait_for_every_one() {
  for (Backlog* backlog : all_backlogs()) backlog->wait_for_all_but(0);
}

void Backlog::add(Stream stream, std::size_t most) {
  if (method_.links().empty()) return;
  wait_for_all_but(most - 1);
  markers_->mark_in(stream, added_++ % most_graphs);
}

void Backlog::wait_for_all_but(std::size_t newest) {
  if (added_ - finished_ <= newest) return;
  if (has_failed_) throw DeviceError("an earlier exchange has failed");
  const std::size_t last = added_ - newest - 1;
  const auto poll = [&] {
    method_.check_transfers();
    if (has_finished(last)) return true;
    method_.progress_mpi();
    return false;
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
  const std::vector<Link>& links = method_.links();
  throw timeout_error(rank_, poller_, links.size() == 1 ? std::optional(links[0].rank) : std::nullopt);
}

}  // namespace halox::detail
