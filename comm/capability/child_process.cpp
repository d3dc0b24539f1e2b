#include "comm/capability/child_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <set>

#include "kernels/runtime/stopwatch.hpp"

namespace halox::detail {
namespace {

constexpr int poll_milliseconds = 5;
constexpr std::size_t most_noise = 2000;
constexpr std::size_t longest_line = 4096;
constexpr double seconds_to_end = 3;  // A launcher needs them to end its ranks.

class ScratchFolder {
 public:
  /// Inside the folder that the user has given MPI, if there is one.
  ScratchFolder() {
    std::error_code error;
    std::filesystem::path parent = std::filesystem::temp_directory_path(error);
    for (const char* variable : {"OMPI_MCA_orte_tmpdir_base", "PRTE_MCA_prte_tmpdir_base"}) {
      if (const char* chosen = std::getenv(variable)) parent = chosen;
    }
    std::string pattern = parent / "halox-XXXXXX";
    if (!parent.empty() && mkdtemp(pattern.data()) != nullptr) path_ = pattern;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
  }

  /// Points Open MPI's files here. It removes them itself only if it ends in good order.
  void redirect(std::vector<std::string>& environment) const {
    if (path_.empty()) return;
    for (const char* variable : {"OMPI_MCA_orte_tmpdir_base=", "PRTE_MCA_prte_tmpdir_base=", "PMIX_SERVER_TMPDIR="}) {
      std::erase_if(environment, [&](const std::string& entry) { return entry.starts_with(variable); });
      environment.push_back(variable + path_);
    }
  }

 private:
  std::string path_;
};

std::set<std::string> shared_memory_files() {
  std::set<std::string> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/dev/shm", ignored)) files.insert(entry.path());
  return files;
}

void remove_named_files(std::vector<std::string>& messages, const std::set<std::string>& there_before) {
  for (const std::string& file : shared_memory_files()) {
    if (!there_before.contains(file) && std::ranges::count(messages, std::string(shared_file_mark) + file) > 0) {
      unlink(file.c_str());
    }
  }
  std::erase_if(messages, [](const std::string& message) { return message.starts_with(shared_file_mark); });
}

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// Returns an errno. The child leads a process group of its own, so that its children can be ended with it.
int spawn(pid_t& pid, const std::vector<std::string>& command, const std::vector<std::string>& environment,
          int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(&pid, command[0].c_str(), &actions, &attributes, pointers_to(command).data(),
                                 pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

class OutputReader {
 public:
  OutputReader(int pipe, ChildResult& result) : pipe_(pipe), result_(result) {}

  /// Waits briefly for output. Returns whether there was any.
  bool read_some() {
    pollfd request{pipe_, POLLIN, 0};
    if (poll(&request, 1, poll_milliseconds) <= 0) return false;
    std::array<char, 65536> chunk;
    const ssize_t count = read(pipe_, chunk.data(), chunk.size());
    if (count == 0) pipe_ = -1;  // Closed; poll() now only sleeps.
    for (ssize_t n = 0; n < count; ++n) {
      if (chunk[n] == '\n') {
        end_line();
      } else if (line_.size() < longest_line) {
        line_ += chunk[n];
      }
    }
    return count > 0;
  }

 private:
  void end_line() {
    const std::size_t mark = line_.find(message_mark);  // A launcher may put a rank's label before it.
    if (mark != std::string::npos) {
      result_.messages.push_back(line_.substr(mark + message_mark.size()));
    } else if (result_.noise.size() < most_noise) {
      result_.noise += line_ + '\n';
    }
    line_.clear();
  }

  int pipe_;
  ChildResult& result_;
  std::string line_;
};

/// Leaves the child unreaped, so that its process id cannot pass to another process before its group is killed.
bool has_ended(pid_t pid) {
  siginfo_t info{};
  return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ? errno != EINTR : info.si_pid != 0;
}

void watch(pid_t pid, int pipe, const ChildLimits& limits, ChildResult& result) {
  OutputReader reader(pipe, result);
  kernels::Stopwatch silence;
  bool hung = false;
  while (!has_ended(pid) && !(hung && silence.seconds() > seconds_to_end)) {
    const std::size_t heard = result.messages.size();
    reader.read_some();
    if (result.messages.size() > heard) silence.lap();
    if (!hung && silence.seconds() > (result.messages.empty() ? limits.first_message : limits.next_message)) {
      hung = true;
      kill(pid, SIGTERM);
      silence.lap();
    }
  }
  kill(-pid, SIGKILL);
  for (silence.lap(); reader.read_some() && silence.seconds() < 1;) {
  }

  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  result.end = WIFSIGNALED(status) ? ChildResult::End::signalled : ChildResult::End::exited;
  result.code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  if (hung) result.end = ChildResult::End::hung;
}

}  // namespace

std::string ChildResult::fate() const {
  switch (end) {
    case End::exited:
      return "ended with status " + std::to_string(code);
    case End::signalled:
      return std::string("crashed (") + strsignal(code) + ")";
    case End::hung:
      return "hung";
    default:
      return std::string("could not be started (") + std::strerror(code) + ")";
  }
}

ChildResult run_child(const std::vector<std::string>& command, std::vector<std::string> environment,
                      const ChildLimits& limits) {
  const ScratchFolder scratch;
  scratch.redirect(environment);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {.code = errno};

  const std::set<std::string> there_before = shared_memory_files();
  pid_t pid = 0;
  ChildResult result{.code = spawn(pid, command, environment, ends[1])};
  close(ends[1]);
  if (result.code == 0) watch(pid, ends[0], limits, result);
  close(ends[0]);
  remove_named_files(result.messages, there_before);
  return result;
}

std::filesystem::path this_program() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

}  // namespace halox::detail
