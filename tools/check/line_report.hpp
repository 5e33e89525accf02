#pragma once

#include <string>
#include <vector>

#include "sim_core/line/layout.hpp"

namespace twind {

/// What `twind check` says of a line, or of a twin of one: each machine's load, and the warnings.
std::string line_report(const std::string& file, const line::Layout& layout,
                        const std::vector<std::string>& warnings, bool json);

}  // namespace twind
