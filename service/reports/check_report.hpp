#pragma once

/// What `twind check` prints: the same facts for people and for programs (docs/reference/check.md).

#include <string>
#include <string_view>
#include <vector>

#include "estimation/analysis/assessment.hpp"
#include "sim_core/line/layout.hpp"

namespace twind::service {

inline constexpr std::string_view kCaveat =
    "Agreement with the equations is not agreement with the equipment. Only measurements can show "
    "that: run a twin over a log with `twind estimate`.";

std::string text_report(const estimation::Assessment& assessment);
std::string json_report(const estimation::Assessment& assessment);

/// Each machine's load, the bottleneck and the warnings.
std::string line_report(const std::string& file, const line::Layout& layout,
                        const std::vector<std::string>& warnings, bool json);

}  // namespace twind::service
