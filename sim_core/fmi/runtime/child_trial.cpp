#include "sim_core/fmi/runtime/child_trial.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace twind::fmi {
namespace {

[[noreturn]] void run_as_child(const std::function<double()>& trial, int to_parent) {
  prctl(PR_SET_DUMPABLE, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const int nowhere = open("/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  alarm(kLongestTrial);
  try {
    const double result = trial();
    _exit(write(to_parent, &result, sizeof result) > 0 ? 0 : 1);
  } catch (...) {
    _exit(1);
  }
}

}  // namespace

std::optional<double> try_in_child(const std::function<double()>& trial) {
  std::array<int, 2> ends{};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) == 0 ? fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot try the FMU");
  if (child == 0) run_as_child(trial, ends[1]);
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  double result = 0;
  const bool answered = read(ends[0], &result, sizeof result) == sizeof result;
  for (const int end : ends) close(end);
  return answered ? std::optional(result) : std::nullopt;
}

}  // namespace twind::fmi
