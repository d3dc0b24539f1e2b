// rma-put: MPI_Put in one passive epoch that lasts as long as the window, then a notice to the target.
//
// The target takes no part in a passive epoch, so it must be told that data has come. The order is everything:
// put, MPI_Win_flush (complete at the target; flush_local would only free the outbox), and then the notice. The
// target calls MPI_Win_sync after the notice, so that its own loads see the window's new contents.
#include "comm/methods/mailbox.hpp"
#include "comm/methods/registry.hpp"
#include "comm/methods/requests.hpp"
#include "comm/methods/window.hpp"

namespace halox::detail {
namespace {

class RmaPut final : public Method {
 public:
  explicit RmaPut(const MethodSetup& setup)
      : Method(setup),
        outbox_(setup, setup.messages.send_bytes),
        window_(setup, comm_, Window::Exposes::inbox),
        notices_(links_.size()) {
    check(MPI_Win_lock_all(MPI_MODE_NOCHECK, window_), "MPI_Win_lock_all");  // Nobody ever takes an exclusive lock.
  }

  ~RmaPut() override { MPI_Win_unlock_all(window_); }

  std::byte* outbox() override { return outbox_.data(); }
  std::byte* inbox() override { return window_.previous(); }

  void open() override {
    check(MPI_Win_sync(window_), "MPI_Win_sync");  // Our reads of the last exchange come before our next notices.
    notices_.expect_notices(comm_, links_);
    notified_ = false;
  }

  void send(std::size_t n) override { window_.put(outbox_.at(links_[n].send), links_[n], n); }

  void progress() override { progress_mpi(); }  // A flush would block until the puts have landed.

  // A neighbour that gets no data still gets a notice: it is how that rank learns that we are keeping up.
  bool done() override {
    for (std::size_t n = 0; !notified_ && n < links_.size(); ++n) {
      window_.flush(links_[n].rank);
      notices_.send_notice(comm_, links_, n);
    }
    notified_ = true;
    return notices_.done();
  }

  void close() override {
    check(MPI_Win_sync(window_), "MPI_Win_sync");
    window_.turn();
  }

  std::optional<int> awaited() override { return notices_.awaited(links_); }

 private:
  Mailbox outbox_;
  Window window_;
  Requests notices_;
  bool notified_ = false;
};

}  // namespace

std::unique_ptr<Method> make_rma_put(const MethodSetup& setup) { return std::make_unique<RmaPut>(setup); }

}  // namespace halox::detail
