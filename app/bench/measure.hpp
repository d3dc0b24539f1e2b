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
struct Way {
  std::string method;
  Memory buffers;
};

struct Measurement {
  Way way;
  std::string problem{};  ///< Why there is no timing: the way is not usable, or gave wrong data.
  bool wrong_data = false;
  Timing timing{};
  double bytes_sent = 0;  ///< By the busiest rank in one exchange.
};

std::vector<Way> all_ways(const Resources& resources);

/// One exchange of a periodic grid with `edge` cells a rank along each axis. Every ghost is checked.
Measurement measure_exchange(const Run& run, const Strategy& strategy, const Way& way, Index edge);

/// One whole step of the run's problem, by each way. All must end with the same checksums.
std::vector<Measurement> measure_steps(const Run& run, const Strategy& strategy, const std::vector<Way>& ways);

/// Bytes read and written a second when all ranks copy large arrays at once.
double measure_copy_bandwidth(const Run& run);

}  // namespace halox::app
