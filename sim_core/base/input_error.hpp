#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace twind {

/// Where a user wrote something: a file and line, or a flag (line 0).
struct Place {
  std::string file;
  long line = 0;

  /// "motor.toml:12: message"
  std::string say(std::string_view message) const;
};

/// A fault in a user's file, flag or request. Its message names the thing, the value and the
/// remedy, on one line. A command that meets one exits with status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  InputError(const Place& place, std::string_view message) : runtime_error(place.say(message)) {}
};

}  // namespace twind
