#include "service/backtest/spell_finder.hpp"

#include <cmath>

#include "estimation/filter/filter_design.hpp"
#include "sim_core/base/local_clock.hpp"

namespace twind::service {
namespace {

constexpr int kHalvingsOfARow = 30;

std::vector<std::string> names_in_watches(const Model& model) {
  std::vector<std::string> names(model.names().begin(), model.names().end());
  names.insert(names.end(), kClockNames.begin(), kClockNames.end());
  return names;
}

}  // namespace

SpellFinder::SpellFinder(const TwinSpec& twin, const std::string& condition, const Asset& asset)
    : design_(&filter_of(twin)),
      condition_(condition, names_in_watches(design_->model()), {"--watch"}, twin.equations.get()),
      readings_(design_->settings.signals.size(), kNoValue) {
  std::vector<double> values = design_->first_belief(asset).context.values;
  values.resize(design_->model().variables().size() + kClockNames.size());
  views_ = {View{values}, View{values}};
}

void SpellFinder::see(const Row& row) {
  start_ = std::min(start_, row.time);
  for (const Taken& taken : row.samples) {
    if (taken.sample.kind == SampleKind::sensor && !taken.verdict.refused)
      readings_[taken.sample.signal] = taken.sample.value;
  }
  std::vector<double> values = views_[0].values;
  for (std::size_t q = 0; q < design_->shown.size(); ++q)
    values[design_->shown[q]] = row.report.values[q];
  std::ranges::copy_backward(clock_values(row.time, start_, design_->settings.zone), values.end());
  for (const bool with_fused : {false, true}) {
    for (std::size_t s = 0; s < readings_.size(); ++s) {
      const estimation::SignalSettings& signal = design_->settings.signals[s];
      if (signal.fuse != with_fused || std::isnan(readings_[s])) continue;
      values[signal.variable] = design_->wrapped(signal.variable, readings_[s]);
    }
    move(views_[with_fused ? 1 : 0], values, row.time);
  }
  last_ = row.time;
}

void SpellFinder::move(View& view, std::vector<double> values, Time now) const {
  const bool held = view.holds();
  const auto has_changed = [&](std::span<const double> at) {
    return condition_.decide(at) == (held ? 0 : 1);
  };
  const std::vector<double> before = std::exchange(view.values, values);
  if (!has_changed(view.values)) return;
  double unchanged = 0, changed = 1;
  for (int i = 0; i < kHalvingsOfARow && last_ != kNever; ++i) {
    const double middle = (unchanged + changed) / 2;
    for (const std::size_t v : condition_.uses())
      values[v] = std::lerp(before[v], view.values[v], middle);
    (has_changed(values) ? changed : unchanged) = middle;
  }
  const Time when = changed == 1 ? now : last_ + from_seconds(changed * to_seconds(now - last_));
  if (held) {
    view.spells.back().to = when;
  } else {
    view.spells.push_back({when});
  }
}

}  // namespace twind::service
