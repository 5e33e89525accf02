#include "sim_core/base/cores.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <limits>
#include <thread>
#include <vector>

#include <absl/strings/str_split.h>
#include <sched.h>

#include "sim_core/base/thread_pool.hpp"

namespace twind {
namespace {

constexpr double kNoQuota = std::numeric_limits<double>::infinity();

/// Version 2 has both numbers in one file. With no quota, the first is "max" or -1.
double quota_of_group(const std::filesystem::path& group) {
  double quota = 0, period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? quota / period : kNoQuota;
}

}  // namespace

double cpu_quota(const std::string& root) {
  const std::filesystem::path top(root);
  std::ifstream groups(top / "proc/self/cgroup");
  double least = kNoQuota;
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;  // A number, the controllers, and the group's path.
    std::filesystem::path group = top / "sys/fs/cgroup" / fields[1];
    least = std::min(least, quota_of_group(group));
    for (const auto& level : std::filesystem::path(fields[2]).relative_path())
      least = std::min(least, quota_of_group(group /= level));
  }
  return least;
}

std::size_t usable_cores() {
  cpu_set_t allowed{};
  const double processors = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                                ? CPU_COUNT(&allowed)
                                : static_cast<int>(std::thread::hardware_concurrency());
  return static_cast<std::size_t>(std::clamp(std::min(processors, std::ceil(cpu_quota())), 1.0,
                                             static_cast<double>(kMostThreads)));
}

}  // namespace twind
