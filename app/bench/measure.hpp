// The measurements of halox bench. All are collective, and give the same figures on every rank.
#pragma once

#include "app/solver/solver.hpp"

namespace halox::app {

/// Seconds of the slowest rank, over several samples.
struct Timing {
  double median = 0;
  double low = 0;   ///< The first quartile.
  double high = 0;  ///< The third.
};

/// A method and where its buffers are.
struct Transport {
  std::string method;
  Memory buffers;
};

struct Measurement {
  Transport transport;
  std::string problem{};  ///< Why there is no timing: the transport is not usable, or gave wrong data.
  bool wrong_data = false;
  bool offered = true;
  Timing timing{};
  double bytes_sent = 0;  ///< By the busiest rank in one exchange.
};

std::vector<Transport> all_transports(const Resources& resources);

class Benchmark {
 public:
  Benchmark(const Job& job, Watchdog& watchdog, const Resources& resources)
      : job_(job), watchdog_(watchdog), resources_(resources) {}

  /// One exchange of a periodic grid with `edge` cells a rank along each axis. Every ghost is checked.
  Measurement exchange_alone(const Strategy& strategy, const Transport& transport, Index edge);

  /// One whole step of the problem, by each transport. All must end with the same checksums.
  std::vector<Measurement> whole_steps(const Problem& problem, const Strategy& strategy,
                                       const std::vector<Transport>& transports);

  /// Bytes read and written a second when all ranks copy large arrays at once.
  double copy_bandwidth();

 private:
  /// Times batches of `work`. finish() waits for the device. A `batch` of 0 is set to suit; `work` is called equally
  /// often for the same one.
  Timing time_of(const std::function<void()>& work, const std::function<void()>& finish, Index& batch);

  const Job& job_;
  Watchdog& watchdog_;
  const Resources& resources_;
};

}  // namespace halox::app
