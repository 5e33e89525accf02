#pragma once

#include <cstddef>
#include <string>

namespace twind {

/// How many threads can run at once: the processors that this process may use, or its CPU quota if
/// that is less. From 1 to kMostThreads.
std::size_t usable_cores();

/// The least CPU quota, in cores, of this process's control groups and those above them, in either
/// version. Infinite if there is none. `root` stands for the top of the file system.
double cpu_quota(const std::string& root = "/");

}  // namespace twind
