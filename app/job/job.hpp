// The MPI job, and the ways in which its ranks act as one.
#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <optional>
#include <span>

#include "app/common/failure.hpp"
#include "comm/platform/mpi.hpp"

namespace halox::app {

class Job {
 public:
  /// Starts MPI, runs `work`, reports how it ended, and returns the exit status.
  static int run(const std::function<Status(const Job&)>& work);

  /// The ranks of `comm`, where MPI is running already.
  explicit Job(MPI_Comm comm);

  [[nodiscard]] MPI_Comm world() const { return world_; }
  [[nodiscard]] MPI_Comm node() const { return node_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int ranks() const { return ranks_; }
  [[nodiscard]] bool leads() const { return rank_ == 0; }

  /// Runs `work`, which makes no collective call. If it fails on any rank, all throw the lowest rank's Failure.
  void together(const std::function<void()>& work) const;

  /// together(), for work that the leader alone does.
  void on_leader(const std::function<void()>& work) const {
    together([&] {
      if (leads()) work();
    });
  }

  /// Prints the lowest rank's warning, if any has one.
  void warn(const std::string& warning) const;

  /// A barrier for long waits: it sleeps rather than spins.
  void sleeping_barrier() const;

  /// Adds up items of a type with an operator+ that does not depend on the order.
  template <class Item>
  void add_up(std::span<Item> items) const {
    combine(items.data(), static_cast<int>(items.size()), sizeof(Item),
            [](void* in, void* out, int* count, MPI_Datatype*) {
              for (int n = 0; n < *count; ++n) {  // Through copies, since MPI's buffers need not be aligned for Item.
                std::array<Item, 2> pair;
                std::byte* const total = static_cast<std::byte*>(out) + n * sizeof(Item);
                std::memcpy(&pair[0], static_cast<std::byte*>(in) + n * sizeof(Item), sizeof(Item));
                std::memcpy(&pair[1], total, sizeof(Item));
                pair[0] = pair[0] + pair[1];
                std::memcpy(total, pair.data(), sizeof(Item));
              }
            });
  }

  template <class Item>
  [[nodiscard]] Item total(Item mine) const {
    add_up(std::span(&mine, 1));
    return mine;
  }

  template <class Item>
    requires std::is_trivially_copyable_v<Item>
  [[nodiscard]] Item of_leader(Item mine) const {
    detail::check(MPI_Bcast(&mine, sizeof mine, MPI_BYTE, 0, world_), "MPI_Bcast");
    return mine;
  }

  /// Every rank's text on the leader; nothing on the others.
  [[nodiscard]] std::vector<std::string> gather(const std::string& mine) const;

  /// Every rank's items on the leader, in rank order; nothing on the others.
  template <class Item>
  [[nodiscard]] std::vector<Item> gather_items(const std::vector<Item>& mine) const {
    std::string all;
    for (const std::string& bytes : gather(bytes_of(mine))) all += bytes;
    return items_in<Item>(all);
  }

  template <class Item>
  [[nodiscard]] std::vector<Item> items_of_leader(const std::vector<Item>& mine) const {
    return items_in<Item>(detail::broadcast(world_, bytes_of(mine), 0));
  }

 private:
  template <class Item>
    requires std::is_trivially_copyable_v<Item>
  static std::string bytes_of(const std::vector<Item>& items) {
    const auto* const first = reinterpret_cast<const char*>(items.data());
    return {first, first + items.size() * sizeof(Item)};
  }

  template <class Item>
  static std::vector<Item> items_in(const std::string& bytes) {
    std::vector<Item> items(bytes.size() / sizeof(Item));
    std::ranges::copy(bytes, reinterpret_cast<char*>(items.data()));
    return items;
  }

  void check_launcher() const;
  void combine(void* items, int count, int item_bytes, MPI_User_function* add) const;

  detail::Communicator world_;
  detail::Communicator node_;
  int rank_;
  int ranks_;
};

}  // namespace halox::app
