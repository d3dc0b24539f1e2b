#include "comm/route.hpp"

#include "comm/packing.hpp"
#include "comm/platform/cores.hpp"
#include "kernels/runtime/profile_range.hpp"
#include "kernels/runtime/stopwatch.hpp"

namespace halox::detail {
namespace {

// Markers in the queue. The one for a link follows the staging copy of its message.
constexpr std::size_t packed = 0;
constexpr std::size_t unpacked = 1;
constexpr std::size_t staged(std::size_t link) { return 2 + link; }

std::vector<Index> element_sizes(std::span<const Field> fields) {
  std::vector<Index> sizes;
  for (const Field& field : fields) sizes.push_back(field.element_bytes);
  return sizes;
}

/// Empty if all ranks have pinned what they stage through. Collective.
std::string note_on_pinning(MPI_Comm comm, const kernels::Device& device) {
  const std::string failure = device.pin_failure();
  return first_nonempty(comm, failure.empty() ? ""
                                              : "; staging is slow, since rank " + std::to_string(rank_in(comm)) +
                                                    " could not pin its memory (" + failure + ")");
}

}  // namespace

Route::Route(MPI_Comm comm, const Plan& plan, std::span<const Field> fields, const Options& options)
    : rank_(rank_in(comm)),
      interior_(plan.interior),
      rim_(shell(plan.block, plan.interior)),
      expected_(fields.begin(), fields.end()),
      traffic_(traffic_of(plan, element_sizes(fields))),
      poller_{options.timeout, on_any(comm, share_of_cores(Communicator::node_of(comm)).crowded())},
      arrays_(fields.size() + 1),
      uploaded_(traffic_.links.size()) {
  allocate_together(comm, [&] {
    device_ =
        options.memory == Memory::device ? kernels::make_cuda_device() : kernels::make_cpu_device(options.threads);
    queue_ = device_->make_queue(staged(traffic_.links.size()));
  });
  method_ = choose_method({comm, traffic_, options.memory, device_.get(), poller_, options.memory == Memory::device},
                          options, path_);
  try {
    allocate_together(comm, [&] { prepare_packing(plan, fields, path_.buffers != options.memory); });
  } catch (const AllocationError&) {
    method_.reset();  // All ranks are here; while unwinding, its buffers would be abandoned.
    throw;
  }
  path_.reason += note_on_pinning(comm, *device_);

  counters_.bytes = traffic_.send_bytes;
  counters_.messages = std::ranges::count_if(traffic_.links, [](const Link& link) { return link.send.bytes > 0; });
}

void Route::prepare_packing(const Plan& plan, std::span<const Field> fields, bool staging) {
  if (staging) {
    device_outbox_ = device_->allocate(traffic_.send_bytes);
    device_inbox_ = device_->allocate(traffic_.receive_bytes);
  }
  const std::vector<Link>& packed_links = staging ? traffic_.links : method_->links();
  pack_ = queue_->prepare(pack_copies(plan, fields, packed_links));
  unpack_ = queue_->prepare(unpack_copies(plan, fields, packed_links));
}

Route::~Route() {
  try {
    queue_->wait(unpacked);  // The last copies may still be reading the method's buffers.
  } catch (const DeviceError&) {
    state_ = State::failed;
  }
  method_.get_deleter().mid_exchange = state_ != State::idle;
}

void Route::start(std::span<const Field> fields, Stream stream) {
  expect(State::idle);
  take_addresses(fields);
  const kernels::ProfileRange range("halox: start");
  state_ = State::failed;  // Until this call has succeeded.
  kernels::Stopwatch watch;
  stream_ = stream;
  sent_ = 0;
  uploaded_.assign(uploaded_.size(), false);

  // The host has seen the last pack finish, and that was queued behind the unpack before it.
  opened_ = method_->opens_before_packing();
  if (opened_) method_->open();
  queue_->follow(stream);
  arrays_.back() = device_outbox_ ? device_outbox_.get() : method_->outbox();
  pack_->run(arrays_);
  queue_->precede(stream);
  if (device_outbox_) {
    // A marker for each message lets the first be sent while the others are still being copied.
    for (std::size_t n = 0; n < traffic_.links.size(); ++n) {
      const Slot& slot = traffic_.links[n].send;
      queue_->copy(method_->outbox() + method_->links()[n].send.offset, device_outbox_.get() + slot.offset, slot.bytes);
      queue_->mark(staged(n));
    }
  } else {
    queue_->mark(packed);
  }
  counters_.pack_seconds += watch.lap();

  send_ready_messages(Blocking::no);
  counters_.wait_seconds += watch.lap();
  state_ = State::in_flight;
}

void Route::progress() {
  expect(State::in_flight);
  state_ = State::failed;
  send_ready_messages(Blocking::no);
  if (opened_ && sent_ == traffic_.links.size()) {
    method_->progress();
    if (device_inbox_) upload_arrivals();
  }
  state_ = State::in_flight;
}

void Route::wait() {
  expect(State::in_flight);
  state_ = State::failed;
  const kernels::ProfileRange range("halox: wait");
  kernels::Stopwatch watch;
  send_ready_messages(Blocking::yes);
  complete(*method_, poller_, rank_, device_inbox_ ? [this] { upload_arrivals(); } : std::function<void()>{});
  counters_.wait_seconds += watch.lap();

  for (std::size_t n = 0; device_inbox_ && n < uploaded_.size(); ++n) {
    if (!uploaded_[n]) upload(n, method_->inbox() + method_->links()[n].receive.offset);
  }
  arrays_.back() = device_inbox_ ? device_inbox_.get() : method_->inbox();
  unpack_->run(arrays_);
  queue_->mark(unpacked);
  queue_->precede(stream_);
  counters_.pack_seconds += watch.lap();
  state_ = State::idle;
}

// MPI knows nothing of streams, so the host must see that a buffer is ready before MPI is given it. The pack is
// queued behind the last unpack; once it is done, the inbox is free as well.
void Route::send_ready_messages(Blocking blocking) {
  const auto ready = [&](std::size_t marker) {
    if (blocking == Blocking::no) return queue_->reached(marker);
    queue_->wait(marker);
    return true;
  };
  // With no neighbours there is nothing to wait for, and the host can run ahead of the device.
  for (; sent_ < traffic_.links.size(); ++sent_) {
    if ((device_outbox_ || sent_ == 0) && !ready(device_outbox_ ? staged(sent_) : packed)) return;
    if (!std::exchange(opened_, true)) method_->open();
    method_->send(sent_);
  }
  if (!std::exchange(opened_, true)) method_->open();
}

// Staging is a pipeline this way too: the first message goes to the device while the others still travel.
void Route::upload_arrivals() {
  for (std::size_t n = 0; n < uploaded_.size(); ++n) {
    if (const std::byte* message = uploaded_[n] ? nullptr : method_->arrival(n)) upload(n, message);
  }
}

void Route::upload(std::size_t link, const std::byte* message) {
  const Slot& slot = traffic_.links[link].receive;
  queue_->copy(device_inbox_.get() + slot.offset, message, slot.bytes);
  uploaded_[link] = true;
}

void Route::expect(State state) const {
  if (!mpi_is_running()) throw UsageError("an exchange cannot be used after MPI_Finalize");
  if (state_ == State::failed) throw UsageError("this exchange has failed before, and cannot be used again");
  if (state_ != state) {
    throw UsageError("this exchange is still in flight; wait for it, or make a second Exchange for a second one");
  }
}

void Route::take_addresses(std::span<const Field> fields) {
  if (fields.size() != expected_.size()) {
    throw UsageError("this exchange was made for " + std::to_string(expected_.size()) + " fields, not " +
                     std::to_string(fields.size()));
  }
  for (std::size_t n = 0; n < fields.size(); ++n) {
    if (fields[n].data == nullptr) throw UsageError("field " + std::to_string(n) + " has a null pointer");
    if (fields[n].shape != expected_[n].shape || fields[n].element_bytes != expected_[n].element_bytes) {
      throw UsageError("field " + std::to_string(n) +
                       " differs in shape or element size from the one that this "
                       "exchange was made for");
    }
    if (arrays_[n] == nullptr && !device_->can_reach(fields[n].data)) {  // Only in the first exchange.
      throw UsageError("field " + std::to_string(n) + " is not in the memory that Options::memory names; set that to " +
                       "Memory::device for arrays on the GPU that was current when the exchange was made, and to "
                       "Memory::host for arrays on the host");
    }
    arrays_[n] = fields[n].data;
  }
}

}  // namespace halox::detail
