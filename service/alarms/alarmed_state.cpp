#include "service/alarms/alarmed_state.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "service/alarms/latch.hpp"
#include "service/payloads.hpp"
#include "sim_core/branch.hpp"
#include "sim_core/calendar.hpp"

namespace twind {
namespace {

using namespace std::chrono_literals;

// With neither `for` nor `clear`, `when` has to be false this long.
constexpr Duration kDefaultCalm = 5s;

/// The looks thin out, so that a silence of any length is soon caught up with.
Duration time_to_next_look(Duration silence) {
  return std::max(std::clamp<Duration>(silence / 10, 1s, 1min), silence / 2000);
}

double hour_of(Time time, absl::TimeZone zone) {
  const auto local = zone.At(absl::FromUnixNanos(time.time_since_epoch().count()));
  const double seconds = local.cs.second() + absl::ToDoubleSeconds(local.subsecond);
  return local.cs.hour() + local.cs.minute() / 60.0 + seconds / 3600;
}

std::optional<bool> reason_to_change(const PresentAlarm& alarm, bool active,
                                     std::span<const double> values) {
  const double when = alarm.when(values);
  const double clear = active && alarm.clear ? (*alarm.clear)(values) : 1;
  if (std::isnan(when) || std::isnan(clear)) return std::nullopt;
  return active ? when == 0 && clear != 0 : when != 0;
}

Duration wait_to_change(const PresentAlarm& alarm, bool active) {
  if (!active) return alarm.wait;
  if (alarm.clear) return {};
  return alarm.wait > Duration() ? alarm.wait : kDefaultCalm;
}

class AlarmedState : public State {
 public:
  AlarmedState(const TwinSpec& spec, std::unique_ptr<State> inner, const Asset& asset)
      : spec_(&spec), inner_(std::move(inner)) {
    memory_.latches.resize(alarms().list.size());
    for (const AlarmConstant& constant : alarms().constants) {
      const auto own = asset.parameters.find(constant.name);
      memory_.constants.push_back(own == asset.parameters.end() ? constant.value : own->second);
    }
    memory_.first_constants = memory_.constants;
  }

  AlarmedState(const AlarmedState& other)
      : spec_(other.spec_), inner_(other.inner_->clone()), memory_(other.memory_) {}

  std::unique_ptr<State> clone() const override { return std::make_unique<AlarmedState>(*this); }

  void assign(const State& other) override {
    const auto& from = static_cast<const AlarmedState&>(other);
    inner_->assign(*from.inner_);
    memory_ = from.memory_;
  }

  void advance(Time until, Notices& notices) override {
    memory_.calendar.run(until, [&](const auto& event) { look(event.time, notices); });
    inner_->advance(until, notices);
  }

  void land(Time time, Notices& notices) override {
    inner_->land(time, notices);
    memory_.landed = time;
  }

  // The look is an event of the sample's instant, so it follows every sample of that stamp.
  Verdict take(const Sample& sample, Notices& notices) override {
    if (sample.kind == SampleKind::setting) follow(sample);
    memory_.start = std::min(memory_.start, sample.time);
    memory_.newest = memory_.landed = sample.time;
    look_next_at(sample.time);
    return inner_->take(sample, notices);
  }

  void report(Report& report) const override {
    inner_->report(report);
    report.alarms.clear();
    for (const Latch& latch : memory_.latches) {
      AlarmReport& alarm = report.alarms.emplace_back();
      alarm.active = latch.active();
      if (latch.due() != kNever) alarm.in = to_seconds(latch.due() - memory_.landed);
    }
  }

  std::unique_ptr<Branch> branch(const Outlook& outlook) const override {
    return inner_->branch(outlook);
  }

 private:
  enum class Kind { look };

  struct Memory {
    Calendar<Kind> calendar;
    std::vector<Latch> latches;
    std::vector<double> constants, first_constants;
    Time start = kNever;
    Time newest = kDawn;
    Time landed{};
  };

  const PresentAlarms& alarms() const { return *spec_->present_alarms; }

  void follow(const Sample& setting) {
    if (setting == spec_->blueprint->reset(setting.time)) {
      memory_.constants = memory_.first_constants;
      memory_.start = setting.time;
    }
    for (std::size_t i = 0; i < memory_.constants.size(); ++i) {
      if (alarms().constants[i].setting == setting.signal) memory_.constants[i] = setting.value;
    }
  }

  void look_next_at(Time time) {
    memory_.calendar.cancel(Kind::look, 0);
    memory_.calendar.schedule({time, Kind::look});
  }

  void look(Time time, Notices& notices) {
    inner_->advance(time, notices);
    read_values(time);
    Time next = time + time_to_next_look(time - memory_.newest);
    for (std::size_t i = 0; i < memory_.latches.size(); ++i) {
      const PresentAlarm& alarm = alarms().list[i];
      Latch& latch = memory_.latches[i];
      if (latch.judge(time, reason_to_change(alarm, latch.active(), values_),
                      wait_to_change(alarm, latch.active()))) {
        notices.push_back(notice_of(alarm, latch.active(), time));
      }
      if (latch.due() > time) next = std::min(next, latch.due());
    }
    look_next_at(next);
  }

  /// Fills values_, in the order of condition_names(), with what users would be shown.
  void read_values(Time time) {
    if (scratch_) {
      scratch_->assign(*inner_);
    } else {
      scratch_ = inner_->clone();
    }
    Notices ignored;
    scratch_->land(time, ignored);
    scratch_->report(report_);
    apply_dropouts(*spec_, report_);
    values_ = report_.values;
    values_.insert(values_.end(), memory_.constants.begin(), memory_.constants.end());
    values_.insert(values_.end(), report_.sd.begin(), report_.sd.end());
    values_.push_back(to_seconds(time - memory_.start));
    values_.push_back(hour_of(time, alarms().zone));
  }

  Notice notice_of(const PresentAlarm& alarm, bool active, Time time) const {
    std::string message =
        fmt::format("{}: {}{}", alarm.name, active ? "" : "no longer ", alarm.text);
    if (active && alarm.wait > Duration()) message += " for " + describe(alarm.wait);
    const std::vector<Quantity>& quantities = spec_->blueprint->quantities;
    for (const std::size_t used : alarm.when.uses()) {
      if (used >= quantities.size()) continue;
      message += fmt::format("; {} is {:g}", quantities[used].name, values_[used]);
    }
    return {time, active ? NoticeKind::alarm : NoticeKind::cleared, alarm.name, message};
  }

  const TwinSpec* spec_;
  std::unique_ptr<State> inner_;
  Memory memory_;
  std::unique_ptr<State> scratch_;  // These three are scratch, and no copy has them.
  Report report_;
  std::vector<double> values_;
};

}  // namespace

std::vector<std::string> condition_names(const Blueprint& blueprint,
                                         const std::vector<AlarmConstant>& constants) {
  std::vector<std::string> names;
  names.reserve(2 * blueprint.quantities.size() + constants.size() + 2);
  for (const Quantity& quantity : blueprint.quantities) names.push_back(quantity.name);
  for (const AlarmConstant& constant : constants) names.push_back(constant.name);
  for (const Quantity& quantity : blueprint.quantities) names.push_back(quantity.name + "_sd");
  names.insert(names.end(), {"t", "hour"});
  return names;
}

std::unique_ptr<State> with_alarms(const TwinSpec& spec, const Asset& asset,
                                   std::unique_ptr<State> state) {
  if (!spec.present_alarms) return state;
  return std::make_unique<AlarmedState>(spec, std::move(state), asset);
}

}  // namespace twind
