#pragma once

#include <set>

#include "app/model/problem.hpp"

namespace halox::app {

/// The XDMF file that presents the snapshots to ParaView and VisIt as one time series.
///
/// To stay whole it must be written afresh, so it waits until the snapshots that it lacks outweigh it. That keeps its
/// cost linear, and it lags only behind long series of tiny snapshots.
class Series {
 public:
  /// `steps` are those of the snapshots that are there already.
  Series(std::filesystem::path path, const Problem& problem, std::set<Index> steps);

  void add(Index step, double snapshot_bytes);
  void flush();

 private:
  std::filesystem::path path_;
  const Problem& problem_;
  std::set<Index> steps_;
  double file_bytes_ = 0;
  double unlisted_bytes_ = 0;
};

}  // namespace halox::app
