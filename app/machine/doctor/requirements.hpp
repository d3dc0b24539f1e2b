// The checks that --require names.
#pragma once

#include "app/io/reports/report.hpp"
#include "app/machine/doctor/probe.hpp"

namespace halox::app {

class Requirements {
 public:
  /// Throws bad input unless each word is CHECK:MEMORY. The rows are looked at again once they are probed.
  Requirements(const std::vector<std::string>& words, const std::vector<Row>& rows);

  [[nodiscard]] Json json() const;
  /// Adds those that do not work.
  void judge(const std::vector<RankDescription>& ranks, Verdict& verdict) const;

 private:
  std::vector<std::pair<const Row*, Memory>> required_;
};

}  // namespace halox::app
