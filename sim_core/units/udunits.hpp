#pragma once

#include <optional>
#include <string>

#include "sim_core/units/unit.hpp"

namespace twind {

/// The unit that the database of UDUNITS-2 lists under a name or symbol, with no prefix. The first
/// call reads that database. Nothing if the word is unknown, or logarithmic like dBm.
std::optional<Unit> listed_unit(const std::string& word);

}  // namespace twind
