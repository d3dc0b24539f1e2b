// The measurements of halox bench. All are collective.
//
// Transports take turns in several passes, each with an exchange made afresh. So their quartiles also show what
// changes from second to second, and from one allocation to the next.
#pragma once

#include "app/driver/setup.hpp"
#include "app/io/bench/findings.hpp"

namespace halox::app {

std::vector<Transport> all_transports(const Resources& resources);

class Benchmark {
 public:
  Benchmark(const Job& job, Setup& setup, bool compact_nodes)
      : job_(job), setup_(setup), compact_nodes_(compact_nodes) {}

  /// Throws bad input if the arrays of this shape would not fit.
  void require_memory(const ExchangeShape& shape) const;

  /// Every ghost is checked.
  std::vector<Measurement> exchange_alone(const ExchangeShape& shape, const std::vector<Transport>& transports);

  struct Steps {
    std::vector<Measurement> measurements;
    OwnWork mine;
  };
  /// One step of the problem, by each transport. All must end with the same checksums.
  Steps whole_steps(const std::vector<Transport>& transports);

  /// Seconds for each byte that is read or written, when all ranks copy large arrays at once.
  Timing copy_per_byte();

  /// On the leader: all links, or one between any two nodes that are neighbours in the problem.
  std::vector<LinkTiming> links(bool all, Memory buffers);

 private:
  /// Adds one pass of samples: the time of one `work`, from a batch of them. finish() waits for the device. A `batch`
  /// of 0 is set to suit. Returns the number of calls, which depends on the batch alone.
  Index sample(const std::function<void()>& work, const std::function<void()>& finish, Index& batch,
               std::vector<double>& seconds);

  const Job& job_;
  Setup& setup_;
  bool compact_nodes_;
};

}  // namespace halox::app
