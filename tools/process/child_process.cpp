#include "tools/process/child_process.hpp"

#include <array>
#include <csignal>
#include <thread>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "sim_core/base/text.hpp"
#include "tools/process/descriptor.hpp"

namespace twind::tools {
namespace {

constexpr auto kExitPollPeriod = std::chrono::milliseconds(2);
constexpr int kSignalled = 128;
constexpr int kCouldNotRun = 127;

// These two run between fork and exec, where nothing may allocate or take a lock.

bool redirect(int stream, const std::filesystem::path& path, int flags) {
  if (path.empty()) return true;
  const int file = open(path.c_str(), flags, 0666);
  return file == stream || (file >= 0 && dup2(file, stream) >= 0 && close(file) == 0);
}

// Returns only if it fails.
void become(char* const* argv, const ChildStreams& streams, pid_t parent) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) return;

  // Signals that we ignore or block would stay so. A background group may write to a terminal
  // only if it ignores SIGTTOU.
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  std::signal(SIGTTOU, SIG_IGN);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);

  constexpr int kWrite = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
  if (!redirect(STDIN_FILENO, streams.input, O_RDONLY) ||
      !redirect(STDOUT_FILENO, streams.output, kWrite) ||
      !redirect(STDERR_FILENO, streams.errors, kWrite)) {
    return;
  }
  // An inherited socket would hold its connection open after we closed it.
  close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
  execvp(argv[0], argv);
}

}  // namespace

ChildProcess::ChildProcess(const std::vector<std::string>& argv, const ChildStreams& streams) {
  const std::string failure = "cannot run " + in_quotes(argv.at(0));
  std::vector<char*> pointers;
  pointers.reserve(argv.size() + 1);
  for (const std::string& word : argv) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);

  // The child sends its errno down this pipe, or closes it by starting the program.
  std::array<int, 2> ends{};
  const Descriptor reader(pipe2(ends.data(), O_CLOEXEC) == 0 ? ends[0] : -1, failure);
  {
    const Descriptor writer(ends[1], failure);
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ < 0) throw std::system_error(errno, std::generic_category(), failure);
    if (pid_ == 0) {
      become(pointers.data(), streams, parent);
      const int error = errno;
      [[maybe_unused]] const auto written = write(writer.get(), &error, sizeof error);
      _exit(kCouldNotRun);
    }
  }
  int error = 0;
  if (TEMP_FAILURE_RETRY(read(reader.get(), &error, sizeof error)) > 0) {
    waitpid(pid_, nullptr, 0);
    throw std::system_error(error, std::generic_category(), failure);
  }
}

ChildProcess::~ChildProcess() {
  if (status_) return;
  kill(pid_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

void ChildProcess::signal(int number) {
  if (!status_) kill(pid_, number);  // Until it is reaped, its id cannot pass to another process.
}

std::optional<int> ChildProcess::wait(Duration timeout) {
  const auto start = std::chrono::steady_clock::now();
  while (!status_) {
    int raw = 0;
    const pid_t ended = waitpid(pid_, &raw, WNOHANG);
    if (ended < 0) throw std::system_error(errno, std::generic_category(), "waitpid");
    if (ended == pid_) status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : kSignalled + WTERMSIG(raw);
    if (status_ || std::chrono::steady_clock::now() - start >= timeout) break;
    std::this_thread::sleep_for(kExitPollPeriod);
  }
  return status_;
}

int ChildProcess::stop(Duration grace) {
  signal(SIGTERM);
  if (!wait(grace)) signal(SIGKILL);
  return wait(kLongestDuration).value();
}

}  // namespace twind::tools
