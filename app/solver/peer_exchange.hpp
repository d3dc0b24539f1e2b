// The host's part in `exchange.in_kernel`: it maps the neighbours' arrays, and gives their waits a deadline.
// kernels/stage/formulas/gpu_peers.hpp has the GPU's part.
#pragma once

#include "app/job/resources.hpp"
#include "app/model/problem.hpp"
#include "comm/methods/backlog.hpp"
#include "comm/plan/plan.hpp"
#include "kernels/stage/backend.hpp"

namespace halox::app {

/// One of this rank's arrays. It must be the only one in its allocation, and outlive the exchange.
struct SharedArray {
  Field cells;
  std::byte* allocation;
};

/// Making and destroying it are collective.
class PeerExchange {
 public:
  /// All ranks list their arrays in the same order. Fails where the ranks are not in one node with a GPU each.
  PeerExchange(const Job& job, const Problem& problem, const Resources& resources, double timeout,
               const std::vector<SharedArray>& arrays);
  PeerExchange(const PeerExchange&) = delete;
  PeerExchange& operator=(const PeerExchange&) = delete;
  ~PeerExchange();

  [[nodiscard]] const kernels::PeerLinks& links() const { return links_; }

  /// Collective. Fills all ghosts, for arrays that something other than such launches has written. The device must be
  /// idle.
  void fill_ghosts();
  /// Notes the launches that `stream` holds now.
  void add_to_backlog(Stream stream) { backlog_->add(stream, detail::Backlog::most_graphs); }
  /// Waits for those, and throws TimeoutError at the deadline.
  void finish() { backlog_->wait_for_all_but(0); }

 private:
  /// A rank's arrays and flags, at the addresses that this rank knows them by.
  struct Peer {
    int rank;
    std::vector<detail::Region> regions;
    std::vector<Field> arrays{};
    unsigned* flags = nullptr;
  };

  std::vector<Peer> map_neighbors(const detail::Plan& plan, const std::vector<SharedArray>& arrays);
  void describe_to_the_gpu(const std::vector<Peer>& peers, const Problem& problem, const ArrayShape& own);
  void prepare_copies(const std::vector<Peer>& peers, const std::vector<SharedArray>& arrays);
  void unmap();

  template <class Item>
  const Item* on_device(std::vector<Item> items);

  const Job& job_;
  detail::Communicator comm_;
  std::unique_ptr<kernels::Device> device_;
  std::unique_ptr<kernels::Queue> queue_;
  kernels::Buffer flags_;  ///< One for each rank that may signal this one, and then this rank's two counts.
  std::vector<kernels::Buffer> mappings_;
  std::vector<kernels::Buffer> tables_;
  kernels::PeerLinks links_;
  std::unique_ptr<kernels::CopyList> copies_;
  std::vector<std::byte*> copied_arrays_;
  std::unique_ptr<detail::Backlog> backlog_;
};

}  // namespace halox::app
