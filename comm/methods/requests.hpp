#pragma once

#include <algorithm>

#include "comm/methods/method.hpp"

namespace halox::detail {

/// A receive request and a send request for each link. Those never started count as done.
class Requests {
 public:
  explicit Requests(std::size_t links) : links_(links), requests_(2 * links, MPI_REQUEST_NULL) {}

  MPI_Request* receive(std::size_t link) { return &requests_[link]; }
  MPI_Request* send(std::size_t link) { return &requests_[links_ + link]; }

  /// A notice is a message without data.
  void expect_notices(MPI_Comm comm, const std::vector<Link>& links) {
    for (std::size_t n = 0; n < links_; ++n) {
      check(MPI_Irecv(nullptr, 0, MPI_BYTE, links[n].rank, 0, comm, receive(n)), "MPI_Irecv");
    }
  }
  void send_notice(MPI_Comm comm, const std::vector<Link>& links, std::size_t link) {
    check(MPI_Isend(nullptr, 0, MPI_BYTE, links[link].rank, 0, comm, send(link)), "MPI_Isend");
  }

  bool has_received(std::size_t link) { return has_finished(*receive(link)); }

  bool done() {
    int all = 0;
    check(MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &all, MPI_STATUSES_IGNORE), "MPI_Testall");
    return all != 0;
  }

  bool done_one_by_one() { return std::ranges::all_of(requests_, has_finished); }

  /// The rank at the other end of a request that is not done.
  [[nodiscard]] std::optional<int> awaited(const std::vector<Link>& links) const {
    for (std::size_t n = 0; n < requests_.size(); ++n) {
      int finished = 1;
      MPI_Request_get_status(requests_[n], &finished, MPI_STATUS_IGNORE);
      if (finished == 0) return links[n % links_].rank;
    }
    return std::nullopt;
  }

 private:
  static bool has_finished(MPI_Request& request) {
    int finished = 0;
    check(MPI_Test(&request, &finished, MPI_STATUS_IGNORE), "MPI_Test");
    return finished != 0;
  }

  std::size_t links_;
  std::vector<MPI_Request> requests_;
};

/// Tells each neighbour one value, and returns what each has told this rank. For set-up.
template <class Value, class ValueFor>
std::vector<Value> tell_neighbors(MPI_Comm comm, const std::vector<Link>& links, ValueFor value_for) {
  std::vector<Value> mine;
  std::vector<Value> theirs(links.size());
  for (const Link& link : links) mine.push_back(value_for(link));
  std::vector<MPI_Request> requests(2 * links.size());
  for (std::size_t n = 0; n < links.size(); ++n) {
    check(MPI_Irecv(&theirs[n], sizeof(Value), MPI_BYTE, links[n].rank, 0, comm, &requests[2 * n]), "MPI_Irecv");
    check(MPI_Isend(&mine[n], sizeof(Value), MPI_BYTE, links[n].rank, 0, comm, &requests[2 * n + 1]), "MPI_Isend");
  }
  check(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE), "MPI_Waitall");
  return theirs;
}

}  // namespace halox::detail
