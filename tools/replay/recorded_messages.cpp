#include "tools/replay/recorded_messages.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "ingest/logs/csv_numbers.hpp"
#include "ingest/logs/json_text.hpp"
#include "ingest/payload/line_protocol.hpp"
#include "ingest/payload/value.hpp"
#include "ingest/sparkplug/restamp.hpp"
#include "ingest/sparkplug/topic.hpp"
#include "sim_core/base/text.hpp"

namespace twind::tools {
namespace {

/// Fields that lie deeper in a payload stay as they are.
constexpr int kDeepestField = 16;

std::string pointer_step(std::string_view key) {
  return "/" + absl::StrReplaceAll(std::string(key), {{"~", "~0"}, {"/", "~1"}});
}

/// `time` as a number in the unit that makes `text` the stamp `was`.
std::string in_same_unit(Time time, std::string_view text, const ingest::Stamp& was) {
  const Duration count = time.time_since_epoch();
  const auto counts = [&](ingest::StampUnit unit) {
    return ingest::parse_stamp(text, {.unit = unit}) == was;
  };
  if (counts(ingest::StampUnit::s)) return exact_seconds(count);
  const long per_unit = counts(ingest::StampUnit::ms)   ? 1'000'000
                        : counts(ingest::StampUnit::us) ? 1000
                                                        : 1;
  const Duration fraction = count % per_unit * (1'000'000'000 / per_unit);
  return std::to_string(count.count() / per_unit) +
         exact_seconds(std::chrono::abs(fraction)).substr(1);
}

/// `time` as a date that names its zone only if `text` does, since a twin file may supply one.
std::string in_same_zone(Time time, std::string_view text, const ingest::Stamp& was) {
  std::string date = ingest::format_time(time);
  if (ingest::parse_stamp(text, {.zone = absl::FixedTimeZone(3600)}) != was) date.pop_back();
  return date;
}

std::string with_noise(const ingest::JsonPart& part, double noise) {
  const ingest::Value clean =
      ingest::parse_value(ingest::json_unquote(part.value).value_or(std::string(part.value)));
  if (clean.kind != ingest::Value::Kind::number || !std::isfinite(clean.number + noise)) {
    return std::string(part.value);
  }
  std::string text = fmt::format("{},", clean.number + noise);
  ingest::append_json_string(text, part.key + "_true");
  return fmt::format("{}:{}", text, part.value);
}

}  // namespace

RecordedMessages::RecordedMessages(ingest::RecordingReader& reader, std::string time_field,
                                   const Faults& faults, Time start)
    : reader_(&reader), clock_offset_(faults.clock_offset), latest_(start) {
  fields_.push_back({.name = std::move(time_field)});
  for (const Noise& noise : faults.noise) {
    fields_.push_back({noise.field, noise.sd, faults.stream("noise of " + noise.field)});
  }
}

std::optional<ingest::Message> RecordedMessages::operator()() {
  std::optional<ingest::Message> message = reader_->next();
  if (!message) return std::nullopt;
  if (!shift_) shift_ = std::chrono::ceil<std::chrono::seconds>(latest_ - message->arrival);
  if (*shift_ > kLatestTime - message->arrival) {
    throw InputError(reader_->place(), "'tst' would move past the year 2150; correct it");
  }
  latest_ = std::max(latest_, message->arrival + *shift_);
  message->arrival = latest_;
  message->payload = edited(*message);
  return message;
}

std::vector<std::string> RecordedMessages::unseen_fields() const {
  std::vector<std::string> names;
  for (const Field& field : fields_) {
    if (!field.seen) names.push_back(field.name);
  }
  return names;
}

std::string RecordedMessages::edited(const ingest::Message& message) {
  const std::string& payload = message.payload;
  bool& has_stamps = fields_.front().seen;
  if (ingest::sparkplug::Topic::parse(message.topic)) {
    const auto restamp = [&](std::uint64_t was) {
      has_stamps = true;
      const std::int64_t by =
          shift_of(ingest::parse_stamp(std::to_string(was), {})) / std::chrono::milliseconds(1);
      return std::cmp_less(was, -by) ? was : was + static_cast<std::uint64_t>(by);
    };
    return ingest::sparkplug::restamped(payload, restamp).value_or(payload);
  }
  if (ingest::json_parts(payload)) return edited(payload, "", 0);
  std::string out;
  std::size_t copied = 0;
  for (const std::string_view stamp : ingest::line_protocol_stamps(payload)) {
    has_stamps = true;
    const auto start = static_cast<std::size_t>(stamp.data() - payload.data());
    out.append(payload, copied, start - copied).append(moved_stamp(stamp));
    copied = start + stamp.size();
  }
  return out.append(payload, copied);
}

std::string RecordedMessages::edited(std::string_view json, const std::string& pointer, int depth) {
  const auto parts = depth < kDeepestField ? ingest::json_parts(json) : std::nullopt;
  if (!parts) return std::string(json);
  const bool is_array = trimmed(json).starts_with('[');
  // The replay of a CSV log has its stamp under two keys.
  const auto stamp = std::ranges::find(*parts, fields_.front().name, &ingest::JsonPart::key);
  const auto is_copy = [&](const ingest::JsonPart& part) {
    return stamp != parts->end() && part.value == stamp->value && part.value.starts_with('"');
  };
  std::string out;
  const char* copied_to = json.data();
  for (const ingest::JsonPart& part : *parts) {
    // An array at the top is a batch, and a pointer starts at each of its elements.
    const std::string here = is_array && depth == 0 ? "" : pointer + pointer_step(part.key);
    const auto field = std::ranges::find_if(fields_, [&](const Field& candidate) {
      if (is_array) return !candidate.sd && candidate.name == here;
      return candidate.name == part.key || candidate.name == here;
    });
    const char* const value_start = part.value.data();
    out.append(copied_to, value_start);
    copied_to = value_start + part.value.size();
    if (field == fields_.end() && is_copy(part)) {
      out += moved_stamp(part.value);
      continue;
    }
    if (field == fields_.end()) {
      out += edited(part.value, here, depth + 1);
      continue;
    }
    field->seen = true;
    out +=
        field->sd ? with_noise(part, *field->sd * field->noise.normal()) : moved_stamp(part.value);
  }
  return out.append(copied_to, json.data() + json.size());
}

Duration RecordedMessages::shift_of(const std::optional<ingest::Stamp>& stamp) const {
  if (!stamp) return {};
  // An uptime says nothing of the date, and a twin learns its offset.
  const Duration shift = (stamp->plain ? Duration{} : *shift_) + clock_offset_;
  const bool in_range =
      shift <= kLatestTime - stamp->time && shift >= Time(-kLongestDuration) - stamp->time;
  return in_range ? shift : Duration{};
}

std::string RecordedMessages::moved_stamp(std::string_view value) const {
  const std::string text = ingest::json_unquote(value).value_or(std::string(value));
  const std::optional<ingest::Stamp> stamp = ingest::parse_stamp(text, {});
  const Duration shift = shift_of(stamp);
  if (shift == Duration{}) return std::string(value);
  const Time time = stamp->time + shift;
  const std::string moved = ingest::is_numeral(text) ? in_same_unit(time, text, *stamp)
                                                     : in_same_zone(time, text, *stamp);
  return value.starts_with('"') ? '"' + moved + '"' : moved;
}

}  // namespace twind::tools
