// The comparison of halox bench with an earlier report of its own.
#pragma once

#include "app/machine/bench/agenda.hpp"
#include "app/machine/reports/bench_report.hpp"

namespace halox::app {

class Baseline {
 public:
  /// Throws bad input unless `stored` has figures of the agenda, taken under like conditions.
  Baseline(std::string file, StoredBench stored, const Conditions& now, const Agenda& agenda, double tolerance,
           bool may_be_partial = false);

  /// A figure that is measured again keeps its best: noise passes, and a fault stays.
  void compare(const Findings& findings);

  /// The figures that are too slow so far.
  [[nodiscard]] FigureNames suspects() const;
  /// Empty if no figure is worse, and none is left out that may not be.
  [[nodiscard]] std::string failure() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] Json json() const;

 private:
  struct Comparison {
    Timing then;
    Figure now;

    [[nodiscard]] double ratio() const { return now.timing.median / then.median; }
    /// As a share of the baseline's time.
    [[nodiscard]] double noise() const;
    [[nodiscard]] bool is_worse(double tolerance) const;
  };

  /// Worst first.
  [[nodiscard]] std::vector<std::pair<std::string, Comparison>> in_order() const;
  [[nodiscard]] Index worse_count() const;
  /// The stored figures that have not been compared.
  [[nodiscard]] std::vector<std::string> left_out() const;
  [[nodiscard]] std::string worse_text() const;

  std::string file_;
  std::optional<std::string> date_;
  double tolerance_;
  bool may_be_partial_;
  FigureNames all_stored_;  ///< With those that were taken under other conditions.
  std::vector<std::string> notes_;
  std::map<std::string, Figure> stored_;
  std::map<std::string, Comparison> compared_;
};

}  // namespace halox::app
