// An exchange that has ended must have delivered all its bytes, whatever the library has had to queue.
#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "comm/capability/decision.hpp"
#include "comm/platform/environment.hpp"
#include "tests/support/transports.hpp"

// Null in the tests for a real GPU.
extern "C" [[gnu::weak]] std::uint64_t halox_emulated_driver_copies();

namespace halox::tests {
namespace {

/// How often a real MPI has had the emulator's driver copy for this rank; empty for any other MPI.
std::optional<std::uint64_t> copies_by_driver() {
  if (halox_emulated_driver_copies == nullptr || detail::environment("HALOX_EMULATED_MPI") != "real") return {};
  return halox_emulated_driver_copies();
}

/// Runs of one value, of a prime length, so that no part can stand in for another.
std::string message(Index bytes, int from, int to, int round) {
  constexpr Index run = 4099;
  std::string text;
  for (Index n = 0; std::ssize(text) < bytes; ++n) {
    text.append(std::min(run, bytes - std::ssize(text)), static_cast<char>(1 + (n + 7 * from + 41 * to + round) % 251));
  }
  return text;
}

/// A method that links every rank to every other, without the packing, which would give a late message time to arrive.
class AllToAll {
 public:
  AllToAll(MPI_Comm comm, const Options& options, bool yields, const std::function<Index(int from, int to)>& bytes)
      : setup_{comm, {}, options.memory, options.memory == Memory::device ? gpu_.get() : host_.get(), {60, yields}} {
    for (int other = 0; other < detail::size_of(comm); ++other) {
      if (other != rank()) setup_.messages.add(other, bytes(rank(), other), bytes(other, rank()));
    }
    method_ = choose_method(setup_, options, path_);
    expect_path(comm, options, path_);
  }

  void exchange_and_check(int round, const std::function<void()>& before_sending = [] {}) {
    kernels::Device& memory = path_.buffers == Memory::device ? *gpu_ : *host_;
    for (const auto& [other, out, in] : method_->links()) {
      std::string sent = message(out.bytes, rank(), other, round);
      memory.upload(view(method_->outbox() + out.offset, out), view(sent.data(), out), box_of(out));
    }
    const std::optional<std::uint64_t> copies_before = copies_by_driver();
    method_->open();
    before_sending();
    for (std::size_t link = 0; link < method_->links().size(); ++link) method_->send(link);
    complete(*method_, setup_.poller, rank());
    for (const auto& [other, out, in] : method_->links()) {
      std::string received(in.bytes, 0);
      memory.download(view(received.data(), in), view(method_->inbox() + in.offset, in), box_of(in));
      ASSERT_TRUE(received == message(in.bytes, other, rank(), round))
          << "in the " << in.bytes << " bytes from rank " << other << " in round " << round;
    }
    if (copies_before) {
      EXPECT_EQ(detail::on_any(setup_.comm, copies_by_driver() > copies_before), path_.buffers == Memory::device);
    }
  }

 private:
  [[nodiscard]] int rank() const { return detail::rank_in(setup_.comm); }
  static Box box_of(const detail::Slot& slot) { return {{}, {slot.bytes, 1, 1}}; }
  static View<char> view(void* data, const detail::Slot& slot) {
    return {static_cast<char*>(data), ArrayShape::dense(box_of(slot))};
  }

  std::unique_ptr<kernels::Device> host_ = kernels::make_cpu_device(1);
  std::unique_ptr<kernels::Device> gpu_ = memories().size() > 1 ? kernels::make_cuda_device() : nullptr;
  detail::MethodSetup setup_;
  Path path_;
  detail::OwnedMethod method_;
};

class Completion : public testing::TestWithParam<MethodAndTransport> {};

// Libraries change their protocol with the size. Several ranks that write to one fill its queue. And each method is
// made where the last has been freed, at the same addresses.
TEST_P(Completion, HoldsAtEverySizeAndThroughFullQueues) {
  struct Load {
    int ranks;
    Index bytes;
    int rounds;
  };
  const Options options = options_for(GetParam());
  const bool wants_all_ranks = options.method == "partitioned";  // Open MPI offers it to no fewer.
  int round = 0;
  for (const Load& load : {Load{4, 64, 8}, {4, 8 << 10, 8}, {4, 128 << 10, 12}, {2, 128 << 10, 12}, {2, 8 << 20, 2}}) {
    const int ranks = wants_all_ranks && world_size() <= 4 ? world_size() : load.ranks;
    on_first_with(options.method, ranks, [&](MPI_Comm comm) {
      AllToAll all_to_all(comm, options, /*yields=*/true, [&](int, int) { return load.bytes; });
      for (int repeat = 0; repeat < load.rounds; ++repeat) all_to_all.exchange_and_check(round + repeat);
    });
    round += load.rounds;
  }
}

// Rank 1 fills the queue of rank 0, which is not yet listening. So none of rank 2's longer message can leave at first.
// The pauses and a short queue (UCX_MM_FIFO_SIZE) make that likely; the answer must be right without them too.
TEST_P(Completion, HoldsForAMessageThatCannotLeaveAtFirst) {
  const Options options = options_for(GetParam());
  on_first_with(options.method, 3, [&](MPI_Comm comm) {
    const std::array<Index, 3> bytes_from{0, 768 << 10, 3 << 20};
    const std::array pauses{20, 0, 10};
    // A rank that yields its core polls more, which would let the message start.
    AllToAll to_rank_0(comm, options, /*yields=*/false,
                       [&](int from, int to) { return to == 0 ? bytes_from[from] : 0; });
    for (int round = 0; round < 3; ++round) {
      to_rank_0.exchange_and_check(round, [&] {
        MPI_Barrier(comm);
        std::this_thread::sleep_for(std::chrono::milliseconds(pauses[detail::rank_in(comm)]));
      });
    }
  });
}

std::vector<MethodAndTransport> ways_through_mpi() {
  std::vector<MethodAndTransport> all = methods_and_transports();
  std::erase_if(all, [](const MethodAndTransport& way) {
    return detail::is_in_stream(std::get<0>(way)) || std::get<1>(way) == Transport::staged;
  });
  return all;
}

INSTANTIATE_TEST_SUITE_P(Exchange, Completion, testing::ValuesIn(ways_through_mpi()), transport_name);

}  // namespace
}  // namespace halox::tests
