#include "tests/support/run.hpp"

#include <cstdlib>
#include <thread>

#include <fmt/core.h>

#include "tools/process/child_process.hpp"

namespace twind {

RunResult run(const std::vector<std::string>& argv, std::string_view input, Duration timeout) {
  const TempFolder folder;
  tools::ChildProcess child(argv,
                            {folder.write("in", input), folder.file("out"), folder.file("err")});
  const std::optional<int> status = child.wait(timeout);
  if (!status) {
    throw std::runtime_error(fmt::format("{} still ran after {}; it said: {}", argv.front(),
                                         describe(timeout), folder.read("err")));
  }
  return {*status, folder.read("out"), folder.read("err")};
}

bool eventually(const std::function<bool()>& condition, Duration timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (!condition()) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

std::optional<std::filesystem::path> measured_data(std::string_view name) {
  const char* folder = std::getenv("TWIND_DATA");
  if (folder == nullptr || *folder == '\0') folder = TWIND_SOURCE_DIR "/../shared/data";
  auto path = std::filesystem::absolute(folder) / name;
  if (!std::filesystem::exists(path)) return std::nullopt;
  return path;
}

}  // namespace twind
