#include "tools/survey/stamps.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include <fmt/core.h>

#include "ingest/clocks/written_date.hpp"
#include "ingest/topics/topic_pattern.hpp"
#include "sim_core/base/text.hpp"
#include "tools/survey/names.hpp"

namespace twind::survey {
namespace {

// In seconds.
constexpr double kZoneStep = 15 * 60;
constexpr double kFarthestZone = 14 * 3600;
constexpr double kZoneSlack = 120;      ///< How far a clock may be off, and still show its zone.
constexpr double kMostAhead = 2;        ///< More, and the clock is taken to be wrong.
constexpr double kMostBehind = 86'400;  ///< Likewise. Less may be a backlog.
constexpr double kShortestSpan = 0.5;   ///< Of arrivals that can show the rate of a clock.
constexpr double kLongestStandstill = 2;
constexpr double kLongestUnchanged = 7 * 86'400;

double seconds_of(Time time) { return to_seconds(time.time_since_epoch()); }

std::optional<ingest::Stamp> stamp_in_any_order(const std::string& text) {
  if (const auto stamp = ingest::parse_stamp(text, {})) return stamp;
  for (const ingest::DateOrder order : ingest::kDateOrders) {
    if (const auto stamp = ingest::parse_stamp(text, {.date_order = order})) return stamp;
  }
  return std::nullopt;
}

/// The order that puts a date such as 3/1/2026 nearest to its arrival.
ingest::DateOrder nearest_order(const Sighting& sighting) {
  const auto distance = [&](ingest::DateOrder order) {
    const auto stamp = ingest::parse_stamp(sighting.stamp, {.date_order = order});
    return stamp ? std::abs(seconds_of(stamp->time) - seconds_of(sighting.arrival)) : HUGE_VAL;
  };
  return std::ranges::min(ingest::kDateOrders, {}, distance);
}

class StampJudge {
 public:
  explicit StampJudge(Signal& signal) : timing_(signal.timing), seen_(signal.sightings) {
    // A retained message may have waited for any time.
    is_live_ = !std::ranges::all_of(seen_, &Sighting::retained);
    if (is_live_) std::erase_if(seen_, [](const Sighting& one) { return one.retained; });
  }

  /// Gives the times of the readings.
  std::vector<Time> judge() {
    std::vector<Time> times;
    const std::string why_not = judge_field();
    if (!why_not.empty()) {
      timing_ = {.kind = Timing::Kind::arrival,
                 .remark = why_not + ", so a reading's time is when it arrives"};
    }
    for (const Sighting& one : seen_) {
      const auto stamp = why_not.empty() ? read(one) : std::nullopt;
      times.push_back(stamp ? stamp->time : one.arrival);
    }
    return times;
  }

 private:
  std::optional<ingest::Stamp> read(const Sighting& one) const {
    return ingest::parse_stamp(one.stamp, format_, one.arrival);
  }

  /// Why the field is of no use. Empty if it is.
  std::string judge_field() {
    std::vector<Sighting> stamped = seen_;
    std::erase_if(stamped, [](const Sighting& one) { return !stamp_in_any_order(one.stamp); });
    if (stamped.empty()) return "there is no stamp";
    const Sighting& first = stamped.front();
    const Sighting& last = stamped.back();
    timing_.kind = Timing::Kind::field;
    if (ingest::needs_date_order(last.stamp)) {
      format_.date_order = nearest_order(last);
      timing_.order = ingest::name_of(format_.date_order);
    }
    const auto from = read(first), to = read(last);
    if (!from || !to) return in_quotes(timing_.field) + " is hard to read";
    const double span = seconds_of(last.arrival) - seconds_of(first.arrival);
    if (first.stamp == last.stamp && span > kLongestStandstill)
      return in_quotes(timing_.field) + " stands still";
    if (to->plain) {
      const double rate = (seconds_of(to->time) - seconds_of(from->time)) / span;
      return span >= kShortestSpan && judge_uptime(rate)
                 ? ""
                 : in_quotes(timing_.field) + " is no date, and was not seen to keep time";
    }
    double ahead = -HUGE_VAL;  // That of the message that was least delayed.
    for (const Sighting& one : stamped) {
      if (const auto stamp = read(one))
        ahead = std::max(ahead, seconds_of(stamp->time) - seconds_of(one.arrival));
    }
    const auto date = ingest::parse_written_date(last.stamp, format_.date_order);
    judge_date(ahead, date && !date->offset, first.stamp != last.stamp);
    return "";
  }

  bool judge_uptime(double ticks_a_second) {
    constexpr std::array<std::pair<const char*, double>, 3> kTicks{
        {{"s", 1}, {"ms", 1e3}, {"us", 1e6}}};
    for (const auto& [unit, ticks] : kTicks) {
      if (ticks_a_second < ticks / 2 || ticks_a_second > ticks * 2) continue;
      timing_.unit = unit;
      timing_.device_clock = true;
      timing_.remark = "the device's own clock, such as its uptime";
      format_.unit = ingest::parse_stamp_unit(unit);
      return true;
    }
    return false;
  }

  void judge_date(double ahead, bool is_local, bool advances) {
    const double offset = std::round(ahead / kZoneStep) * kZoneStep;
    if (is_local && std::abs(offset) <= kFarthestZone && std::abs(ahead - offset) <= kZoneSlack) {
      const long minutes = std::lround(std::abs(offset) / 60);
      timing_.zone = minutes == 0 ? "UTC"
                                  : fmt::format("{}{:02}:{:02}", offset < 0 ? '-' : '+',
                                                minutes / 60, minutes % 60);
      timing_.remark =
          R"(local time; if it has summer time, name the zone, such as "Europe/Berlin")";
      ahead -= offset;
    } else if (is_local) {
      timing_.remark =
          R"(local time, of a zone that did not show; add one, such as zone = "Europe/Berlin")";
    }
    // A stamp that was seen only once may be that of a change long ago.
    const double most_behind = advances ? kMostBehind : kLongestUnchanged;
    if (ahead <= kMostAhead && (ahead >= -most_behind || !is_live_)) return;
    timing_.device_clock = true;
    timing_.remark =
        fmt::format("its clock is {} {}, so twind works out the offset",
                    describe(from_seconds(std::abs(ahead))), ahead > 0 ? "ahead" : "behind");
  }

  Timing& timing_;
  std::vector<Sighting> seen_;
  bool is_live_ = false;
  ingest::StampFormat format_;
};

}  // namespace

bool holds_time(const Leaf& leaf) {
  const int rank = stamp_rank(leaf.key);
  if (rank == 0 && leaf.value.kind != ingest::Value::Kind::not_a_value) return false;
  const auto stamp = stamp_in_any_order(leaf.text);
  if (!stamp || !stamp->plain) return stamp.has_value();
  // A small "t" may be a temperature, and a "cycle_time" is a reading.
  const std::string name = folded(leaf.key);
  return (rank > 1 && name != "t") || name.starts_with("uptime") || name == "millis" ||
         name == "micros";
}

std::string stamp_field_for(const Record& record, const Leaf& reading) {
  const Leaf* best = nullptr;
  std::tuple<bool, int, bool, std::ptrdiff_t> highest;
  for (const Leaf& leaf : record.leaves) {
    if (!holds_time(leaf) || !is_utf8(leaf.field) || ingest::has_id(leaf.field)) continue;
    const auto stamp = stamp_in_any_order(leaf.text);
    const auto shared = std::ranges::mismatch(leaf.field, reading.field).in1;
    const std::tuple merit{stamp && !stamp->plain, stamp_rank(leaf.key), !leaf.is_outer,
                           std::count(leaf.field.begin(), shared, '/')};
    // A date under any other name may be that of the last service, or of the next.
    if (stamp_rank(leaf.key) == 0 || (best != nullptr && merit <= highest)) continue;
    best = &leaf;
    highest = merit;
  }
  return best == nullptr ? "" : best->field;
}

void judge_stamps(Signal& signal) { signal.set_pace(StampJudge(signal).judge()); }

}  // namespace twind::survey
