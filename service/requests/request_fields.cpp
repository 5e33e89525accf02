#include "service/requests/request_fields.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "ingest/clocks/stamp.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

std::string text_of(const Json& value) {
  return value.is_string() ? value.get<std::string>() : to_text(value);
}

/// Empty if the file names none, and its signals' stamps are in several.
std::optional<absl::TimeZone> local_zone(const TwinSpec& spec) {
  if (spec.zone) return spec.zone;
  if (spec.sources.empty()) return absl::UTCTimeZone();
  const absl::TimeZone first = spec.sources.front().time.format.zone;
  const auto agrees = [&](const ingest::Source& source) {
    return source.time.format.zone == first;
  };
  return std::ranges::all_of(spec.sources, agrees) ? std::optional(first) : std::nullopt;
}

/// The instant of a date with no zone, which would be `as_utc` in UTC.
Time local_time(const Json& object, const std::string& key, Time as_utc, const TwinSpec& spec) {
  const std::optional<absl::TimeZone> zone = local_zone(spec);
  if (!zone) {
    refuse_field(object, key,
                 "the twin's signals are in several zones, so end it with Z or an offset such as "
                 "+01:00, or give the twin file a top-level `zone`");
  }
  const auto whole = std::chrono::floor<std::chrono::seconds>(as_utc).time_since_epoch();
  const absl::CivilSecond civil = absl::CivilSecond(1970) + whole.count();
  const absl::TimeZone::TimeInfo found = zone->At(civil);
  const auto offset_of = [&](absl::Time time) {
    return whole - std::chrono::seconds(absl::ToUnixSeconds(time));
  };
  if (found.kind == absl::TimeZone::TimeInfo::UNIQUE) return as_utc - offset_of(found.pre);
  const auto spelled = [&](absl::Time time) {
    const auto offset = static_cast<int>(offset_of(time).count());
    return absl::FormatTime("%Y-%m-%dT%H:%M:%S%Ez", time, absl::FixedTimeZone(offset));
  };
  refuse_field(object, key,
               fmt::format("clocks in {} {}, so write {} or {}", zone->name(),
                           found.kind == absl::TimeZone::TimeInfo::SKIPPED ? "skip that time"
                                                                           : "show that time twice",
                           spelled(found.pre), spelled(found.post)));
}

}  // namespace

void refuse_field(const Json& object, const std::string& key, std::string_view remedy) {
  throw InputError(fmt::format("{} is {}; {}", key, in_quotes(text_of(object[key])), remedy));
}

void refuse_value(std::string_view key, const Json& value, std::string_view remedy) {
  throw InputError(fmt::format("{} is {}; {}", key, in_quotes(to_text(value)), remedy));
}

void check_keys(const Json& object, const std::vector<std::string>& known) {
  for (const auto& entry : object.items()) {
    if (std::ranges::find(known, entry.key()) != known.end()) continue;
    throw InputError(
        fmt::format("unknown key {}; {}", in_quotes(entry.key()), suggest(entry.key(), known)));
  }
}

std::optional<Duration> duration_field(const Json& object, const std::string& key) {
  if (!object.contains(key)) return std::nullopt;
  if (const auto duration = parse_duration(text_of(object[key]))) return duration;
  refuse_field(object, key, kDurationHelp);
}

bool is_a_time(const Json& value) {
  const std::optional<ingest::Stamp> stamp = ingest::parse_stamp(text_of(value), {});
  return stamp && !stamp->plain;
}

std::optional<Time> time_field(const Json& object, const std::string& key, const TwinSpec& spec) {
  if (!object.contains(key)) return std::nullopt;
  const std::string text = text_of(object[key]);
  const std::optional<ingest::Stamp> stamp = ingest::parse_stamp(text, {});
  if (!stamp) refuse_field(object, key, "write a time such as 2026-03-01T10:00:00Z");
  const bool same_anywhere =
      ingest::parse_stamp(text, {.zone = absl::FixedTimeZone(3600)}) == stamp;
  return same_anywhere ? stamp->time : local_time(object, key, stamp->time, spec);
}

}  // namespace twind::service
