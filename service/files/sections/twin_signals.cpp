#include "service/files/sections/twin_signals.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "ingest/payload/decoder.hpp"
#include "ingest/topics/topic_pattern.hpp"
#include "service/files/csv_keys.hpp"
#include "service/files/sections/twin_time.hpp"
#include "service/files/sections/twin_values.hpp"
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

constexpr std::string_view kNoTopic =
    R"(has no topic; give it one, or put topic = "plant/motor1/telemetry" above the tables)";

}  // namespace

Conversion conversion_to(const Variable& variable, const TomlValue* unit) {
  const auto from = unit ? parse_unit(unit->string(), unit->place()) : std::nullopt;
  if (!from) return {};
  const auto to = parse_unit(variable.unit, variable.place);
  if (!to) {
    unit->refuse(fmt::format("is {}, but {} has no unit; give it one in the model, or use `scale`",
                             from->name(), in_quotes(variable.name)));
  }
  if (!from->has_dimension_of(*to)) {
    unit->refuse(fmt::format("is {}, but {} is in {}{}; write a unit of that kind, or use `scale`",
                             from->name(), in_quotes(variable.name), to->name(),
                             spelling_hint(*from, *to)));
  }
  if (from->is_frequency() && from->angle != to->angle && cycles_against_angles(*from, *to) == 0) {
    unit->refuse(
        fmt::format("is {}, and {} is in {}, but one of them does not say whether it "
                    "counts revolutions or radians; write Hz or rad/s",
                    from->name(), in_quotes(variable.name), to->name()));
  }
  return conversion(*from, *to);
}

void convert(ingest::Source& source, const Conversion& conversion) {
  source.scale *= conversion.factor;
  source.offset = source.offset * conversion.factor + conversion.shift;
}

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
                          std::initializer_list<std::string> own_keys, bool has_stand_in) {
  if (places_.size() == kMostSignals) {
    entry.refuse(fmt::format("is past the limit of {} signals; split the twin", kMostSignals));
  }
  std::vector<std::string> keys(own_keys);
  keys.insert(keys.end(), {"field", "topic", "time", "each", "where", "scale", "offset", "invalid",
                           "timeout", "dropout"});
  entry.allow_only(keys);
  ingest::Source source = defaults_;
  source.field = entry.key();
  if (spec_.sources.emplace_back(read_source(entry, std::move(source))).topic.empty()) {
    if (has_stand_in) without_topic_.push_back(places_.size());
    if (!has_stand_in && use_ == TwinUse::broker) entry.refuse(kNoTopic);
  }
  Silence& silence = spec_.silences.emplace_back(read_silence(entry, kind));
  if (spec_.sources.back().is_by_exception() && !silence.timeout) silence.times_out = false;
  places_.push_back(entry.place());
}

void SignalCollector::lend_topics() {
  const auto lender =
      std::ranges::find_if(spec_.sources, [](const auto& one) { return !one.topic.empty(); });
  for (const std::size_t signal : without_topic_) {
    ingest::Source& source = spec_.sources[signal];
    if (lender == spec_.sources.end()) {
      if (use_ == TwinUse::broker)
        throw InputError(places_[signal], fmt::format("this signal {}", kNoTopic));
      continue;
    }
    source.topic = lender->topic;
    source.each = lender->each;
    source.time = lender->time;
    std::ranges::copy_if(lender->where, std::back_inserter(source.where),
                         [](const ingest::Condition& test) { return ingest::has_id(test.text()); });
    source.is_unread = true;
  }
}

// A file has its own columns, and no future is stamped by its arrival or by a device's clock.
ingest::Source SignalCollector::read_future_source(const TomlValue& ahead,
                                                   const std::string& input) const {
  const ingest::TimeSource& usual = defaults_.time;
  const bool inherits =
      ahead.find("topic") && usual.kind == ingest::TimeSource::Kind::field && !usual.device_clock;
  ingest::Source source{.field = input,
                        .time = inherits ? usual : ingest::TimeSource{.format = stamps_}};
  source.decimal_mark = ahead.find("decimal") ? read_decimal_mark(ahead) : defaults_.decimal_mark;
  source = read_source(ahead, std::move(source));
  if (source.time.kind == ingest::TimeSource::Kind::arrival || source.time.device_clock ||
      (source.time.kind == ingest::TimeSource::Kind::period && ahead.find("topic"))) {
    ahead.at("time").refuse("must name the field that says when each value is to come");
  }
  return source;
}

bool SignalCollector::last_is_by_exception() const {
  return spec_.sources.back().is_by_exception() && !spec_.silences.back().times_out;
}

std::optional<Duration> SignalCollector::last_timeout() const {
  const Silence& silence = spec_.silences.back();
  return silence.times_out ? silence.timeout : kLongestDuration;
}

ingest::Source SignalCollector::read_source(const TomlValue& entry, ingest::Source source) const {
  if (const auto* field = entry.find("field")) source.field = read_field(*field);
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
