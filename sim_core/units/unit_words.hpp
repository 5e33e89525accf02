#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sim_core/units/unit.hpp"

namespace twind {

/// What to write in place of a word that has several meanings, such as "ton". Empty for any other.
std::string_view remedy_for_ambiguous(const std::string& word);

/// What engineers mean by a word that UDUNITS lacks or reads otherwise, as text to read in its
/// place. Empty for any other.
std::string_view alias_of(const std::string& word);

/// The unit of any other word, such as "kPa" or "EUR". Nothing if it is unknown.
std::optional<Unit> unit_of_word(const std::string& word);

}  // namespace twind
