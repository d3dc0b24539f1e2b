// ipc: the pack kernel writes straight into the neighbour's inbox, which CUDA IPC maps into this process.
//
// MPI only passes the handles, at set-up. The streams keep each other in order with two flags a link, each of which
// lies in the memory of the rank that waits for it:
//
//   wait until my outbox is not `taken`, and take it
//   pack
//   set the neighbour's `arrived`; wait for my own, and clear it
//   unpack
//   clear the neighbour's `taken`
//
// The flags are as they were after each exchange, so a graph can repeat it. A waiting stream holds no part of the GPU,
// and a rank signals before it waits, so ranks may share a card.
#include "kernels/runtime/ipc.hpp"

#include "comm/methods/registry.hpp"
#include "comm/methods/requests.hpp"
#include "kernels/runtime/portable.hpp"

namespace halox::detail {
namespace {

using kernels::FlagStep;

struct alignas(kernels::cache_line_bytes) Flags {
  std::uint32_t taken;
  std::uint32_t arrived;
};

/// What a rank tells a neighbour, so that it can write here.
struct Invitation {
  kernels::IpcHandle handle{};
  Index message = 0;  ///< Offsets in that memory.
  Index flags = 0;
  bool valid = false;
};

class Ipc final : public StreamMethod {
 public:
  explicit Ipc(const MethodSetup& setup) : StreamMethod(setup), device_(*setup.device) {
    const std::vector<Link>& all = setup.messages.links;
    const std::vector<int> on_node = ranks_within(Communicator::node_of(comm_), comm_, all);
    MessageLayout layout;
    for (std::size_t n = 0; n < all.size(); ++n) {
      if (on_node[n] == MPI_UNDEFINED) {
        leave_out(all[n], "is on another node");
      } else {
        layout.add(all[n].rank, all[n].send.bytes, all[n].receive.bytes);
      }
    }
    const Index bytes = layout.receive_bytes + std::ssize(layout.links) * Index{sizeof(Flags)};
    allocate_together(comm_,
                      [&] { memory_ = setup.device->allocate(kernels::round_up(bytes, kernels::ipc_page_bytes)); });
    connect(layout);
  }

  ~Ipc() override {
    mappings_.clear();
    MPI_Barrier(comm_);  // Memory may not be freed while it is mapped elsewhere.
  }

  std::byte* outbox() override { return memory_.get(); }  // Though the slots lie in the neighbours' memory.
  std::byte* inbox() override { return memory_.get(); }

  void before_packing(Stream stream) override { enqueue(take_outboxes_, stream); }
  void transfer(Stream stream) override {
    enqueue(announce_, stream);
    enqueue(await_arrivals_, stream);
  }
  void after_unpacking(Stream stream) override { enqueue(free_outboxes_, stream); }

  void cancel() override { enqueue(end_waits_, device_.make_queue(0)->stream()); }

 private:
  void connect(const MessageLayout& layout) {
    const std::vector<Link>& near = layout.links;
    const auto number_of = [&](const Link& link) { return &link - near.data(); };
    const auto flags_of = [&](const Link& link) {
      return layout.receive_bytes + number_of(link) * Index{sizeof(Flags)};
    };

    kernels::IpcHandle handle{};
    const std::string no_handle =
        near.empty() ? "" : device_failure([&] { handle = kernels::export_memory(memory_.get()); });
    const auto invitations = tell_neighbors<Invitation>(comm_, near, [&](const Link& link) {
      return Invitation{handle, link.receive.offset, flags_of(link), no_handle.empty()};
    });

    mappings_.resize(near.size());
    for (std::size_t n = 0; n < near.size(); ++n) {
      const auto map = [&] { mappings_[n] = kernels::map_memory(invitations[n].handle); };
      const std::string failure = no_handle.empty() && invitations[n].valid ? device_failure(map) : no_handle;
      if (!failure.empty()) leave_out(near[n], "cannot be mapped (" + failure + ")");
    }

    // A link needs both mappings, since the flags go both ways.
    const auto mapped_there =
        tell_neighbors<int>(comm_, near, [&](const Link& link) { return mappings_[number_of(link)] ? 1 : 0; });
    for (std::size_t n = 0; n < near.size(); ++n) {
      std::byte* const theirs = mappings_[n].get();
      if (theirs == nullptr || mapped_there[n] == 0) continue;
      const Slot out{theirs + invitations[n].message - outbox(), near[n].send.bytes};
      links_.push_back({near[n].rank, out, near[n].receive});
      add_steps(reinterpret_cast<Flags*>(memory_.get() + flags_of(near[n])),
                reinterpret_cast<Flags*>(theirs + invitations[n].flags));
    }
  }

  void add_steps(Flags* mine, Flags* theirs) {
    using enum FlagStep::Kind;
    take_outboxes_.insert(take_outboxes_.end(), {{wait_for, &mine->taken, 0}, {write, &mine->taken, 1}});
    announce_.push_back({write, &theirs->arrived, 1});
    await_arrivals_.insert(await_arrivals_.end(), {{wait_for, &mine->arrived, 1}, {write, &mine->arrived, 0}});
    free_outboxes_.push_back({write, &theirs->taken, 0});
    end_waits_.insert(end_waits_.end(), {{write, &mine->taken, 0}, {write, &mine->arrived, 1}});
  }

  void leave_out(const Link& link, const std::string& reason) {
    why_not_all_ =
        "rank " + std::to_string(rank_in(comm_)) + "'s neighbour " + std::to_string(link.rank) + " " + reason;
  }

  kernels::Device& device_;
  kernels::Buffer memory_;  ///< The inbox, and then the flags.
  std::vector<kernels::Buffer> mappings_;
  std::vector<FlagStep> take_outboxes_;
  std::vector<FlagStep> announce_;
  std::vector<FlagStep> await_arrivals_;
  std::vector<FlagStep> free_outboxes_;
  std::vector<FlagStep> end_waits_;
};

}  // namespace

std::unique_ptr<StreamMethod> make_ipc(const MethodSetup& setup) { return std::make_unique<Ipc>(setup); }

}  // namespace halox::detail
