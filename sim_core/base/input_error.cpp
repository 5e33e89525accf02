#include "sim_core/base/input_error.hpp"

#include <fmt/core.h>

namespace twind {

std::string Place::say(std::string_view message) const {
  if (file.empty()) return std::string(message);
  if (line == 0) return fmt::format("{}: {}", file, message);
  return fmt::format("{}:{}: {}", file, line, message);
}

}  // namespace twind
