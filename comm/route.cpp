#include "comm/route.hpp"

#include "comm/platform/cores.hpp"
#include "kernels/runtime/graph.hpp"
#include "kernels/runtime/profile_range.hpp"
#include "kernels/runtime/stopwatch.hpp"

namespace halox::detail {

Route::Route(MPI_Comm comm, Packing packing, const Options& options, std::shared_ptr<Counters> counters,
             std::optional<SumOrder> sums)
    : arrays_(packing.buffer + 1), counters_(std::move(counters)) {
  const bool on_gpu = options.memory == Memory::device;
  const Poller poller{options.timeout, on_any(comm, share_of_cores(Communicator::node_of(comm)).crowded())};
  allocate_together(comm, [&] {
    device_ = on_gpu ? kernels::make_cuda_device() : kernels::make_cpu_device(options.threads);
    if (!sums) return;
    sums_ = std::make_unique<Sums>(*device_, *sums);
    arrays_[packing.scratch] = sums_->scratch();
  });
  const MethodSetup setup{comm, traffic_of(packing), options.memory, device_.get(), poller, on_gpu};
  if (is_in_stream(options.method)) {
    make_both_lanes(setup, packing, options);
  } else {
    by_mpi_ = std::make_unique<MpiLane>(setup, packing, options);
    path_ = by_mpi_->path();
  }
  can_be_captured_ = on_gpu && (!by_mpi_ || size_of(comm) == 1);

  bytes_ = setup.traffic.send_bytes;
  messages_ = std::ranges::count_if(setup.traffic.links, [](const Link& link) { return link.send.bytes > 0; });
}

void Route::make_both_lanes(MethodSetup setup, Packing& packing, Options options) {
  in_stream_ = std::make_unique<StreamLane>(setup, packing, options);
  path_ = in_stream_->path();
  const std::string why_not_all = first_nonempty(setup.comm, in_stream_->why_not_all());
  if (why_not_all.empty()) return;

  const bool carries_none = on_all(setup.comm, packing.neighbors.size() == setup.traffic.links.size());
  setup.traffic = traffic_of(packing);
  options.method = "p2p";
  by_mpi_ = std::make_unique<MpiLane>(setup, packing, options);
  const Path& rest = by_mpi_->path();
  const std::string buffers = rest.buffers == Memory::device ? "device" : "host";
  const std::string which =
      carries_none ? "no link uses " + path_.method : "some links use p2p on " + buffers + " buffers";
  if (carries_none) path_ = rest;
  path_.reason = which + ", since " + why_not_all + "; " + rest.reason;
}

template <class Work>
void Route::change(State before, State after, Work work) {
  expect(before);
  state_ = State::failed;
  work();
  state_ = after;
}

void Route::count_as_latest() {
  counters_->messages = messages_;
  counters_->bytes = bytes_;
}

void Route::start(std::span<const Field> fields, Stream stream) {
  change(State::idle, State::in_flight, [&] {
    const kernels::ProfileRange range("halox: start");
    std::ranges::transform(fields, arrays_.begin(), &Field::data);
    stream_ = stream;
    if (sums_) sums_->precede(stream);
    if (by_mpi_) by_mpi_->start(arrays_, stream, *counters_);
    if (!in_stream_) return;
    const kernels::Stopwatch watch;
    in_stream_->start(arrays_, stream);
    counters_->pack_seconds += watch.seconds();
  });
}

void Route::progress() {
  change(State::in_flight, State::in_flight, [&] {
    if (by_mpi_) by_mpi_->progress();
  });
}

void Route::wait() {
  change(State::in_flight, State::idle, [&] {
    const kernels::ProfileRange range("halox: wait");
    // MPI's lane waits for its pack without a deadline, and that follows the stream's exchange before this one.
    if (by_mpi_ && in_stream_) in_stream_->backlog().wait_for_all_but(1);
    if (by_mpi_) by_mpi_->wait(arrays_, stream_, *counters_);
    if (in_stream_) in_stream_->wait(stream_);
    if (!sums_) return;
    const kernels::Stopwatch watch;
    sums_->add(arrays_, stream_);
    counters_->pack_seconds += watch.seconds();
  });
}

void Route::finish() {
  change(State::idle, State::idle, [&] {
    if (!in_stream_) return;
    const kernels::Stopwatch watch;
    in_stream_->backlog().wait_for_all_but(0);
    counters_->wait_seconds += watch.seconds();
  });
}

std::function<void()> Route::capture(Stream stream, const std::function<void()>& enqueue) {
  expect(State::idle);
  if (!can_be_captured_) {
    throw UsageError("this exchange needs the host in every round, so a graph cannot hold it; ask can_be_captured()");
  }
  if (stream.handle == nullptr) throw UsageError("CUDA cannot capture the default stream; create one for the graph");
  return [this, stream, launch = kernels::capture(stream, enqueue)] {
    change(State::idle, State::idle, [&] { in_stream_ ? in_stream_->replay(launch, stream) : launch(); });
  };
}

void Route::expect(State state) const {
  if (!mpi_is_running()) throw UsageError("an exchange cannot be used after MPI_Finalize");
  if (state_ == State::failed) throw UsageError("this exchange has failed before, and cannot be used again");
  if (state_ != state) {
    throw UsageError("this exchange is still in flight; wait for it, or make a second Exchange for a second one");
  }
}

}  // namespace halox::detail
