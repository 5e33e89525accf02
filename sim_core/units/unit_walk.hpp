#pragma once

#include <set>
#include <string>

#include "sim_core/units/unit_check.hpp"

namespace twind {

/// One way to read an expression.
struct UnitReading {
  CheckedSyntax checked;
  bool as_typed = false;  ///< See Temperatures::took_as_typed.
};

/// As check_units, given which of the names in K are `rises`.
UnitReading walk_units(const Syntax& syntax, const Expression& source, const UnitLookup& lookup,
                       const Wanted& wanted, const std::set<std::string>& rises);

}  // namespace twind
