#include "service/files/sections/twin_ahead.hpp"

#include <fmt/core.h>

#include "ingest/payload/decoder.hpp"
#include "service/ahead/ahead.hpp"
#include "service/files/sections/twin_identity.hpp"
#include "service/files/sections/twin_values.hpp"
#include "service/files/timetable_file.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

constexpr Duration kLongestPastKept = std::chrono::days(732);

constexpr std::string_view kAheadHelp =
    R"(must be "hold", or one of { recent = "10min" }, { repeat = "1d" }, { file = "tariff.csv" } )"
    R"(and { topic = "weather/forecast" })";

Ahead::Kind kind_of(const TomlValue& table) {
  if (table.find("file")) {
    table.allow_only({"file", "repeat", "field", "time", "scale", "offset", "invalid", "unit",
                      "decimal", "sd", "over"});
    return Ahead::Kind::file;
  }
  if (table.find("topic")) {
    table.allow_only({"topic", "each", "field", "time", "where", "scale", "offset", "invalid",
                      "unit", "timeout", "sd", "over"});
    return Ahead::Kind::topic;
  }
  if (table.find("recent")) {
    for (const TomlValue& other : table.entries()) {
      if (other.key() != "recent")
        other.refuse("does not go with `recent`, which has its own spread");
    }
    return Ahead::Kind::recent;
  }
  table.allow_only({"recent", "repeat", "file", "topic", "sd", "over"});
  if (!table.find("repeat")) table.refuse(kAheadHelp);
  return Ahead::Kind::repeat;
}

Duration read_length(const TomlValue& value) {
  const Duration length = read_duration_above_zero(value);
  if (length > kLongestPastKept)
    value.refuse(fmt::format("is over {}; shorten it", describe(kLongestPastKept)));
  return length;
}

/// Its numbers are in its own `unit`, or else in the input's.
Ahead read_ahead(const TomlValue& input, const Variable& variable, const SignalCollector& signals) {
  const TomlValue& table = input.at("ahead");
  Ahead ahead{.kind = kind_of(table), .stands_in = has_stand_in(input)};
  const TomlValue* unit = table.find("unit") ? table.find("unit") : input.find("unit");
  const Conversion change = conversion_to(variable, unit);
  if (const auto* sd = table.find("sd"))
    ahead.sd = change.factor * read_size_or_zero(*sd, "how far off its future may be");
  if (const auto* over = table.find("over")) {
    if (ahead.kind == Ahead::Kind::file && !ahead.sd)
      over->refuse("says how long an error lasts; add its `sd`");
    ahead.over = read_duration_above_zero(*over);
  }
  if (const auto* timeout = table.find("timeout")) {
    ahead.timeout = is_switched_off(*timeout, R"(a duration such as "6h")")
                        ? kLongestDuration
                        : read_duration_above_zero(*timeout);
  }
  if (ahead.kind == Ahead::Kind::recent || ahead.kind == Ahead::Kind::repeat) {
    ahead.length = read_length(table.at(ahead.kind == Ahead::Kind::recent ? "recent" : "repeat"));
    return ahead;
  }
  ahead.source = signals.read_future_source(table, input.key());
  convert(ahead.source, change);
  if (ahead.kind == Ahead::Kind::file) {
    ahead.timetable =
        read_timetable(table, ahead.source, input.key(), unit ? unit->string() : variable.unit);
  }
  return ahead;
}

}  // namespace

bool has_stand_in(const TomlValue& input) {
  const TomlValue* ahead = input.find("ahead");
  return ahead != nullptr && ahead->is_table() && (ahead->find("file") || ahead->find("topic")) &&
         !input.find("field") && !input.find("topic") && !input.find("where");
}

void read_aheads(const TomlValue& file, const estimation::FilterSettings& settings,
                 const SignalCollector& signals, TwinSpec& spec) {
  Aheads aheads;
  const std::span<const TomlValue> inputs = entries_of(file, "inputs");
  for (std::uint32_t channel = 0; channel < inputs.size(); ++channel) {
    const TomlValue* given = inputs[channel].find("ahead");
    if (given == nullptr || (given->is_string() && lower_case(given->string()) == "hold")) continue;
    if (!given->is_table()) given->refuse(kAheadHelp);
    if (aheads.list.size() == kMostAheads)
      given->refuse(fmt::format("is one too many: at most {} inputs have one", kMostAheads));
    const std::size_t variable = settings.signals[channel].variable;
    Ahead& ahead = aheads.list.emplace_back(
        read_ahead(inputs[channel], settings.model->variable(variable), signals));
    ahead.channel = channel;
    ahead.setting = static_cast<std::uint32_t>(variable);
    if (!spec.fleet) fill_ids(ahead.source, spec.assets.front().id);
  }
  if (!aheads.list.empty()) spec.aheads = std::make_shared<const Aheads>(std::move(aheads));
}

}  // namespace twind::service
