#pragma once

#include <string>
#include <vector>

#include "service/backtest/backtest.hpp"

namespace twind::service {

/// Indented JSON, with a final line end.
std::string backtest_json(const Backtest& backtest, const Blueprint& blueprint);

/// Of what would make its scores mislead.
std::vector<std::string> backtest_warnings(const Backtest& backtest);

}  // namespace twind::service
