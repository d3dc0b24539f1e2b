#pragma once

#include <string>

#include "halox/box.hpp"
#include "kernels/runtime/stopwatch.hpp"

namespace halox::app {

/// Shows how far a run is on standard error: in one line that is redrawn on a terminal, and in plain lines that
/// grow rarer in a log.
class ProgressMeter {
 public:
  enum class Style { silent, terminal, log };

  /// `terminal` where standard error is one, or a launcher's is.
  static Style style_of_standard_error();

  ProgressMeter(Style style, Index first_step, Index last_step);
  ProgressMeter(const ProgressMeter&) = delete;
  ProgressMeter& operator=(const ProgressMeter&) = delete;
  ~ProgressMeter();

  void reach(Index step);

  /// Within an implicit solve.
  void iterate(Index iterations, double residual);

 private:
  void show(const std::string& line);

  Style style_;
  Index first_step_;
  Index last_step_;
  kernels::Stopwatch watch_;
  double next_line_;
  Index step_ = first_step_;
  bool drawn_ = false;
};

}  // namespace halox::app
