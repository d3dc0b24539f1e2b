// rma-get: each rank fetches its ghosts with MPI_Get, between MPI_Win_lock and MPI_Win_unlock.
//
// The window holds the outbox. A lock does not wait for the data to be there, so the owner says when it is. The
// data of a get may be read only after a flush or the unlock.
#include "comm/methods/mailbox.hpp"
#include "comm/methods/registry.hpp"
#include "comm/methods/requests.hpp"
#include "comm/methods/window.hpp"

namespace halox::detail {
namespace {

class RmaGet final : public Method {
 public:
  explicit RmaGet(const MethodSetup& setup)
      : Method(setup),
        inbox_(setup, setup.messages.receive_bytes),
        window_(setup, comm_, Window::Exposes::outbox),
        notices_(links_.size()) {}

  std::byte* outbox() override { return window_.current(); }
  std::byte* inbox() override { return inbox_.data(); }

  void open() override {
    notices_.expect_notices(comm_, links_);
    requested_ = 0;
  }

  // What a rank stores in its own window is sure to be seen by others only after it has synchronised the window,
  // which it may do only inside an epoch.
  void send(std::size_t n) override {
    check(MPI_Win_lock(MPI_LOCK_SHARED, rank_, 0, window_), "MPI_Win_lock");
    check(MPI_Win_sync(window_), "MPI_Win_sync");
    check(MPI_Win_unlock(rank_, window_), "MPI_Win_unlock");
    notices_.send_notice(comm_, links_, n);
  }

  void progress() override {
    for (; requested_ < links_.size() && notices_.has_received(requested_); ++requested_) get(requested_);
    progress_mpi();
  }

  bool done() override {
    progress();
    return requested_ == links_.size() && notices_.done();
  }

  // By the standard the unlocks would do. But over UCX, they and MPI_Win_flush_all overlook a get that still waits for
  // room in its target's queue; only the flush of that target does not. And in Open MPI's osc/pt2pt an unlock starts
  // the gets of one target, waits for those of all, and so never returns.
  void close() override {
    for (const int rank : locked_) window_.flush(rank);
    for (const int rank : locked_) check(MPI_Win_unlock(rank, window_), "MPI_Win_unlock");
    locked_.clear();
    window_.turn();
  }

  std::optional<int> awaited() override { return notices_.awaited(links_); }

 private:
  void get(std::size_t n) {
    const auto& [rank, out, in] = links_[n];
    if (in.bytes == 0) return;
    check(MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window_), "MPI_Win_lock");
    locked_.push_back(rank);
    check(MPI_Get(inbox_.at(in), words(in.bytes), word_type(), rank, window_.displacement(n), words(in.bytes),
                  word_type(), window_),
          "MPI_Get");
  }

  int rank_ = rank_in(comm_);
  Mailbox inbox_;
  Window window_;
  Requests notices_;
  std::size_t requested_ = 0;
  std::vector<int> locked_;
};

}  // namespace

std::unique_ptr<Method> make_rma_get(const MethodSetup& setup) { return std::make_unique<RmaGet>(setup); }

}  // namespace halox::detail
