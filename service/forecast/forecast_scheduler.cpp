#include "service/forecast/forecast_scheduler.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "service/alarms/alarmed_state.hpp"
#include "service/twin/time_grid.hpp"
#include "sim_core/base/archive.hpp"
#include "sim_core/base/random.hpp"

namespace twind::service {
namespace {

// The first turn comes within this time of a twin's start, however long the period.
constexpr Duration kLongestFirstWait = std::chrono::seconds(10);

// Without `clear`, the chance has to fall below this share of the one that raises the alarm.
constexpr double kShareThatClears = 0.25;

// A verdict is overdue after this many periods, but no sooner than the time below.
constexpr int kPeriodsUntilOverdue = 3;
constexpr Duration kSoonestOverdue = std::chrono::seconds(1);

bool is_called(const std::shared_ptr<ForecastQueue::Turn>& turn) {
  return turn && turn->called != kNever && !turn->begun;
}

/// Changes with an edit that would change the alarm's verdicts.
std::uint64_t fingerprint_of(const RecurringForecast& recurring) {
  return stable_hash(fmt::format("{} {}", recurring.request, recurring.alarm->probability));
}

/// The first time after `now` that is the hash's own in each period.
Time turn_after(Time now, Duration period, std::uint64_t hash) {
  const Duration phase(hash % static_cast<std::uint64_t>(period.count()));
  return TimeGrid{period, Time(phase)}.first_after(now);
}

bool forecast_says_change(const FutureAlarm& alarm, bool active,
                          const std::vector<Crossing>& watches) {
  const bool likely = watches[0].probability >= alarm.probability;
  if (!active) return likely;
  if (watches.size() > 1) return !likely && watches[1].p50 == 0;
  return watches[0].probability < kShareThatClears * alarm.probability;
}

std::string message_of(const RecurringForecast& recurring, bool active, double probability,
                       double in) {
  const FutureAlarm& alarm = *recurring.alarm;
  std::string chance = fmt::format("{}: {} has a {:.3g}% chance within {}", recurring.name,
                                   alarm.text, 100 * probability, describe(alarm.within));
  if (!active) return chance;
  return chance + (in == 0 ? "; it is so now" : "; expect it in " + describe(from_seconds(in)));
}

}  // namespace

ForecastScheduler::ForecastScheduler(const TwinSpec& spec, const std::string& id) : spec_(&spec) {
  if (!spec.recurring_forecasts) return;
  for (const RecurringForecast& recurring : spec.recurring_forecasts->list) {
    slots_.push_back({.hash = Random(stable_hash(id)).fork(stable_hash(recurring.name)).bits()});
  }
}

std::vector<std::size_t> ForecastScheduler::take_due(Time now, Duration least_period) {
  asked_ = now;
  std::vector<std::size_t> taken;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = slots_[i];
    const Duration period = std::max(recurring(i).every, least_period);
    if (slot.due == kNever) {
      slot.due = turn_after(now, std::min(period, kLongestFirstWait), slot.hash);
    }
    if (slot.due > now) continue;
    slot.due = turn_after(now, period, slot.hash);
    if (std::exchange(slot.under_way, true)) {
      ++skipped_;
    } else {
      taken.push_back(i);
    }
  }
  return taken;
}

std::vector<std::size_t> ForecastScheduler::take_called() {
  std::vector<std::size_t> taken;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (!is_called(slots_[i].turn)) continue;
    slots_[i].turn->begun = true;
    taken.push_back(i);
  }
  return taken;
}

Time ForecastScheduler::next_due() const {
  Time next = kNever;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    next = std::min(next, is_called(slot.turn) ? slot.turn->called : slot.due);
    if (const Time overdue = overdue_at(i); overdue > asked_) next = std::min(next, overdue);
  }
  return next;
}

/// kDawn if there is no verdict to run out.
Time ForecastScheduler::overdue_at(std::size_t index) const {
  const Slot& slot = slots_[index];
  if (!slot.latch.judged() || slot.judged_at == kDawn) return kDawn;
  const Duration period = std::min(recurring(index).every, kLongestDuration / kPeriodsUntilOverdue);
  return slot.judged_at + std::max(kPeriodsUntilOverdue * period, kSoonestOverdue);
}

Question ForecastScheduler::question(std::size_t index, const std::string& id, Time now,
                                     Duration skew) const {
  Question question = read_question(Json::parse(recurring(index).request), *spec_, id, now, skew,
                                    recurring(index).verb);
  const std::optional<FutureAlarm>& alarm = recurring(index).alarm;
  if (!alarm) return question;
  question.forecast_spec.for_alarm = true;
  // An active alarm shows its chance, so fewer members will do only to confirm that there is none.
  const Slot& slot = slots_[index];
  if (!slot.latch.active()) {
    question.forecast_spec.chance_of_interest = alarm->probability;
  } else if (slot.probability == 0) {
    question.forecast_spec.chance_of_interest = std::numeric_limits<double>::min();
  }
  return question;
}

std::optional<Notice> ForecastScheduler::finish(std::size_t index, Time start,
                                                const Forecast& forecast) {
  Slot& slot = slots_[index];
  slot.under_way = false;
  slot.turn.reset();
  const std::optional<FutureAlarm>& alarm = recurring(index).alarm;
  if (!alarm || !forecast.error.empty()) return std::nullopt;
  const Crossing& crossing = forecast.crossings[0];
  if (std::isnan(crossing.probability)) {
    slot.latch.judge(start, std::nullopt, {});
    return std::nullopt;
  }
  slot.judged_at = start;
  const double in = std::isfinite(crossing.p50) ? crossing.p50 : crossing.typical;
  slot.probability = crossing.probability;
  slot.expected = std::isfinite(in) ? start + from_seconds(in) : kNever;

  // Any wait at all means that the next forecast has to agree.
  Duration wait = alarm->wait;
  if (slot.latch.active()) {
    wait = forecast.crossings.size() > 1 ? Duration() : std::max(wait, Duration(1));
  }
  const bool reason = forecast_says_change(*alarm, slot.latch.active(), forecast.crossings);
  if (!slot.latch.judge(start, reason, wait)) return std::nullopt;
  const bool active = slot.latch.active();
  std::string message = message_of(recurring(index), active, slot.probability, in);
  for (const std::string& warning : forecast.warnings) message += "; " + warning;
  return Notice{start, active ? NoticeKind::alarm : NoticeKind::cleared, recurring(index).name,
                message};
}

void ForecastScheduler::show(Time now, Report& report) const {
  report.alarms.resize(spec_->present_alarms ? spec_->present_alarms->list.size() : 0);
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (!recurring(i).alarm) continue;
    const Slot& slot = slots_[i];
    AlarmReport& shown = report.alarms.emplace_back();
    shown.active = slot.latch.active();
    shown.judged = is_judged(i, now);
    if (slot.judged_at != kDawn) shown.age = std::max(0.0, to_seconds(now - slot.judged_at));
    if (!shown.active) continue;
    shown.probability = slot.probability;
    if (slot.expected != kNever) shown.in = std::max(0.0, to_seconds(slot.expected - now));
  }
}

// The turns are left out: they are dealt anew, so that a fleet's forecasts do not all fall due at
// once.
void ForecastScheduler::serialise(Archive& archive) {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (!recurring(i).alarm) continue;
    archive.group(recurring(i).name, [&](Archive& one) {
      Slot& slot = slots_[i];
      slot.latch.serialise(one);
      one.serialise("probability", slot.probability);
      one.serialise("expected", slot.expected);
      if (one.same("fingerprint", fingerprint_of(recurring(i))))
        one.serialise("judged_at", slot.judged_at);
    });
  }
}

}  // namespace twind::service
