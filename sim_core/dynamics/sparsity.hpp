#pragma once

#include <cstdint>
#include <vector>

namespace twind {

/// A place in a matrix of derivatives that can hold other than zero.
struct Entry {
  std::uint32_t row = 0, column = 0;
};

/// Ordered by row, and then column.
using Sparsity = std::vector<Entry>;

}  // namespace twind
