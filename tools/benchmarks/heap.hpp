#pragma once

#include <cstdint>

namespace twind {

/// How often this thread has called malloc(), which `new` and Eigen both do.
std::int64_t allocations();

}  // namespace twind
