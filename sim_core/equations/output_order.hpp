#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sim_core/equations/model.hpp"
#include "sim_core/equations/parser.hpp"

namespace twind {

/// An order in which each output comes after those that its equation uses. Throws an InputError
/// that lists the cycle if there is none.
std::vector<std::size_t> order_outputs(std::span<const Variable> outputs,
                                       std::span<const Syntax> equations);

}  // namespace twind
