#include "app/solver/peer_exchange.hpp"

#include "comm/methods/stream_method.hpp"
#include "kernels/runtime/gpus.hpp"
#include "kernels/runtime/ipc.hpp"
#include "kernels/stage/axis_order.hpp"

namespace halox::app {
namespace {

/// So that no two flags share a cache line.
constexpr Index flag_spacing = 128 / sizeof(unsigned);

/// What a rank tells the others of one allocation.
struct Export {
  kernels::IpcHandle handle{};
  Index first_cell = 0;  ///< In bytes.
  ArrayShape shape{};
};

Failure cannot_exchange_in_kernel(const std::string& why) {
  return {Status::failed, "exchange.in_kernel cannot run: " + why + "; leave it out, or use exchange.method=ipc"};
}

void require_a_gpu_each(const Job& job, const Resources& resources) {
  if (resources.backend != BackendKind::cuda) {
    throw Failure(Status::failed, "exchange.in_kernel needs GPUs, and this run is on the CPU; leave it out");
  }
  if (resources.spans_nodes) throw cannot_exchange_in_kernel("the ranks are on more than one node");
  if (detail::on_any(job.world(), resources.ranks_on_gpu > 1)) {
    throw cannot_exchange_in_kernel("ranks share a GPU, where one's waiting kernel would hold up the other's");
  }
}

Index3 negated(const Index3& cell) { return {-cell[0], -cell[1], -cell[2]}; }

}  // namespace

PeerExchange::PeerExchange(const Job& job, const Problem& problem, const Resources& resources, double timeout,
                           const std::vector<SharedArray>& arrays)
    : job_(job), comm_(detail::Communicator::duplicate(job.world())) {
  require_a_gpu_each(job, resources);
  job.together([&] {
    device_ = make_device(resources);
    queue_ = device_->make_queue(1);
    flags_ = device_->allocate(kernels::ipc_page_bytes);
  });
  try {
    const detail::Plan plan = detail::make_plan(problem.decomposition, problem.geometry.reach, job.rank());
    const std::vector<Peer> peers = map_neighbors(plan, arrays);
    job.together([&] {
      describe_to_the_gpu(peers, problem, arrays.front().cells.shape);
      prepare_copies(peers, arrays);
      std::vector<int> neighbors;
      for (const detail::Neighbor& neighbor : plan.neighbors) neighbors.push_back(neighbor.rank);
      backlog_ = std::make_unique<detail::Backlog>(
          *device_, job.rank(), neighbors, detail::Poller{timeout, resources.shares_a_core},
          [this] { detail::progress_mpi(comm_); }, kernels::prepare_halt());
    });
  } catch (const Failure&) {
    unmap();
    throw;
  }
}

PeerExchange::~PeerExchange() {
  try {
    finish();
    if (std::uncaught_exceptions() == 0) unmap();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the GPU has been halted, and the job is ending.
  }
}

void PeerExchange::unmap() {
  mappings_.clear();
  MPI_Barrier(comm_);  // Memory may not be freed while it is mapped elsewhere.
}

auto PeerExchange::map_neighbors(const detail::Plan& plan, const std::vector<SharedArray>& arrays)
    -> std::vector<Peer> {
  std::vector<Peer> peers;
  for (const detail::Neighbor& neighbor : plan.neighbors) peers.push_back({neighbor.rank, neighbor.sends});
  std::string failure;
  const auto attempt = [&](const std::function<void()>& call) {
    if (failure.empty()) failure = detail::device_failure(call);
  };
  const auto share = [&](std::byte* allocation, Export mine,
                         const std::function<void(Peer&, std::byte*, const Export&)>& keep) {
    if (!peers.empty()) attempt([&] { mine.handle = kernels::export_memory(allocation); });
    const std::vector<Export> all = detail::gather_all(comm_, mine);
    for (Peer& peer : peers) {
      const Export& theirs = all[peer.rank];
      attempt([&] { keep(peer, mappings_.emplace_back(kernels::map_memory(theirs.handle)).get(), theirs); });
    }
  };

  share(flags_.get(), {},
        [](Peer& peer, std::byte* mapped, const Export&) { peer.flags = reinterpret_cast<unsigned*>(mapped); });
  Peer self{job_.rank(), plan.local};
  for (const SharedArray& array : arrays) {
    const Field& cells = self.arrays.emplace_back(array.cells);
    share(array.allocation, {{}, cells.data - array.allocation, cells.shape},
          [&](Peer& peer, std::byte* mapped, const Export& theirs) {
            peer.arrays.emplace_back(mapped + theirs.first_cell, theirs.shape, cells.element_bytes, cells.number);
          });
    links_.arrays.push_back(cells.data);
  }
  failure = detail::first_nonempty(comm_, failure);
  if (!failure.empty()) throw cannot_exchange_in_kernel("a neighbour's memory cannot be mapped (" + failure + ")");
  peers.push_back(self);
  return peers;
}

template <class Item>
const Item* PeerExchange::on_device(std::vector<Item> items) {
  const Index bytes = std::ssize(items) * Index{sizeof(Item)};
  std::byte* const table = tables_.emplace_back(device_->allocate(std::max<Index>(bytes, 1))).get();
  queue_->copy(table, reinterpret_cast<const std::byte*>(items.data()), bytes);
  queue_->finish();
  return reinterpret_cast<const Item*>(table);
}

void PeerExchange::describe_to_the_gpu(const std::vector<Peer>& peers, const Problem& problem, const ArrayShape& own) {
  const int axes = problem.mesh.axes;
  const auto set_in_sweep_order = [&](const Box& cells, auto& lo, auto& hi) {
    const Box swept = kernels::in_sweep_order(cells.shifted(negated(own.box.lo)), axes);
    std::ranges::copy(swept.lo, lo);
    std::ranges::copy(swept.hi, hi);
  };
  auto* const flags = reinterpret_cast<unsigned*>(flags_.get());
  std::vector<kernels::portable::PeerRegion> regions;
  std::vector<kernels::portable::PeerFlags> signals;
  for (const Peer& peer : peers) {
    std::vector<void*> addresses;
    for (const Field& array : peer.arrays) addresses.push_back(array.data);
    void* const* const table = on_device(addresses);
    const ArrayShape& theirs = peer.arrays.front().shape;
    for (const detail::Region& region : peer.regions) {
      const Box moved = own.box.shifted(region.ghosts.lo).shifted(negated(region.owned.lo));
      regions.push_back({.lo = {},
                         .hi = {},
                         .offset = theirs.offset(moved.lo),
                         .row_pitch = theirs.row_pitch,
                         .plane_pitch = axes == 2 ? theirs.row_pitch : theirs.plane_pitch,
                         .arrays = table});
      set_in_sweep_order(region.owned, regions.back().lo, regions.back().hi);
    }
    if (peer.rank != job_.rank()) {
      signals.push_back({flags + peer.rank * flag_spacing, peer.flags + job_.rank() * flag_spacing});
    }
  }

  kernels::portable::Peers all{.regions = on_device(regions),
                               .flags = on_device(signals),
                               .region_count = static_cast<int>(regions.size()),
                               .neighbors = static_cast<int>(signals.size()),
                               .unsent_lo = {},
                               .unsent_hi = {},
                               .finished_blocks = flags + job_.ranks() * flag_spacing,
                               .finished_launches = flags + (job_.ranks() + 1) * flag_spacing};
  const Halo& reach = problem.geometry.reach;
  const Box unsent = problem.decomposition.block(job_.rank()).grown(negated(reach.high), negated(reach.low));
  set_in_sweep_order(unsent, all.unsent_lo, all.unsent_hi);
  links_.on_device = on_device(std::vector{all});
}

void PeerExchange::prepare_copies(const std::vector<Peer>& peers, const std::vector<SharedArray>& arrays) {
  for (const SharedArray& array : arrays) copied_arrays_.push_back(array.cells.data);
  std::vector<kernels::BoxCopy> copies;
  for (const Peer& peer : peers) {
    for (Index n = 0; n < std::ssize(arrays); ++n) {
      const Field& theirs = peer.arrays[n];
      for (const detail::Region& region : peer.regions) {
        copies.push_back(kernels::box_copy(kernels::copy_end(n, arrays[n].cells, region.owned.lo),
                                           kernels::copy_end(std::ssize(copied_arrays_), theirs, region.ghosts.lo),
                                           region.owned, theirs.element_bytes));
      }
      copied_arrays_.push_back(theirs.data);
    }
  }
  copies_ = queue_->prepare(copies);
}

void PeerExchange::fill_ghosts() {
  detail::check(MPI_Barrier(comm_), "MPI_Barrier");  // No neighbour still writes its own ghosts.
  copies_->run(copied_arrays_);
  queue_->finish();
  detail::check(MPI_Barrier(comm_), "MPI_Barrier");
}

}  // namespace halox::app
