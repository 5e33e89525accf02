#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim_core/kernel/plan.hpp"

namespace twind::estimation {

/// What is to be chosen for one Settable.
struct Choice {
  /// It is set once, to `min`, at a time in between.
  struct Switch {
    Duration earliest{}, latest{};
  };

  std::uint32_t signal = 0;
  double min = 0, max = 0;
  bool whole = false;             ///< It takes only whole numbers.
  std::vector<double> values{};   ///< If there are any, it takes only these. Ascending.
  std::vector<Duration> times{};  ///< After the start: when a value is chosen, unless it switches.
  std::optional<Switch> switches{};
};

/// A number from 0 to 1 for each decision: a value at one time, or the time of a switch.
using Decisions = std::vector<double>;

/// The plans that some choices allow.
class DecisionSpace {
 public:
  DecisionSpace(std::vector<Choice> choices, Time start);

  std::size_t size() const { return slots_.size(); }

  /// How many values a decision can have, which are evenly spaced. 0 if it is continuous.
  std::size_t levels(std::size_t decision) const { return slots_[decision].levels; }
  bool share_a_choice(std::size_t a, std::size_t b) const {
    return slots_[a].choice == slots_[b].choice;
  }

  /// The nearest that is allowed, and has few digits.
  Decisions snapped(Decisions point) const;

  /// The same, but what rounding takes from one time is given to the next (sum-up rounding).
  Decisions rounded(Decisions point) const;

  /// In time order. A point between two levels gives a value between theirs.
  std::vector<PlanStep> plan(std::span<const double> point) const;

  /// From 0, for the least values and the latest switches, to 1.
  double effort(std::span<const double> point) const;

 private:
  struct Slot {
    std::size_t choice = 0, levels = 0;
    Duration after{};
    double low = 0, high = 0;  ///< Of its value, or of the seconds until its switch.
  };

  double amount(const Slot& slot, double share) const;

  std::vector<Choice> choices_;
  std::vector<Slot> slots_;
  Time start_;
};

}  // namespace twind::estimation
