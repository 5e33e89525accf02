#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "sim_core/base/input_error.hpp"

namespace twind {

/// An output, or what is given at the end of a field: something that others may have to wait for.
struct Definition {
  enum class Progress { waiting, underway, done };

  std::string name;
  Place place;
  Progress progress = Progress::waiting;
};

/// Completes a definition and gives nothing, or else gives those that must be done first.
using Attempt = std::function<std::vector<std::size_t>(std::size_t)>;

/// Attempts each definition until it is done. Throws an InputError that lists the cycle if some
/// wait for each other.
void define_in_order(std::span<Definition> definitions, const Attempt& attempt);

}  // namespace twind
