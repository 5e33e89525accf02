#pragma once

#include <optional>
#include <string>

#include "sim_core/units/unit.hpp"

namespace twind {

/// The unit of one word, such as "kPa", from the database of UDUNITS-2, which the first call reads.
/// Nothing if the word is unknown, or logarithmic like dBm.
std::optional<Unit> look_up_unit(const std::string& word);

}  // namespace twind
