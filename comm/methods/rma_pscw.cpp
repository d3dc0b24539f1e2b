// rma-pscw: MPI_Put with post, start, complete and wait, which synchronise neighbours alone.
//
// A target exposes its window between MPI_Win_post and MPI_Win_wait (here MPI_Win_test, which does not block).
// An origin puts between MPI_Win_start and MPI_Win_complete. Every rank is both. Start may block until the
// targets have posted, so each rank posts for the next exchange as soon as this one has arrived: that exchange goes
// to the window's other half, which is free.
#include "comm/methods/mailbox.hpp"
#include "comm/methods/registry.hpp"
#include "comm/methods/requests.hpp"
#include "comm/methods/window.hpp"

namespace halox::detail {
namespace {

MPI_Group group_of(MPI_Comm comm, const std::vector<Link>& links) {
  if (links.empty()) return MPI_GROUP_NULL;
  std::vector<int> ranks;
  for (const Link& link : links) ranks.push_back(link.rank);
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group neighbors = MPI_GROUP_NULL;
  check(MPI_Comm_group(comm, &all), "MPI_Comm_group");
  check(MPI_Group_incl(all, static_cast<int>(ranks.size()), ranks.data(), &neighbors), "MPI_Group_incl");
  MPI_Group_free(&all);
  return neighbors;
}

class RmaPscw final : public Method {
 public:
  explicit RmaPscw(const MethodSetup& setup)
      : Method(setup),
        outbox_(setup, setup.messages.send_bytes),
        window_(setup, comm_, Window::Exposes::inbox),
        neighbors_(group_of(comm_, links_)) {
    post();
  }

  // A window cannot be freed while it is exposed, so the last post is answered with an empty epoch.
  ~RmaPscw() override {
    MPI_Barrier(comm_);  // Over UCX, MPI_Win_wait moves no other message while a neighbour is late.
    if (links_.empty()) return;
    MPI_Win_start(neighbors_, 0, window_);
    MPI_Win_complete(window_);
    MPI_Win_wait(window_);
    MPI_Group_free(&neighbors_);
  }

  std::byte* outbox() override { return outbox_.data(); }
  std::byte* inbox() override { return window_.previous(); }

  void open() override {
    if (links_.empty()) return;
    check(MPI_Win_start(neighbors_, 0, window_), "MPI_Win_start");
    stage_ = Stage::accessing;
  }

  void send(std::size_t n) override { window_.put(outbox_.at(links_[n].send), links_[n], n); }

  void progress() override { progress_mpi(); }  // MPI_Win_complete would block until the puts have left.

  bool done() override {
    if (links_.empty()) return true;
    if (stage_ == Stage::accessing) {
      check(MPI_Win_complete(window_), "MPI_Win_complete");
      window_.finish_device_copies();
      stage_ = Stage::exposing;
    }
    if (stage_ == Stage::exposing && all_have_completed()) {
      post();
      if (window_.is_over_ucx()) swap_notices();
      stage_ = Stage::posted;
    }
    return stage_ == Stage::posted && notices_.done();
  }

  void close() override { window_.turn(); }

 private:
  enum class Stage { accessing, exposing, posted };

  void post() {
    if (!links_.empty()) check(MPI_Win_post(neighbors_, 0, window_), "MPI_Win_post");
  }

  bool all_have_completed() {
    int all_have = 0;
    check(MPI_Win_test(window_, &all_have), "MPI_Win_test");
    if (all_have == 0) progress_mpi();  // In Open MPI's osc/sm, the test only reads a counter.
    return all_have != 0;
  }

  // Over UCX, a target can hear of MPI_Win_complete before the puts have landed, and MPI_Win_start moves no other
  // message while it waits for a post. A notice says that this rank's puts have landed, and that it has posted.
  void swap_notices() {
    notices_.expect_notices(comm_, links_);
    for (std::size_t n = 0; n < links_.size(); ++n) notices_.send_notice(comm_, links_, n);
  }

  Mailbox outbox_;
  Window window_;
  MPI_Group neighbors_;
  Requests notices_{links_.size()};
  Stage stage_ = Stage::posted;
};

}  // namespace

std::unique_ptr<Method> make_rma_pscw(const MethodSetup& setup) { return std::make_unique<RmaPscw>(setup); }

}  // namespace halox::detail
