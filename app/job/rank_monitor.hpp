// Ends this rank at once when another on its node dies. Not every launcher would, and few say which rank it was.
#pragma once

#include <pthread.h>

#include <thread>

#include "app/job/job.hpp"

namespace halox::app {

/// Each rank holds a robust mutex, and has a thread that waits for the next rank's. The kernel hands that over with
/// an error if its owner dies. Making and destroying one are collective.
class RankMonitor {
 public:
  explicit RankMonitor(const Job& job);
  RankMonitor(const RankMonitor&) = delete;
  RankMonitor& operator=(const RankMonitor&) = delete;
  ~RankMonitor();

 private:
  pthread_mutex_t* mine_ = nullptr;
  std::thread listener_;
};

}  // namespace halox::app
