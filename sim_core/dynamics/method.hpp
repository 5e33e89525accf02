#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "sim_core/base/time.hpp"

namespace twind {

/// How a model is solved: by the default solver, which chooses its steps, or at a fixed step.
enum class Method : std::uint8_t { automatic, euler, rk4 };

struct Stepping {
  Method method = Method::automatic;
  Duration step{};          ///< Of euler and rk4.
  double tolerance = 1e-8;  ///< Relative, of a model that runs alone.
};

/// Reads "auto", "euler" or "rk4", as given to --solver. Throws InputError.
Method parse_method(std::string_view name);
std::string_view name_of(Method method);

/// Of euler or rk4: how many rates a step takes, and from those how far a state has come at a
/// fraction of it, in steps.
std::size_t stage_count(Method method);
double dense_rise(Method method, double fraction, const std::array<double, 4>& rates);

}  // namespace twind
