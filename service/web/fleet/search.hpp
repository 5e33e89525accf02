#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "service/twin/twin_spec.hpp"

namespace twind::service {

/// The same for texts that differ only in case, in any script. Bytes that are not UTF-8 stay.
std::string case_folded(std::string_view text);

/// Looks for a text in any case. An empty one is found everywhere.
class Search {
 public:
  explicit Search(std::string_view text) : wanted_(case_folded(text)) {}

  bool is_in(std::string_view text) const;

  /// The signal or variable of a twin file that holds it, as "name: description". Empty if the
  /// model's name or the file's description holds it, and nothing if no part does.
  std::optional<std::string> place_in(const TwinSpec& spec) const;

 private:
  std::string wanted_;
};

}  // namespace twind::service
