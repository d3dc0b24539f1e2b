#include "app/job/last_words.hpp"

#include <fcntl.h>
#include <sys/shm.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <ctime>

#include "comm/mpi.hpp"

namespace halox::app {
namespace {

std::atomic<int> spoken_here = 0;
std::atomic<int>* spoken = &spoken_here;

}  // namespace

// System V memory that is marked for removal vanishes with its last user, however the job ends.
void share_last_words(MPI_Comm node) {
  const bool first = detail::rank_in(node) == 0;
  const auto attach = [](int segment) {
    void* const memory = shmat(segment, nullptr, 0);
    if (reinterpret_cast<std::intptr_t>(memory) != -1) spoken = static_cast<std::atomic<int>*>(memory);
  };
  int segment = first ? shmget(IPC_PRIVATE, sizeof spoken_here, IPC_CREAT | 0600) : -1;
  if (segment >= 0) {
    attach(segment);
    shmctl(segment, IPC_RMID, nullptr);
  }
  detail::check(MPI_Bcast(&segment, 1, MPI_INT, 0, node), "MPI_Bcast");
  if (!first && segment >= 0) attach(segment);
}

void say_last_words(const char* message) {
  // A stuck MPI call can print without end. Nothing of this process may come after the message and bury it.
  const int standard_error = dup(STDERR_FILENO);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  const bool speaks = spoken->exchange(1) == 0;

  const timespec pause{0, 150'000'000};
  nanosleep(&pause, nullptr);  // For the other ranks to fall silent too.
  if (speaks) [[maybe_unused]]
    const ssize_t written = write(standard_error, message, std::strlen(message));
  nanosleep(&pause, nullptr);  // A launcher drops what it has not forwarded when a rank dies.
}

}  // namespace halox::app
