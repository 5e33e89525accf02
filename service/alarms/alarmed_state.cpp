#include "service/alarms/alarmed_state.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "service/alarms/latch.hpp"
#include "service/twin/state_decorator.hpp"
#include "service/wire/payloads.hpp"
#include "sim_core/base/archive.hpp"
#include "sim_core/base/local_clock.hpp"
#include "sim_core/kernel/calendar.hpp"

namespace twind::service {
namespace {

using namespace std::chrono_literals;

// With neither `for` nor `clear`, `when` has to be false this long.
constexpr Duration kDefaultCalm = 5s;

constexpr std::array kSensorFacts{".reading", ".residual", ".nis"};

/// The looks thin out, so that a silence of any length is soon caught up with.
Duration time_to_next_look(Duration silence) {
  return std::max(std::clamp<Duration>(silence / 10, 1s, 1min), silence / 2000);
}

std::optional<bool> reason_to_change(const PresentAlarm& alarm, bool active,
                                     std::span<const double> values) {
  const double when = alarm.when.decide(values);
  const double clear = active && when == 0 && alarm.clear ? alarm.clear->decide(values) : 1;
  if (std::isnan(when) || std::isnan(clear)) return std::nullopt;
  return active ? when == 0 && clear != 0 : when != 0;
}

Duration wait_to_change(const PresentAlarm& alarm, bool active) {
  if (!active) return alarm.wait;
  if (alarm.clear) return {};
  return alarm.wait > Duration() ? alarm.wait : kDefaultCalm;
}

class AlarmedState : public StateDecorator<AlarmedState> {
 public:
  AlarmedState(const TwinSpec& spec, std::unique_ptr<State> inner)
      : StateDecorator(std::move(inner)), spec_(&spec) {
    own_.latches.resize(alarms().list.size());
    own_.readings.resize(alarms().sensors.size());
  }

  AlarmedState(const AlarmedState& other)
      : StateDecorator(other), spec_(other.spec_), own_(other.own_) {}

  AlarmedState& operator=(const AlarmedState& other) {
    if (this == &other) return *this;
    StateDecorator::operator=(other);
    own_ = other.own_;
    return *this;
  }

  void advance(Time until, Notices& notices) override {
    own_.calendar.run(until, [&](const auto& event) { look(event.time, notices); });
    inner_->advance(until, notices);
  }

  void land(Time time, Notices& notices) override {
    inner_->land(time, notices);
    own_.landed = time;
  }

  // The look is an event of the sample's instant, so it follows every sample of that stamp.
  Verdict take(const Sample& sample, Notices& notices) override {
    if (sample == spec_->blueprint->reset(sample.time)) own_.start = sample.time;
    own_.start = std::min(own_.start, sample.time);
    own_.newest = own_.landed = sample.time;
    look_next_at(sample.time);
    const Verdict verdict = inner_->take(sample, notices);
    const auto sensor = std::ranges::lower_bound(alarms().sensors, sample.signal);
    if (sensor != alarms().sensors.end() && sample.is_of(*sensor)) {
      Reading& own = own_.readings[static_cast<std::size_t>(sensor - alarms().sensors.begin())];
      // A reading that only repeats the last is not compared anew.
      const bool repeats = sample.value == own.value && std::isnan(verdict.residual);
      own = {sample.value, repeats ? own.residual : verdict.residual};
    }
    return verdict;
  }

  void report(Report& report) const override {
    inner_->report(report);
    report.alarms.clear();
    for (const Latch& latch : own_.latches) {
      AlarmReport& alarm = report.alarms.emplace_back();
      alarm.active = latch.active();
      alarm.judged = latch.judged();
      if (latch.due() != kNever) alarm.in = to_seconds(latch.due() - own_.landed);
    }
  }

  void serialise(Archive& archive) override {
    inner_->serialise(archive);
    if (archive.reading()) join();
    archive.group("alarms", [&](Archive& own) {
      const Time earliest = own_.calendar.next_time();
      Time look = earliest;
      own.serialise("start", own_.start);
      own.serialise("newest", own_.newest);
      own.serialise("landed", own_.landed);
      own.serialise("look", look);
      own.require(look >= earliest && (look == kNever || own_.newest <= look), "look");
      if (look != kNever) look_next_at(look);
      own.group("latches", [&](Archive& latches) {
        for (std::size_t i = 0; i < own_.latches.size(); ++i) {
          latches.serialise(alarms().list[i].name, own_.latches[i]);
        }
      });
      for (std::size_t i = 0; i < own_.readings.size(); ++i) {
        own.group(stored_name(*spec_->blueprint, alarms().sensors[i]), [&](Archive& one) {
          one.serialise("reading", own_.readings[i].value);
          one.serialise("residual", own_.readings[i].residual);
        });
      }
    });
  }

 private:
  enum class Kind { look };

  struct Reading {
    double value = kNoValue, residual = kNoValue;
  };

  struct Own {
    Calendar<Kind> calendar;
    std::vector<Latch> latches;
    std::vector<Reading> readings;  ///< The latest of each of PresentAlarms::sensors.
    Time start = kNever;
    Time newest = kDawn;
    Time landed{};
  };

  const PresentAlarms& alarms() const { return *spec_->present_alarms; }

  // The inner state tells how things stand, also to a twin that had no alarms when it was saved.
  void join() {
    const auto [start, now] = lifetime();
    if (now == kDawn) return;
    own_.start = start;
    own_.newest = own_.landed = now;
    look_next_at(now);
  }

  void look_next_at(Time time) {
    own_.calendar.cancel(Kind::look, 0);
    own_.calendar.schedule({time, Kind::look});
  }

  void look(Time time, Notices& notices) {
    inner_->advance(time, notices);
    read_values(time);
    Time next = time + time_to_next_look(time - own_.newest);
    for (std::size_t i = 0; i < own_.latches.size(); ++i) {
      const PresentAlarm& alarm = alarms().list[i];
      Latch& latch = own_.latches[i];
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
    for (const std::size_t quantity : report_.assumed) values_[quantity] = kNoValue;
    for (const Settable& constant : alarms().constants) values_.push_back(setting(constant.signal));
    values_.insert(values_.end(), report_.sd.begin(), report_.sd.end());
    std::ranges::copy(clock_values(time, own_.start, alarms().zone), std::back_inserter(values_));
    for (std::size_t i = 0; i < own_.readings.size(); ++i) {
      const SignalReport& signal = report_.signals[alarms().sensors[i]];
      for (const double value : {own_.readings[i].value, own_.readings[i].residual, signal.nis}) {
        values_.push_back(signal.silent ? kNoValue : value);
      }
    }
  }

  Notice notice_of(const PresentAlarm& alarm, bool active, Time time) const {
    std::string message =
        fmt::format("{}: {}{}", alarm.name, active ? "" : "no longer ", alarm.text);
    if (active && alarm.wait > Duration()) message += " for " + describe(alarm.wait);
    const std::vector<Quantity>& quantities = spec_->blueprint->quantities;
    const std::size_t of_sensors = values_.size() - kSensorFacts.size() * own_.readings.size();
    for (const std::size_t used : alarm.when.uses()) {
      if ((used >= quantities.size() && used < of_sensors) || std::isnan(values_[used])) continue;
      message += fmt::format("; {} is {:g}", alarms().names[used], values_[used]);
    }
    return {time, active ? NoticeKind::alarm : NoticeKind::cleared, alarm.name, message};
  }

  const TwinSpec* spec_;
  Own own_;
  std::unique_ptr<State> scratch_;  // These three are scratch, and no copy has them.
  Report report_;
  std::vector<double> values_;
};

}  // namespace

std::vector<std::string> condition_names(const Blueprint& blueprint, const PresentAlarms& alarms) {
  const std::vector<Settable>& constants = alarms.constants;
  std::vector<std::string> names;
  names.reserve(2 * blueprint.quantities.size() + constants.size() + kClockNames.size());
  for (const Quantity& quantity : blueprint.quantities) names.push_back(quantity.name);
  for (const Settable& constant : constants) names.push_back(constant.name);
  for (const Quantity& quantity : blueprint.quantities) names.push_back(quantity.name + "_sd");
  names.insert(names.end(), kClockNames.begin(), kClockNames.end());
  for (const std::uint32_t sensor : alarms.sensors) {
    for (const char* fact : kSensorFacts) names.push_back(blueprint.channels[sensor].name + fact);
  }
  return names;
}

std::unique_ptr<State> with_alarms(const TwinSpec& spec, std::unique_ptr<State> state) {
  if (!spec.present_alarms) return state;
  return std::make_unique<AlarmedState>(spec, std::move(state));
}

void Latch::serialise(Archive& archive) {
  archive.serialise("active", active_);
  archive.serialise("due", due_);
  archive.serialise("judged", judged_);
}

}  // namespace twind::service
