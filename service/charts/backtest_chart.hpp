#pragma once

#include <vector>

#include "service/backtest/backtest.hpp"
#include "service/plot/figure.hpp"

namespace twind::service {

/// Error and coverage against the lead time; and then the first twin's fans over its readings,
/// with the time that its watch had left.
std::vector<plot::Figure> backtest_chart(const Backtest& backtest, const Blueprint& blueprint);

}  // namespace twind::service
