#include "comm/mpi_lane.hpp"

#include <limits>

#include "comm/capability/decision.hpp"
#include "kernels/runtime/stopwatch.hpp"

namespace halox::detail {
namespace {

/// Empty if all ranks have pinned what they stage through. Collective.
std::string note_on_pinning(MPI_Comm comm, const kernels::Device& device) {
  const std::string failure = device.pin_failure();
  return first_nonempty(comm, failure.empty() ? ""
                                              : "; staging is slow, since rank " + std::to_string(rank_in(comm)) +
                                                    " could not pin its memory (" + failure + ")");
}

}  // namespace

MpiLane::MpiLane(const MethodSetup& setup, const Packing& packing, const Options& options)
    : rank_(rank_in(setup.comm)),
      traffic_(setup.traffic),
      poller_(setup.poller),
      method_(choose_method(setup, options, path_)),
      partitions_(method_->partitions()),
      uploaded_(traffic_.links.size()) {
  try {
    allocate_together(setup.comm, [&] { prepare_packing(*setup.device, packing, path_.buffers != options.memory); });
  } catch (const AllocationError&) {
    method_.reset();  // All ranks are here; while unwinding, its buffers would be abandoned.
    throw;
  }
  path_.reason += note_on_pinning(setup.comm, *setup.device);
}

void MpiLane::prepare_packing(kernels::Device& device, const Packing& packing, bool staging) {
  queue_ = device.make_queue(partitions_ * std::max<std::size_t>(traffic_.links.size(), 1));
  if (staging) {
    device_outbox_ = device.allocate(traffic_.send_bytes);
    device_inbox_ = device.allocate(traffic_.receive_bytes);
  }
  const std::vector<Link>& links = staging ? traffic_.links : method_->links();
  for (auto& copies : by_partition(pack_copies(packing, links), packing.buffer, links, staging ? 1 : partitions_)) {
    packs_.push_back(queue_->prepare_pack(std::move(copies), packing.buffer));
  }
  unpack_ = queue_->prepare(unpack_copies(packing, links));
}

MpiLane::~MpiLane() {
  const auto finish = [&] {  // The last copies may still be reading the method's buffers.
    queue_->mark(0);
    queue_->wait(0);
  };
  if (!device_failure(finish).empty()) method_.get_deleter().mid_exchange = true;
}

void MpiLane::start(std::span<std::byte*> arrays, Stream stream, Counters& counters) {
  kernels::Stopwatch watch;
  method_.get_deleter().mid_exchange = true;
  pieces_enqueued_ = pieces_sent_ = 0;
  uploaded_.assign(uploaded_.size(), false);

  // The host has seen the last pack finish, and that was queued behind the unpack before it.
  opened_ = method_->opens_before_packing();
  if (opened_) method_->open();
  queue_->follow(stream);
  arrays.back() = device_outbox_ ? device_outbox_.get() : method_->outbox();
  for (std::size_t partition = 0; partition < packs_.size(); ++partition) {
    if (partition > 0) send_ready_pieces(Blocking::no);
    packs_[partition]->run(arrays);
    if (device_outbox_ || traffic_.links.empty()) continue;
    queue_->mark(partition);
    pieces_enqueued_ += traffic_.links.size();
  }
  queue_->precede(stream);
  if (device_outbox_) stage();
  counters.pack_seconds += watch.lap();

  send_ready_pieces(Blocking::no);
  counters.wait_seconds += watch.lap();
}

// A marker for each piece lets the first be sent while the others are still being copied.
void MpiLane::stage() {
  for (int partition = 0; partition < partitions_; ++partition) {
    for (std::size_t n = 0; n < traffic_.links.size(); ++n) {
      const Slot from = traffic_.links[n].send.partition(partition, partitions_);
      const Slot to = method_->links()[n].send.partition(partition, partitions_);
      queue_->copy(method_->outbox() + to.offset, device_outbox_.get() + from.offset, from.bytes);
      queue_->mark(pieces_enqueued_++);
    }
  }
}

void MpiLane::progress() {
  send_ready_pieces(Blocking::no);
  if (!opened_ || pieces_sent_ < pieces_enqueued_) return;
  method_->progress();
  if (device_inbox_) upload_arrivals();
}

void MpiLane::wait(std::span<std::byte*> arrays, Stream stream, Counters& counters) {
  kernels::Stopwatch watch;
  send_ready_pieces(Blocking::yes);
  complete(*method_, poller_, rank_, device_inbox_ ? [this] { upload_arrivals(); } : std::function<void()>{});
  counters.wait_seconds += watch.lap();

  for (std::size_t n = 0; device_inbox_ && n < uploaded_.size(); ++n) {
    if (!uploaded_[n]) upload(n, method_->inbox() + method_->links()[n].receive.offset);
  }
  arrays.back() = device_inbox_ ? device_inbox_.get() : method_->inbox();
  unpack_->run(arrays);
  queue_->precede(stream);
  counters.pack_seconds += watch.lap();
  method_.get_deleter().mid_exchange = false;
}

// MPI knows nothing of streams, so the host must see that a buffer is ready before MPI is given it. The pack is
// queued behind the last unpack; once it is done, the inbox is free as well.
void MpiLane::send_ready_pieces(Blocking blocking) {
  const auto ready = [&](std::size_t marker) {
    if (blocking == Blocking::yes) wait_for_marker(marker);
    return blocking == Blocking::yes || queue_->reached(marker);
  };
  // With no neighbours there is nothing to wait for, and the host can run ahead of the device.
  for (; pieces_sent_ < pieces_enqueued_; ++pieces_sent_) {
    const std::size_t link = pieces_sent_ % traffic_.links.size();
    const auto partition = static_cast<int>(pieces_sent_ / traffic_.links.size());
    if ((device_outbox_ || link == 0) && !ready(device_outbox_ ? pieces_sent_ : partition)) return;
    if (!std::exchange(opened_, true)) method_->open();
    if (partition + 1 < partitions_) {
      method_->send_partition(link, partition);
    } else {
      method_->send(link);
    }
  }
  if (!std::exchange(opened_, true)) method_->open();
}

// The pack follows the caller's work, which may take any time, and may itself wait for a neighbour. So there is no
// deadline, and MPI is kept going.
void MpiLane::wait_for_marker(std::size_t marker) {
  const Poller without_deadline{std::numeric_limits<double>::infinity(), poller_.yield};
  std::ignore = without_deadline.wait_until([&] {
    if (queue_->reached(marker)) return true;
    method_->nudge();
    return false;
  });
}

// Staging is a pipeline this way too: the first message goes to the device while the others still travel.
void MpiLane::upload_arrivals() {
  for (std::size_t n = 0; n < uploaded_.size(); ++n) {
    if (const std::byte* message = uploaded_[n] ? nullptr : method_->arrival(n)) upload(n, message);
  }
}

void MpiLane::upload(std::size_t link, const std::byte* message) {
  const Slot& slot = traffic_.links[link].receive;
  queue_->copy(device_inbox_.get() + slot.offset, message, slot.bytes);
  uploaded_[link] = true;
}

}  // namespace halox::detail
