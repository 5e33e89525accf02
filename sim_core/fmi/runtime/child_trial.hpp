#pragma once

#include <functional>
#include <optional>

namespace twind::fmi {

inline constexpr unsigned kLongestTrial = 120;  // seconds

/// Runs a trial of an FMU in a forked process, silently, and gives its result. Nothing if it
/// crashes, throws or outlasts kLongestTrial. It must take no lock that another thread may hold.
std::optional<double> try_in_child(const std::function<double()>& trial);

}  // namespace twind::fmi
