#pragma once

#include <functional>
#include <vector>

#include "sim_core/kernel/blueprint.hpp"
#include "sim_core/line/floor.hpp"

namespace twind::line {

/// One of a line's variables (docs/reference/lines.md), and how to read it off a floor.
struct Gauge {
  Quantity quantity;
  std::function<double(const Floor&)> read;
};

std::vector<Gauge> gauges_of(const Layout& layout);

/// The share of the time so far that a machine has spent in a status.
double share_of(const Floor& floor, std::size_t machine, Status status);

}  // namespace twind::line
