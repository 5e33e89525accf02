#include "service/files/twin_signals.hpp"

#include <array>

#include <fmt/core.h>

#include "ingest/payload/decoder.hpp"
#include "ingest/topics/topic_pattern.hpp"
#include "service/files/csv_keys.hpp"
#include "service/files/twin_time.hpp"
#include "service/files/twin_values.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

std::string read_topic(const TomlValue& value) {
  if (const auto fault = ingest::TopicPattern::fault(value.string())) {
    throw InputError(value.place(), *fault);
  }
  return value.string();
}

ingest::Condition read_condition(const TomlValue& entry) {
  if (entry.is_table() || entry.is_array()) {
    entry.refuse(
        R"(must be text, a number, true or false; write a nested field as "/tags/site" = "a")");
  }
  if (entry.is_boolean()) return {entry.key(), entry.boolean()};
  if (entry.is_number()) return {entry.key(), entry.number()};
  return {entry.key(), entry.string()};
}

double read_scale(const TomlValue& value) {
  if (value.number() == 0) {
    value.refuse("is 0, which would wipe out every reading; write a factor, or leave it out");
  }
  return value.number();
}

std::vector<double> read_invalid(const TomlValue& value) {
  if (value.is_number()) return {value.number()};
  std::vector<double> readings;
  for (const TomlValue& element : value.elements()) readings.push_back(element.number());
  return readings;
}

Dropout read_dropout(const TomlValue& value) {
  constexpr std::array kPolicies{Dropout::predict, Dropout::hold, Dropout::stale};
  return kPolicies.at(read_choice(value, {"predict", "hold", "stale"}));
}

}  // namespace

SignalCollector::SignalCollector(const TomlValue& file, TwinUse use, TwinSpec& spec)
    : use_(use), spec_(spec) {
  if (const auto* zone = file.find("zone"))
    stamps_ = {.zone = read_zone(*zone), .zone_stated = true};
  defaults_.time.format = stamps_;
  defaults_.decimal_mark = read_decimal_mark(file);
  if (const auto* time = file.find("time"))
    defaults_.time = read_time(*time, defaults_.time, stamps_);
  if (const auto* topic = file.find("topic")) defaults_.topic = read_topic(*topic);
}

void SignalCollector::add(const TomlValue& entry, SampleKind kind,
                          std::initializer_list<std::string> own_keys) {
  if (places_.size() == kMostSignals) {
    entry.refuse(fmt::format("is past the limit of {} signals; split the twin", kMostSignals));
  }
  std::vector<std::string> keys(own_keys);
  keys.insert(keys.end(), {"field", "topic", "time", "each", "where", "scale", "offset", "invalid",
                           "timeout", "dropout"});
  entry.allow_only(keys);
  spec_.sources.push_back(read_source(entry));
  spec_.silences.push_back(read_silence(entry, kind));
  places_.push_back(entry.place());
}

void SignalCollector::convert_last(const Conversion& conversion) {
  ingest::Source& source = spec_.sources.back();
  source.scale *= conversion.factor;
  source.offset = source.offset * conversion.factor + conversion.shift;
}

std::optional<Duration> SignalCollector::last_timeout() const {
  const Silence& silence = spec_.silences.back();
  return silence.times_out ? silence.timeout : kLongestDuration;
}

ingest::Source SignalCollector::read_source(const TomlValue& entry) const {
  ingest::Source source = defaults_;
  const TomlValue* field = entry.find("field");
  source.field = field ? read_field(*field) : entry.key();
  if (const auto* topic = entry.find("topic")) source.topic = read_topic(*topic);
  if (const auto* time = entry.find("time")) source.time = read_time(*time, source.time, stamps_);
  if (const auto* each = entry.find("each")) source.each = read_field(*each);
  for (const TomlValue& condition : entries_of(entry, "where")) {
    source.where.push_back(read_condition(condition));
  }
  if (const auto* scale = entry.find("scale")) source.scale = read_scale(*scale);
  if (const auto* offset = entry.find("offset")) source.offset = offset->number();
  if (const auto* invalid = entry.find("invalid")) source.invalid = read_invalid(*invalid);
  if (const auto* unit = entry.find("unit")) source.unit = unit->string();
  source.rescaled = entry.find("scale") != nullptr || entry.find("offset") != nullptr;

  if (const auto fault = ingest::mapping_fault(source)) throw InputError(entry.place(), *fault);
  if (source.topic.empty() && use_ == TwinUse::broker) {
    entry.refuse(
        R"(has no topic; give it one, or put topic = "plant/motor1/telemetry" above the tables)");
  }
  return source;
}

Silence SignalCollector::read_silence(const TomlValue& entry, SampleKind kind) {
  Silence silence;
  if (const auto* timeout = entry.find("timeout")) {
    silence.times_out = !is_switched_off(*timeout, R"(a duration such as "10s")");
    if (silence.times_out) silence.timeout = read_duration_above_zero(*timeout);
  }
  const TomlValue* dropout = entry.find("dropout");
  if (dropout) silence.dropout = read_dropout(*dropout);
  if (kind == SampleKind::sensor) return silence;
  if (dropout && silence.dropout != Dropout::hold) {
    spec_.warnings.push_back(dropout->place().say(fmt::format(
        "{} has no effect, as an input is always held; remove it", in_quotes(dropout->path()))));
  }
  silence.dropout = Dropout::hold;
  return silence;
}

}  // namespace twind::service
