// shared: within a node, a rank unpacks straight from its neighbour's outbox. Other nodes get Isend and Irecv.
//
// MPI_Win_allocate_shared gives each rank a segment, and MPI_Win_shared_query finds the others'. A segment holds
// a counter and two halves, used in turn as in window.hpp. A rank packs, then raises its counter; a neighbour that
// sees the counter may read the half. MPI promises nothing about plain loads and stores in shared memory, so the
// counter is a C++ atomic, with MPI_Win_sync on both sides as the standard asks.
#include <atomic>
#include <filesystem>
#include <memory>

#include "comm/methods/registry.hpp"
#include "comm/methods/requests.hpp"
#include "comm/methods/window.hpp"
#include "kernels/runtime/portable.hpp"

namespace halox::detail {
namespace {

constexpr Index counter_bytes = 128;  // CPUs fetch cache lines in pairs.

class Shared final : public Method {
 public:
  explicit Shared(const MethodSetup& setup) : Method(setup), requests_(links_.size()) {
    const std::vector<int> node_ranks = ranks_within(node_, comm_, links_);
    Index needed = setup.messages.send_bytes;
    for (std::size_t n = 0; n < links_.size(); ++n) {
      if (node_ranks[n] != MPI_UNDEFINED) continue;
      links_[n].receive.offset = needed;  // Messages from other nodes land behind the outbox.
      needed += links_[n].receive.bytes;
    }
    // With halves of one size on the whole node, a neighbour's message is always equally far from our own half.
    half_bytes_ = static_cast<Index>(max_over(node_, static_cast<double>(needed)));
    allocate(*setup.device);

    // The neighbours' answers also tell that their counters are zeroed.
    const auto offsets = tell_neighbors<Index>(comm_, links_, [](const Link& link) { return link.send.offset; });
    for (std::size_t n = 0; n < links_.size(); ++n) {
      theirs_.push_back(node_ranks[n] == MPI_UNDEFINED ? nullptr : segment_of(node_ranks[n]));
      if (theirs_[n] != nullptr) links_[n].receive.offset = theirs_[n] - mine_ + offsets[n];
      spans_nodes_ = spans_nodes_ || theirs_[n] == nullptr;
    }
  }

  ~Shared() override { MPI_Win_unlock_all(window_); }

  std::byte* outbox() override { return half(closed_); }
  std::byte* inbox() override { return half(closed_ + 1); }

  void open() override {
    for (std::size_t n = 0; spans_nodes_ && n < links_.size(); ++n) {
      const auto& [rank, out, in] = links_[n];
      if (theirs_[n] != nullptr) continue;
      check(MPI_Irecv(half(closed_) + in.offset, words(in.bytes), word_type(), rank, 0, comm_, requests_.receive(n)),
            "MPI_Irecv");
    }
  }

  void send(std::size_t n) override {
    const auto& [rank, out, in] = links_[n];
    if (theirs_[n] == nullptr) {
      check(MPI_Isend(outbox() + out.offset, words(out.bytes), word_type(), rank, 0, comm_, requests_.send(n)),
            "MPI_Isend");
    }
    if (n + 1 < links_.size()) return;
    check(MPI_Win_sync(window_), "MPI_Win_sync");
    counter_in(mine_).store(closed_ + 1, std::memory_order_release);
  }

  bool done() override {
    if (++polls_ % 1024 == 0) progress_mpi();  // The neighbour may be held up by other traffic that needs this rank.
    return (!spans_nodes_ || requests_.done()) && !late_neighbor();
  }

  void close() override {
    check(MPI_Win_sync(window_), "MPI_Win_sync");
    ++closed_;
  }

  std::optional<int> awaited() override {
    const std::optional<int> on_this_node = late_neighbor();
    return on_this_node ? on_this_node : requests_.awaited(links_);
  }

 private:
  static std::atomic_ref<Index> counter_in(std::byte* segment) {
    return std::atomic_ref(*reinterpret_cast<Index*>(segment));
  }

  [[nodiscard]] std::byte* half(Index exchange) const { return mine_ + counter_bytes + exchange % 2 * half_bytes_; }

  void allocate(kernels::Device& device) {
    constexpr Index room_to_align = counter_bytes;
    const MPI_Aint bytes = kernels::round_up(room_to_align + counter_bytes + 2 * half_bytes_, counter_bytes);
    std::error_code unknown;  // Some libraries crash, later, when shared memory runs out.
    if (on_any(comm_, std::filesystem::space("/dev/shm", unknown).available <
                          static_cast<std::uintmax_t>(bytes * size_of(node_)))) {
      throw UnavailableError("/dev/shm has too little room for a shared window");
    }
    void* base = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    const int status = MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, node_, static_cast<void*>(&base), &window);
    window_.adopt(comm_, status, window, "MPI_Win_allocate_shared");
    check(MPI_Win_lock_all(MPI_MODE_NOCHECK, window_), "MPI_Win_lock_all");  // MPI_Win_sync needs an epoch.
    mine_ = segment_of(rank_in(node_));
    counter_in(mine_).store(0);
    check(MPI_Win_sync(window_), "MPI_Win_sync");
    pinning_ = device.pin(segment_of(0), bytes * size_of(node_) - counter_bytes);  // The segments are contiguous.
  }

  /// Each process maps the window at another address, but equally far into a page, so all align alike.
  [[nodiscard]] std::byte* segment_of(int node_rank) const {
    MPI_Aint bytes = 0;
    int unit = 0;
    void* base = nullptr;
    check(MPI_Win_shared_query(window_, node_rank, &bytes, &unit, static_cast<void*>(&base)), "MPI_Win_shared_query");
    auto room = static_cast<std::size_t>(bytes);
    return static_cast<std::byte*>(std::align(counter_bytes, 1, base, room));
  }

  [[nodiscard]] std::optional<int> late_neighbor() const {
    for (std::size_t n = 0; n < links_.size(); ++n) {
      if (theirs_[n] != nullptr && counter_in(theirs_[n]).load(std::memory_order_acquire) <= closed_) {
        return links_[n].rank;
      }
    }
    return std::nullopt;
  }

  Communicator node_ = Communicator::node_of(comm_);
  WindowHandle window_;
  kernels::Buffer pinning_;
  Requests requests_;
  std::byte* mine_ = nullptr;
  std::vector<std::byte*> theirs_;  ///< Each link's segment; null on another node.
  Index half_bytes_ = 0;
  bool spans_nodes_ = false;
  Index closed_ = 0;  ///< Exchanges so far.
  unsigned polls_ = 0;
};

}  // namespace

std::unique_ptr<Method> make_shared(const MethodSetup& setup) { return std::make_unique<Shared>(setup); }

}  // namespace halox::detail
