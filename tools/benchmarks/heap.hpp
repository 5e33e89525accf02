#pragma once

#include <cstdint>

namespace twind::tools {

/// How often this thread has called malloc(), which `new` and Eigen both do.
std::int64_t allocations();

}  // namespace twind::tools
