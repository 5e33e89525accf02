#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

#include "sim_core/base/time.hpp"

namespace twind::tools {

/// Files, or named pipes, for a child's standard streams. An empty path leaves it ours.
struct ChildStreams {
  std::filesystem::path input = "/dev/null";
  std::filesystem::path output{};
  std::filesystem::path errors{};  ///< May be the same as `output`.
};

/// Another program, which never outlives us. It has a process group of its own, so Ctrl-C reaches
/// only us, and the kernel kills it when the thread that started it ends, even by SIGKILL.
class ChildProcess {
 public:
  /// Runs argv[0], found on PATH, with no shell. Throws std::system_error if it cannot.
  explicit ChildProcess(const std::vector<std::string>& argv, const ChildStreams& streams = {});
  /// Kills it if it still runs.
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  pid_t pid() const { return pid_; }

  /// Does nothing once it has ended.
  void signal(int number);

  /// Its exit status, or 128 plus the signal that ended it. Empty if it runs on past the timeout.
  std::optional<int> wait(Duration timeout);

  bool running() { return !wait(Duration::zero()); }

  /// SIGTERM, and SIGKILL if that has not ended it within `grace`. Gives the status, as wait does.
  int stop(Duration grace = std::chrono::seconds(5));

 private:
  pid_t pid_ = -1;
  std::optional<int> status_;
};

}  // namespace twind::tools
