#pragma once

/// A twin file with new numbers, and all else as its author wrote it.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim_core/kernel/blueprint.hpp"

namespace twind::service {

/// A new number for `table.name.key`, such as parameters.R.value or sensors.speed.noise.
struct TwinEdit {
  std::string table;
  std::string name;
  std::string key;
  double value = 0;  ///< Finite. It reads back exactly, so round it first.

  /// One line, such as "+/- 0.002". It ends the key's line as "# fit: +/- 0.002", after any comment
  /// of the author's and in place of an earlier remark.
  std::string remark{};

  std::string toml{};  ///< If there is any, it is written instead of `value`.
};

/// The text of a valid twin file, with these edits. Keys and tables that it lacks are added.
std::string rewrite_twin(std::string_view text, std::span<const TwinEdit> edits);

/// A warning for each edit that will not reach `asset`, because its row in the `assets` list has
/// a value of its own. It says what to write there.
std::vector<std::string> overridden_edits(const Asset& asset, std::span<const TwinEdit> edits);

}  // namespace twind::service
