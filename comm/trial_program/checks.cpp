#include "comm/trial_program/checks.hpp"

#include <set>

#include "comm/capability/transfer_check.hpp"
#include "comm/methods/window.hpp"
#include "kernels/runtime/hash.hpp"

namespace halox::detail {
namespace {

// Libraries copy small messages through their own buffers and move large ones in other ways.
constexpr std::array<Index, 2> message_bytes{64, Index{4} << 20U};

struct Ring {
  explicit Ring(MPI_Comm comm)
      : me(rank_in(comm)), next((me + 1) % size_of(comm)), previous((me + size_of(comm) - 1) % size_of(comm)) {}
  int me;
  int next;
  int previous;
};

template <class Attempt>
std::string outcome_of(Attempt attempt) {
  try {
    for (const Index bytes : message_bytes) {
      if (!on_all(MPI_COMM_WORLD, attempt(bytes))) return std::string(gave_wrong_data);
    }
    return "works";
  } catch (const NotOffered& error) {
    return std::string(not_offered) + error.what();
  } catch (const Error& error) {
    return std::string("was refused: ") + error.what();
  }
}

/// Passes one message to the next rank, and tells whether the previous rank's arrived whole.
class Relay {
 public:
  Relay(MPI_Comm comm, kernels::Device& device, Index bytes)
      : comm_(comm),
        ring_(comm),
        device_(device),
        bytes_(bytes),
        out_(allocate_for_mpi(device, bytes)),
        in_(allocate_for_mpi(device, bytes)) {
    std::vector<std::uint64_t> message = message_of(ring_.me);
    device_.upload(view(out_.get()), view(message.data()), view(nullptr).shape.box);
  }

  bool by_sends() {
    std::array<MPI_Request, 2> requests{};
    check(MPI_Irecv(in_.get(), words(bytes_), word_type(), ring_.previous, 0, comm_, requests.data()), "MPI_Irecv");
    check(MPI_Isend(out_.get(), words(bytes_), word_type(), ring_.next, 0, comm_, &requests[1]), "MPI_Isend");
    check(MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE), "MPI_Waitall");
    return arrived_at(in_.get());
  }

  bool by_window(const std::string& kind) {
    void* inbox = in_.get();
    MPI_Aint target = 0;
    MPI_Win made = MPI_WIN_NULL;
    int status = MPI_SUCCESS;
    if (kind == "create") status = MPI_Win_create(inbox, bytes_, 1, MPI_INFO_NULL, comm_, &made);
    if (kind == "create_dynamic") status = MPI_Win_create_dynamic(MPI_INFO_NULL, comm_, &made);
    if (kind == "allocate") {
      status = MPI_Win_allocate(bytes_, 1, MPI_INFO_NULL, comm_, static_cast<void*>(&inbox), &made);
    }
    if (kind == "allocate_shared") {
      status = MPI_Win_allocate_shared(bytes_, 1, MPI_INFO_NULL, comm_, static_cast<void*>(&inbox), &made);
    }
    WindowHandle window;
    window.adopt(comm_, status, made, ("MPI_Win_" + kind).c_str());
    if (kind == "create_dynamic") {
      check(MPI_Win_attach(window, inbox, bytes_), "MPI_Win_attach");
      MPI_Get_address(inbox, &target);
      target = gather_all(comm_, target)[ring_.next];
    }

    check(MPI_Win_fence(0, window), "MPI_Win_fence");
    check(MPI_Put(out_.get(), words(bytes_), word_type(), ring_.next, target, words(bytes_), word_type(), window),
          "MPI_Put");
    check(MPI_Win_fence(MPI_MODE_NOSUCCEED, window), "MPI_Win_fence");
    if (kind == "create_dynamic") check(MPI_Win_detach(window, inbox), "MPI_Win_detach");
    return arrived_at(inbox);
  }

 private:
  [[nodiscard]] View<std::uint64_t> view(void* data) const {
    return {static_cast<std::uint64_t*>(data), ArrayShape::dense({{}, {words(bytes_), 1, 1}})};
  }

  [[nodiscard]] std::vector<std::uint64_t> message_of(int rank) const {
    std::vector<std::uint64_t> message;
    for (Index n = 0; n < words(bytes_); ++n) message.push_back(kernels::cell_hash(n, rank));
    return message;
  }

  bool arrived_at(void* inbox) {
    std::vector<std::uint64_t> received(words(bytes_));
    device_.download(view(received.data()), view(inbox), view(nullptr).shape.box);
    return received == message_of(ring_.previous);
  }

  MPI_Comm comm_;
  Ring ring_;
  kernels::Device& device_;
  Index bytes_;
  kernels::Buffer out_;
  kernels::Buffer in_;
};

}  // namespace

std::string try_method(const MethodInfo& info, Memory memory, kernels::Device& device) {
  const Ring ring(MPI_COMM_WORLD);
  return outcome_of([&](Index bytes) {
    MethodSetup setup{MPI_COMM_WORLD, {}, memory, &device, {.yield = true}};
    for (const int neighbor : std::set{ring.previous, ring.next}) setup.messages.add(neighbor, bytes, bytes);
    if (info.family == Family::in_stream) {
      OwnedStreamMethod method(info.make_in_stream(setup).release());
      const std::string why_not_all = first_nonempty(setup.comm, method->why_not_all());
      if (why_not_all.empty()) return transfers_are_right(method, setup);
      method.reset();
      throw NotOffered(why_not_all);
    }
    OwnedMethod method = make_method(info, setup);
    return transfers_are_right(method, setup);
  });
}

std::string try_calls(const std::string& name, kernels::Device& device) {
  return outcome_of([&](Index bytes) {
    const Communicator comm =
        name == "win-shared" ? Communicator::node_of(MPI_COMM_WORLD) : Communicator::duplicate(MPI_COMM_WORLD);
    Relay relay(comm, device, bytes);
    if (name == "ring") return relay.by_sends();
    if (name == "win-create") return relay.by_window("create");
    if (name == "win-dynamic") return relay.by_window("create_dynamic");
    if (name == "win-allocate") return relay.by_window("allocate");
    if (name == "win-shared") return relay.by_window("allocate_shared");
    throw UsageError("there is no check called " + name);
  });
}

}  // namespace halox::detail
