// NCCL's sends and receives, as a library that halox loads in the place of libnccl.so.2. A group is one piece of work
// in its stream, which ends when all of its messages have moved.
#include <map>
#include <set>
#include <utility>

#include "tests/emulator/counts.hpp"
#include "tests/emulator/mpi/nodes.hpp"
#include "tests/emulator/nccl/channel.hpp"
#include "tests/emulator/runtime/capture.hpp"
#include "tests/emulator/runtime/errors.hpp"
#include "tests/emulator/runtime/streams.hpp"
#include "tests/emulator/settings.hpp"

using namespace emulator;

namespace {

enum class Result { success = 0, cuda_error = 1, system_error = 2, invalid_argument = 4, invalid_usage = 5 };

constexpr int most_ranks = 32;

struct UniqueId {
  SharedMemory::Name name;
  std::array<char, 128 - sizeof(SharedMemory::Name)> unused;
};

/// What the ranks of a communicator share.
struct Meeting {
  using Seat = std::pair<int, std::array<char, 32>>;  ///< A node, and a card's PCI id.

  std::atomic<int> arrived;
  std::array<Seat, most_ranks> seats;
  std::array<std::array<Channel, most_ranks>, most_ranks> channels;
};

struct Membership {
  std::shared_ptr<SharedMemory> shared;
  int rank;
  int ranks;
  int gpu = current_gpu();
  std::shared_ptr<void> unattended = run_unattended();
  Result late_error = Result::success;
  bool is_aborted = false;
  std::map<std::pair<int, Transfer::Side>, std::uint64_t> calls{};  ///< By peer.

  [[nodiscard]] Meeting& meeting() const { return *reinterpret_cast<Meeting*>(shared->data()); }
};

/// Work that has not run holds a copy, and so does a graph.
using Comm = std::shared_ptr<Membership>;

/// The communicators of the groups that have not finished, oldest first. Each entry expires with its group.
std::vector<std::weak_ptr<Comm>>& unfinished = *new std::vector<std::weak_ptr<Comm>>;

struct Group {
  Comm comm;
  cudaStream_t stream = nullptr;
  std::vector<Transfer> transfers;
  std::shared_ptr<Comm> entry{};

  void list_as_unfinished() {
    std::erase_if(unfinished, [](const auto& other) { return other.expired(); });
    unfinished.push_back(entry = std::make_shared<Comm>(comm));
  }

  /// If streams or events ordered the two, the earlier would have finished before this one began.
  void refuse_to_overtake() const {
    for (const std::weak_ptr<Comm>& other : unfinished) {
      const std::shared_ptr<Comm> earlier = other.lock();
      if (earlier == entry) return;
      if (!earlier || *earlier == comm || (*earlier)->gpu != comm->gpu || (*earlier)->is_aborted) continue;
      stop("NCCL forbids this: two communicators are in use on one GPU, and nothing orders their work");
    }
  }

  bool operator()() {
    if (comm->is_aborted) return true;
    if (!entry) list_as_unfinished();  // A graph's node does so at each launch.
    refuse_to_overtake();
    std::set<std::pair<Channel*, Transfer::Side>> in_use;  // Messages between two ranks keep their order.
    for (Transfer& transfer : transfers) {
      const bool has_turn = in_use.emplace(transfer.channel, transfer.side).second;
      if (has_turn && !transfer.advance()) comm->late_error = Result::invalid_usage;
    }
    std::erase_if(transfers, [](const Transfer& transfer) { return transfer.bytes_left == 0; });
    if (transfers.empty()) entry = nullptr;
    return transfers.empty();
  }
};

int open_groups = 0;
Group group;
std::shared_ptr<SharedMemory> offered;  // By ncclGetUniqueId, until the ranks have met.

bool is_captured(cudaStream_t stream) {
  return Capture::in_progress() != nullptr && Capture::in_progress()->includes(*queue_of(stream));
}

Result launch_group() {
  const std::scoped_lock lock(gpu_mutex());
  Group whole = std::exchange(group, {});
  if (!whole.comm) return Result::success;
  ++counts().launches;
  trace("NCCL group");
  if (!is_captured(whole.stream)) whole.list_as_unfinished();
  const std::shared_ptr<Queue> queue = queue_of(whole.stream);
  const auto launch = [&] { return enqueue(queue, std::move(whole)); };
  return on_current_gpu(launch) == cudaSuccess ? Result::success : Result::cuda_error;
}

Result add_to_group(Transfer::Side side, const void* buffer, std::size_t bytes, int type, int peer, const Comm& comm,
                    cudaStream_t stream) {
  constexpr int uint8 = 1;
  const std::scoped_lock lock(gpu_mutex());
  ++counts().calls;
  if (type != uint8 || bytes == 0) stop("not implemented: NCCL messages that are empty, or not of bytes");
  if (group.comm && (group.comm != comm || group.stream != stream)) {
    stop("not implemented: a group of several streams or communicators");
  }
  const Allocation* const memory = allocation_at(buffer);
  const bool is_on_gpu = is_device(buffer) && memory->gpu == comm->gpu && memory->holds(buffer, bytes);
  if (peer < 0 || peer >= comm->ranks || !is_on_gpu) return Result::invalid_argument;
  if (!queue_of(stream) || queue_of(stream)->gpu != comm->gpu) return Result::cuda_error;
  if (fault_strikes("nccl-transfer")) comm->late_error = Result::system_error;
  const Origin origin{comm->calls[{peer, side}]++, is_captured(stream)};
  if (side == Transfer::Side::send && fault_strikes("lose-signal")) return Result::success;

  auto& channels = comm->meeting().channels;
  Channel& channel = side == Transfer::Side::send ? channels[comm->rank][peer] : channels[peer][comm->rank];
  group.comm = comm;
  group.stream = stream;
  group.transfers.push_back({side, &channel, static_cast<std::byte*>(const_cast<void*>(buffer)), bytes, origin});
  return open_groups > 0 ? Result::success : launch_group();
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NCCL's.
extern "C" {

Result ncclGetUniqueId(UniqueId* id) {
  offered = SharedMemory::make(sizeof(Meeting));
  *id = {offered->name(), {}};
  return Result::success;
}

Result ncclCommInitRank(Comm** made, int ranks, UniqueId id, int rank) {
  const std::scoped_lock lock(gpu_mutex());
  if (ranks > most_ranks) stop("not implemented: NCCL on more than " + std::to_string(most_ranks) + " ranks");
  if (rank < 0 || rank >= ranks) return Result::invalid_argument;
  const Comm comm = std::make_shared<Membership>(Membership{SharedMemory::open(id.name), rank, ranks});
  if (!comm->shared) return Result::system_error;

  Meeting& meeting = comm->meeting();
  auto& [node, card] = meeting.seats[rank];
  node = pretend_node();
  cudaDeviceGetPCIBusId(card.data(), static_cast<int>(card.size()), comm->gpu);
  for (++meeting.arrived; meeting.arrived < ranks;) give_way();
  offered = nullptr;
  if (std::ssize(std::set(meeting.seats.begin(), meeting.seats.begin() + ranks)) < ranks) return Result::invalid_usage;
  if (fault_strikes("nccl-init")) return Result::system_error;
  *made = new Comm(comm);
  return Result::success;
}

Result ncclCommDestroy(Comm* comm) {
  const std::scoped_lock lock(gpu_mutex());
  if (comm->use_count() > 1) wait_for_gpu((*comm)->gpu);
  if (comm->use_count() > 1) stop("ncclCommDestroy would wait for ever for a graph that is not destroyed");
  delete comm;
  return Result::success;
}

Result ncclCommAbort(Comm* comm) {
  const std::scoped_lock lock(gpu_mutex());
  (*comm)->is_aborted = true;
  return ncclCommDestroy(comm);
}

Result ncclCommGetAsyncError(Comm* comm, Result* error) {
  const std::scoped_lock lock(gpu_mutex());
  *error = (*comm)->late_error;
  return Result::success;
}

Result ncclGroupStart() {
  ++open_groups;
  return Result::success;
}

Result ncclGroupEnd() {
  if (open_groups == 0) return Result::invalid_usage;
  return --open_groups > 0 ? Result::success : launch_group();
}

Result ncclSend(const void* buffer, std::size_t count, int type, int peer, Comm* comm, cudaStream_t stream) {
  return add_to_group(Transfer::Side::send, buffer, count, type, peer, *comm, stream);
}

Result ncclRecv(void* buffer, std::size_t count, int type, int peer, Comm* comm, cudaStream_t stream) {
  return add_to_group(Transfer::Side::receive, buffer, count, type, peer, *comm, stream);
}

const char* ncclGetErrorString(Result result) {
  constexpr std::array texts{"no error",       "a CUDA call failed", "a system call failed",
                             "internal error", "invalid argument",   "invalid usage"};
  return texts.at(static_cast<std::size_t>(result));
}
}
// NOLINTEND(readability-identifier-naming)
