#include "app/job/crash_handler.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <ctime>

#include "app/common/failure.hpp"
#include "app/job/node_memory.hpp"

namespace halox::app {
namespace {

std::atomic<int> spoken_here = 0;
std::atomic<int>* spoken = &spoken_here;

}  // namespace

void share_crash_flag(MPI_Comm node) {
  if (void* const memory = share_memory(node, sizeof spoken_here)) spoken = static_cast<std::atomic<int>*>(memory);
}

void print_crash_message(const char* message) {
  // A stuck MPI call can print without end. Nothing of this process may come after the message and bury it.
  const int standard_error = dup(STDERR_FILENO);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  const bool speaks = spoken->exchange(1) == 0;

  const timespec pause{0, 150'000'000};
  nanosleep(&pause, nullptr);  // For the other ranks to fall silent too.
  [[maybe_unused]] const ssize_t written = speaks ? write(standard_error, message, std::strlen(message)) : 0;
  nanosleep(&pause, nullptr);  // A launcher drops what it has not forwarded when a rank dies.
}

void exit_with_crash_message(const char* message) {
  print_crash_message(message);
  _exit(static_cast<int>(Status::failed));
}

}  // namespace halox::app
