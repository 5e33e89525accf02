#include <cerrno>
#include <csignal>
#include <cstdio>
#include <exception>
#include <system_error>

#include "sim_core/base/input_error.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/logging.hpp"

namespace {

void flush_stdout() {
  if (std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

int fail(const std::exception& error, int status) {
  twind::tools::tell_failure(error.what());
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  // A reader or peer that has gone shows as an error of the write, and destructors still run.
  std::signal(SIGPIPE, SIG_IGN);
  try {
    twind::tools::start_logging();
    const int status = twind::tools::run_command_line(twind::tools::all_commands(), argc, argv);
    flush_stdout();
    return status;
  } catch (const twind::InputError& error) {
    return fail(error, twind::tools::kExitBadInput);
  } catch (const std::system_error& error) {
    // `twind simulate ... | head` has done all that was asked of it.
    return error.code() == std::errc::broken_pipe ? 0 : fail(error, twind::tools::kExitFailure);
  } catch (const std::exception& error) {
    return fail(error, twind::tools::kExitFailure);
  }
}
