// All that is known of a finished run.
#pragma once

#include "app/solver/tuner.hpp"

namespace halox::app {

/// Of one kind of time, over the ranks.
struct Spread {
  double min = 0;
  double sum = 0;
  double max = 0;

  static Spread of(double seconds) { return {seconds, seconds, seconds}; }
  friend Spread operator+(const Spread& a, const Spread& b) {
    return {std::min(a.min, b.min), a.sum + b.sum, std::max(a.max, b.max)};
  }
};

struct Seconds {
  Spread setup;
  Spread loop;
  Spread compute;
  Spread pack;
  Spread wait;
  Spread output;
};

struct Validation {
  std::vector<std::string> passed{};  ///< A phrase for each comparison that did.
  std::vector<std::string> failed{};
  std::optional<double> largest_error{};  ///< In a cell, where whole fields were compared.
};

struct Placement {
  std::string host;
  std::string cores;
  std::string gpu;
};

struct Results {
  Course course;
  Index first_step = 0;  ///< That of the checkpoint, after a restart.
  std::vector<FieldSummary> fields{};
  std::optional<Validation> validation{};

  Strategy strategy{};
  TuningRecord tuning{};
  Path path{};
  Spread messages{};  ///< Per exchange.
  Spread message_bytes{};
  Spread peak_memory_bytes{};
  Seconds seconds{};
  double glups = 0;
  std::vector<Placement> placement{};  ///< On the leader only.
};

}  // namespace halox::app
