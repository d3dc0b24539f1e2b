#include "app/job/rank_monitor.hpp"

#include <fmt/format.h>

#include <cerrno>

#include "app/job/crash_handler.hpp"
#include "app/job/node_memory.hpp"
#include "comm/platform/machine.hpp"

namespace halox::app {
namespace {

bool make_and_hold(pthread_mutex_t* mutex) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  const bool held = pthread_mutex_init(mutex, &attributes) == 0 && pthread_mutex_lock(mutex) == 0;
  pthread_mutexattr_destroy(&attributes);
  return held;
}

}  // namespace

RankMonitor::RankMonitor(const Job& job) {
  const std::vector<int> ranks = detail::gather_all(job.node(), job.rank());
  if (ranks.size() == 1) return;
  auto* const mutexes = static_cast<pthread_mutex_t*>(share_memory(job.node(), ranks.size() * sizeof(pthread_mutex_t)));
  const std::size_t me = detail::rank_in(job.node());
  if (!detail::on_all(job.node(), mutexes != nullptr && make_and_hold(&mutexes[me]))) return;

  mine_ = &mutexes[me];
  const std::size_t next = (me + 1) % ranks.size();
  const std::string notice = fmt::format(
      "halox: error: rank {} on {} was killed or crashed; if the system killed it for memory (see dmesg or sacct), use "
      "fewer cells or more nodes\n",
      ranks[next], detail::host_name());
  listener_ = std::thread([theirs = &mutexes[next], notice] {
    if (pthread_mutex_lock(theirs) == EOWNERDEAD) exit_with_crash_message(notice.c_str());
    pthread_mutex_unlock(theirs);
  });
}

RankMonitor::~RankMonitor() {
  if (mine_ == nullptr) return;
  pthread_mutex_unlock(mine_);
  listener_.join();
}

}  // namespace halox::app
