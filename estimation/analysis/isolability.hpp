#pragma once

#include <optional>
#include <string>
#include <vector>

#include "estimation/analysis/sensitivity.hpp"

namespace twind::estimation {

/// The most faults that are examined.
inline constexpr std::size_t kMostFaultsExamined = 100;

/// What a diagnosis could make of each single fault in one exercise, given enough readings.
struct Isolability {
  std::vector<std::string> told_apart{}, unseen{};
  std::vector<std::vector<std::string>> alike{};  ///< Each group looks the same to the sensors.
  std::size_t left_out = 0;
};

/// By the angles between the faults' effects on the readings. Empty if the model cannot make the
/// run.
std::optional<Isolability> find_isolability(const FilterDesign& design, const Exercise& exercise);

}  // namespace twind::estimation
