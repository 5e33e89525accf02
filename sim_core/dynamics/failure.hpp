#pragma once

#include <cstddef>
#include <string>

namespace twind {

/// Why a model could not go on.
struct Failure {
  enum class Kind { not_finite, too_many_steps };

  Kind kind = Kind::not_finite;
  std::size_t variable = 0;  ///< Whose equation is at fault.

  /// "tank.toml:7: at t = 2.5 s the rate of 'level' divides by zero; ..."
  std::string message;
};

}  // namespace twind
