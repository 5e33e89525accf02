#include <cerrno>
#include <csignal>
#include <cstdio>
#include <exception>
#include <system_error>

#include <spdlog/cfg/env.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include "sim_core/input_error.hpp"
#include "tools/commands/commands.hpp"

namespace {

/// Standard output is for results alone.
void log_to_stderr() {
  spdlog::set_default_logger(spdlog::stderr_color_mt("twind"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$: %v", spdlog::pattern_time_type::utc);
  spdlog::cfg::load_env_levels();
}

void flush_stdout() {
  if (std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

int fail(const std::exception& error, int status) {
  std::fprintf(stderr, "twind: %s\n", error.what());
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  // A reader or peer that has gone shows as an error of the write, and destructors still run.
  std::signal(SIGPIPE, SIG_IGN);
  try {
    log_to_stderr();
    const int status = twind::run_command_line(twind::all_commands(), argc, argv);
    flush_stdout();
    return status;
  } catch (const twind::InputError& error) {
    return fail(error, twind::kExitBadInput);
  } catch (const std::system_error& error) {
    // `twind simulate ... | head` has done all that was asked of it.
    return error.code() == std::errc::broken_pipe ? 0 : fail(error, twind::kExitFailure);
  } catch (const std::exception& error) {
    return fail(error, twind::kExitFailure);
  }
}
