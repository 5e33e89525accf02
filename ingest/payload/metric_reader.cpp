#include "ingest/payload/metric_reader.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

// As for a number in a text payload: below this, a stamp is an uptime.
constexpr Time kFirstDate(std::chrono::seconds(1'000'000'000));

/// A code such as 3276.7 is not quite itself in 32 bits.
bool is_invalid_float(const sparkplug::Observation& metric, const Source& source) {
  return metric.is_float32 && std::ranges::any_of(source.invalid, [&](double code) {
           return std::abs(code - metric.value.number) <= 0x1p-24 * std::abs(code);
         });
}

}  // namespace

void MetricReader::add(std::uint32_t signal, const Source& source) {
  if (source.is_unread) return;
  if (has_id(source.field)) return with_id_.push_back({signal, &source});
  by_name_.insert({source.field, {signal, &source}});
}

void MetricReader::read(const sparkplug::Report& report, sparkplug::Topic::Kind kind, KnownId id,
                        Decoded& result) const {
  const bool is_death = kind == sparkplug::Topic::Kind::death;
  const std::size_t first = result.readings.size();
  for (const sparkplug::Observation& metric : report.metrics) {
    if (result.readings.size() >= kMaxReadingsPerMessage) {
      return result.refuse([] { return kTooLargeToRead; });
    }
    for (auto [at, end] = by_name_.equal_range(metric.name); at != end && !is_death; ++at) {
      read_one(metric, at->second, id, result);
    }
    for (const Wanted& wanted : with_id_) {
      KnownId its_id = id;
      if (!match_id(wanted.source->field, metric.name, its_id)) continue;
      is_death ? result.ended.push_back({its_id.value_or(""), wanted.signal})
               : read_one(metric, wanted, its_id, result);
    }
  }
  if (kind == sparkplug::Topic::Kind::data) return;
  // A birth has every metric that there is from now on.
  for (const std::string& name : report.gone) {
    for (const Wanted& wanted : with_id_) {
      KnownId its_id = id;
      if (match_id(wanted.source->field, name, its_id))
        result.ended.push_back({its_id.value_or(""), wanted.signal});
    }
  }
  std::set<std::uint32_t> born;
  for (std::size_t i = first; i < result.readings.size(); ++i)
    born.insert(result.readings[i].signal);
  for (const auto& [name, wanted] : by_name_) {
    if (!born.contains(wanted.signal)) result.ended.push_back({id.value_or(""), wanted.signal});
  }
}

void MetricReader::read_one(const sparkplug::Observation& metric, const Wanted& wanted, KnownId id,
                            Decoded& result) {
  const Source& source = *wanted.source;
  if (id && !valid_id(*id)) {
    return result.refuse([&] { return fmt::format("bad id {}: {}", in_quotes(*id), kIdHelp); });
  }
  const bool is_code =
      !source.words.empty() && metric.text.empty() && metric.value.kind == Value::Kind::number;
  const std::string text = is_code ? fmt::format("{}", metric.value.number) : "";
  const Value value = source.meaning_of(is_code ? text : metric.text, metric.value);
  if (value.kind == Value::Kind::not_a_value) {
    return result.refuse([&] {
      const std::string_view shown = is_code ? text : metric.text;
      return fmt::format("{} holds {}, which is not {}", in_quotes(metric.name),
                         shown.empty() ? "bytes, an array or a data set" : in_quotes(shown),
                         source.expected());
    });
  }
  Reading reading{.id = id.value_or(""), .signal = wanted.signal, .stands = !metric.is_historical};
  if (metric.time && source.time.kind == TimeSource::Kind::field) {
    reading.stamp = Stamp{*metric.time, *metric.time < kFirstDate};
  } else if (metric.is_historical) {
    return;  // It is not of now, and nothing says when it is of.
  }
  const double number = source.value_of(value.number);
  if (value.kind == Value::Kind::number && !std::isnan(number) &&
      !is_invalid_float(metric, source)) {
    reading.value = number;
  }
  result.readings.push_back(reading);
}

}  // namespace twind::ingest
