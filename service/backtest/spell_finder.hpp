#pragma once

#include <array>
#include <string>
#include <vector>

#include "service/backtest/backtest.hpp"
#include "service/offline/pass.hpp"
#include "sim_core/equations/graph/formula.hpp"

namespace twind::service {

/// Finds when a condition really held in one twin's log: by its references, and otherwise by its
/// estimate. If it never held by those, as when a log ends at the very reading that meets it, the
/// fused sensors' readings count too. Between rows, values move in straight lines.
class SpellFinder {
 public:
  /// The spec must outlive it. Throws InputError for a bad condition.
  SpellFinder(const TwinSpec& twin, const std::string& condition, const Asset& asset);

  void see(const Row& row);

  /// At the latest row.
  bool holds() const { return views_[0].holds(); }

  const std::vector<Spell>& spells() const {
    return views_[views_[0].spells.empty() ? 1 : 0].spells;
  }

 private:
  struct View {
    std::vector<double> values;  ///< Of each of the model's variables, and then kClockNames.
    std::vector<Spell> spells{};

    bool holds() const { return !spells.empty() && spells.back().to == kNever; }
  };

  void move(View& view, std::vector<double> values, Time now) const;

  const estimation::FilterDesign* design_;
  Formula condition_;
  std::array<View, 2> views_;     ///< Without the fused sensors' readings, and with them.
  std::vector<double> readings_;  ///< The latest of each signal that was believed.
  Time start_ = kNever, last_ = kNever;
};

}  // namespace twind::service
