#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace twind {

/// A tree of named values: what a twin knows, in a form that outlasts the process and the release.
///
/// Whatever stores one must give back each double to the bit, NaN and infinity too, and each whole
/// number as a whole number. The order of fields, and the type of an empty array, may be lost.
struct Record {
  using Fields = std::vector<Record>;  ///< No two have the same name.
  using Numbers = std::vector<double>;
  using Wholes = std::vector<std::int64_t>;
  using Words = std::vector<std::string>;

  /// Times and durations are whole nanoseconds, and truths are 0 or 1.
  using Value = std::variant<Fields, double, std::int64_t, std::string, Numbers, Wholes, Words>;

  std::string name{};  ///< Empty at the root.
  Value value{};
};

}  // namespace twind
