// What run, bench and doctor conclude. Their status, their report's `verdict` and the job scripts all follow from it.
#pragma once

#include <string>
#include <vector>

#include "app/common/failure.hpp"

namespace halox::app {

struct FailedCheck {
  std::string check;
  std::string reason;
  std::vector<int> ranks{};  ///< Those at fault, where they are known.
  std::vector<std::string> hosts{};
  Status status = Status::not_validated;
};

struct Verdict {
  std::vector<FailedCheck> failures{};

  /// An empty reason is no failure.
  void add(FailedCheck failure);
  /// Throws one Failure that tells of them all, with the status of the first.
  void enforce() const;
};

}  // namespace halox::app
