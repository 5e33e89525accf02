#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "sim_core/fmi/package/model_description.hpp"

namespace twind::fmi {

/// Of an FMU with more, only those that are named are taken.
inline constexpr std::size_t kMostUnnamedLocals = 20;
inline constexpr std::size_t kMostUnnamedParameters = 200;

/// Whether the user's file or command mentions a variable.
using IsNamed = std::function<bool(const std::string&)>;

/// An instant of an FMU: its own time, and the values of a Layout.
struct Point {
  double time = 0;
  std::vector<double> values{};
};

/// Which of an FMU's scalars are a Model's variables, as positions in the description.
struct Layout {
  Layout(const ModelDescription& description, const IsNamed& is_named);

  std::size_t state_count() const { return values.size() - first_state; }
  std::span<const double> states_at(const Point& point) const {
    return std::span(point.values).subspan(first_state);
  }

  std::vector<std::size_t> values;  ///< Parameters, inputs and states. Arrays are whole.
  std::size_t first_input = 0, first_state = 0;
  std::vector<std::size_t> shown;  ///< Outputs and other variables, but no states.

  // These do not depend on what is named.
  std::vector<std::size_t> outputs;   ///< By their causality.
  std::vector<std::size_t> discrete;  ///< All that change only at events, inputs too.
  std::vector<std::size_t> computed;  ///< All but the constants and what can be set.
};

}  // namespace twind::fmi
