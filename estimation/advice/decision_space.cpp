#include "estimation/advice/decision_space.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace twind::estimation {
namespace {

// An amount is a multiple of a power of ten, which is no more than this share of its range.
constexpr double kFinestShare = 2e-5;

double with_few_digits(double amount, double range) {
  const double exponent = std::floor(std::log10(kFinestShare * range));
  const double power = std::pow(10.0, std::abs(exponent));
  const double tidy =
      exponent < 0 ? std::round(amount * power) / power : std::round(amount / power) * power;
  return std::isfinite(tidy) ? tidy + 0.0 : amount;
}

}  // namespace

DecisionSpace::DecisionSpace(std::vector<Choice> choices, Time start)
    : choices_(std::move(choices)), start_(start) {
  for (std::size_t c = 0; c < choices_.size(); ++c) {
    const Choice& choice = choices_[c];
    if (const auto& window = choice.switches) {
      slots_.push_back({c, 0, {}, to_seconds(window->earliest), to_seconds(window->latest)});
    }
    const std::size_t levels = choice.whole && choice.values.empty()
                                   ? static_cast<std::size_t>(choice.max - choice.min) + 1
                                   : choice.values.size();
    for (const Duration after : choice.times)
      slots_.push_back({c, levels, after, choice.min, choice.max});
  }
}

double DecisionSpace::amount(const Slot& slot, double share) const {
  const Choice& choice = choices_[slot.choice];
  if (slot.levels == 0) {
    if (share <= 0 || share >= 1) return share <= 0 ? slot.low : slot.high;
    return std::clamp(with_few_digits(std::lerp(slot.low, slot.high, share), slot.high - slot.low),
                      slot.low, slot.high);
  }
  const double place = std::clamp(share, 0.0, 1.0) * static_cast<double>(slot.levels - 1);
  const auto value = [&](double level) {
    return choice.values.empty() ? choice.min + level
                                 : choice.values[static_cast<std::size_t>(level)];
  };
  if (std::abs(place - std::round(place)) < 1e-6) return value(std::round(place));
  return std::lerp(value(std::floor(place)), value(std::ceil(place)), place - std::floor(place));
}

Decisions DecisionSpace::snapped(Decisions point) const {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    const double steps = static_cast<double>(slot.levels) - 1;
    if (slot.levels == 1 || !(slot.high > slot.low)) {
      point[i] = 0;
    } else if (slot.levels > 0) {
      point[i] = std::round(std::clamp(point[i], 0.0, 1.0) * steps) / steps;
    } else {
      point[i] = (amount(slot, point[i]) - slot.low) / (slot.high - slot.low);
    }
  }
  return point;
}

Decisions DecisionSpace::rounded(Decisions point) const {
  double owed = 0;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (i > 0 && !share_a_choice(i - 1, i)) owed = 0;
    if (slots_[i].levels < 2) continue;
    const auto steps = static_cast<double>(slots_[i].levels - 1);
    const double wanted = point[i] + owed;
    point[i] = std::round(std::clamp(wanted, 0.0, 1.0) * steps) / steps;
    owed = wanted - point[i];
  }
  return snapped(std::move(point));
}

std::vector<PlanStep> DecisionSpace::plan(std::span<const double> point) const {
  std::vector<PlanStep> steps;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const Choice& choice = choices_[slots_[i].choice];
    const double chosen = amount(slots_[i], point[i]);
    steps.emplace_back(Sample{start_ + (choice.switches ? from_seconds(chosen) : slots_[i].after),
                              SampleKind::setting, choice.signal,
                              choice.switches ? choice.min : chosen});
  }
  std::ranges::stable_sort(steps, {}, &Sample::time);
  return steps;
}

double DecisionSpace::effort(std::span<const double> point) const {
  double sum = 0;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    sum += choices_[slots_[i].choice].switches ? 1 - point[i] : point[i];
  }
  return sum / static_cast<double>(slots_.size());
}

}  // namespace twind::estimation
