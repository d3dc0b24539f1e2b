// rma-fence: MPI_Put between calls of MPI_Win_fence, the simplest one-sided exchange.
//
// A fence completes all puts of the epoch before it, at origin and target, and opens the next epoch. Textbooks
// fence twice, the first time to learn that the target's buffer is free. The window's two halves guarantee that
// already, so one fence an exchange is enough. It still involves every rank, neighbour or not.
#include "comm/methods/mailbox.hpp"
#include "comm/methods/registry.hpp"
#include "comm/methods/window.hpp"

namespace halox::detail {
namespace {

class RmaFence final : public Method {
 public:
  explicit RmaFence(const MethodSetup& setup)
      : Method(setup),
        outbox_(setup, setup.messages.send_bytes),
        window_(setup, comm_, Window::Exposes::inbox),
        crowded_(setup.poller.yield) {
    check(MPI_Win_fence(MPI_MODE_NOPRECEDE, window_), "MPI_Win_fence");
  }

  ~RmaFence() override { MPI_Win_fence(MPI_MODE_NOSUCCEED, window_); }

  std::byte* outbox() override { return outbox_.data(); }
  std::byte* inbox() override { return window_.previous(); }

  // A fence may spin. Where ranks outnumber cores, they first meet at a barrier that the caller can yield in.
  void open() override {
    if (crowded_) check(MPI_Ibarrier(comm_, &meeting_), "MPI_Ibarrier");
  }

  void send(std::size_t n) override { window_.put(outbox_.at(links_[n].send), links_[n], n); }

  void progress() override { progress_mpi(); }

  bool done() override {
    int met = 0;
    check(MPI_Test(&meeting_, &met, MPI_STATUS_IGNORE), "MPI_Test");
    return met != 0;
  }

  void close() override {
    if (window_.is_over_ucx()) {
      fence_flush_and_fence();
    } else {
      check(MPI_Win_fence(0, window_), "MPI_Win_fence");
    }
    window_.turn();
  }

  std::optional<int> awaited() override { return std::nullopt; }  // It may be any rank.

 private:
  // Over UCX a fence can leave puts unfinished. A flush of each target finishes them, but needs a passive epoch.
  void fence_flush_and_fence() {
    check(MPI_Win_fence(MPI_MODE_NOSUCCEED, window_), "MPI_Win_fence");
    check(MPI_Win_lock_all(MPI_MODE_NOCHECK, window_), "MPI_Win_lock_all");
    for (const Link& link : links_) window_.flush(link.rank);
    check(MPI_Win_unlock_all(window_), "MPI_Win_unlock_all");
    check(MPI_Win_fence(MPI_MODE_NOPRECEDE, window_), "MPI_Win_fence");
  }

  Mailbox outbox_;
  Window window_;
  bool crowded_;
  MPI_Request meeting_ = MPI_REQUEST_NULL;
};

}  // namespace

std::unique_ptr<Method> make_rma_fence(const MethodSetup& setup) { return std::make_unique<RmaFence>(setup); }

}  // namespace halox::detail
