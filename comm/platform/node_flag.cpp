#include "comm/platform/node_flag.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <utility>

#include "comm/platform/launcher.hpp"
#include "comm/platform/machine.hpp"

namespace halox::detail {
namespace {

/// Returns a new socket on which `call`, bind or connect, has succeeded; or -1, with errno set.
int socket_at(const std::string& name, decltype(&connect) call) {
  const std::string owner = host_name() + " " + std::to_string(getuid()) + " " + job_from_environment();
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  ("halox-" + std::to_string(std::hash<std::string>{}(owner)) + "-" + name)
      .copy(&address.sun_path[1], sizeof address.sun_path - 1);
  const int made = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (made < 0 || call(made, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return made;
  const int cause = errno;
  close(made);
  errno = cause;
  return -1;
}

}  // namespace

std::error_code NodeFlag::raise(const std::string& name) {
  lower();
  socket_ = socket_at(name, bind);
  return {socket_ < 0 ? errno : 0, std::generic_category()};
}

void NodeFlag::lower() {
  if (socket_ >= 0) close(std::exchange(socket_, -1));
}

bool NodeFlag::is_raised(const std::string& name) {
  const int connected = socket_at(name, connect);
  if (connected >= 0) close(connected);
  return connected >= 0;
}

}  // namespace halox::detail
