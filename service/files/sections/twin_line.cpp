#include "service/files/sections/twin_line.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "service/files/sections/twin_alarms.hpp"
#include "service/files/sections/twin_identity.hpp"
#include "service/files/sections/twin_signals.hpp"
#include "service/files/sections/twin_sync.hpp"
#include "service/files/sections/twin_time.hpp"
#include "service/files/sections/twin_values.hpp"
#include "sim_core/base/text.hpp"
#include "sim_core/line/line_blueprint.hpp"

namespace twind::service {
namespace {

using line::Handle;
using line::kModeWords;

std::optional<std::uint64_t> read_seed(const TomlValue& file) {
  const TomlValue* seed = file.find("seed");
  if (seed == nullptr) return std::nullopt;
  const double number = seed->number();
  if (number < 0 || number > 0x1p53 || number != std::round(number)) {
    seed->refuse("must be a whole number from 0 to 2^53");
  }
  return static_cast<std::uint64_t>(number);
}

std::map<std::string, double, std::less<>> read_words(const TomlValue& status) {
  std::map<std::string, double, std::less<>> words;
  const TomlValue* given = status.find("words");
  if (given) given->allow_only({"running", "failed", "off"});
  for (std::size_t mode = 0; mode < kModeWords.size(); ++mode) {
    const TomlValue* own = given ? given->find(kModeWords[mode]) : nullptr;
    if (own == nullptr) continue;
    for (const TomlValue& word : own->is_array() ? own->elements() : std::span(own, 1)) {
      if (words.emplace(lower_case(trimmed(word.text())), mode).second) continue;
      word.refuse(fmt::format("has {} a second time; give it one meaning", in_quotes(word.text())));
    }
  }
  for (std::size_t mode = 0; mode < kModeWords.size(); ++mode)
    words.emplace(kModeWords[mode], mode);
  return words;
}

/// What the messages call each machine.
std::vector<std::string> read_names(const TomlValue& status, const line::Layout& layout) {
  std::vector<std::string> names(layout.machines.size());
  std::ranges::transform(layout.machines, names.begin(), &line::Machine::name);
  const TomlValue* given = status.find("names");
  if (given == nullptr) return names;
  given->allow_only(names);
  for (std::string& name : names) {
    if (const TomlValue* own = given->find(name)) name = own->text();
  }
  return names;
}

void add_statuses(const TomlValue& status, const line::Layout& layout, SignalCollector& signals,
                  TwinSpec& spec) {
  const std::vector<std::string> names = read_names(status, layout);
  const TomlValue* machine = status.find("machine");
  for (const std::string& name : names) {
    signals.add(status, SampleKind::input, {"machine", "names", "words"});
    ingest::Source& source = spec.sources.back();
    if (!status.find("field")) source.field = "new_status";
    source.scale = 1;
    source.offset = 0;
    source.words = read_words(status);
    source.where.push_back({machine ? read_field(*machine) : "machine_id", name});
    spec.silences.back().times_out = false;
  }
  spec.sources.front().where.back().expected = names;  // One of them speaks for all.
}

std::vector<Adjustable> adjustables_of(const line::LineBlueprint& blueprint) {
  std::vector<Adjustable> all;
  for (const Handle& handle : blueprint.settings()) {
    if (handle.kind == Handle::Kind::capacity) all.push_back({handle.name, 0, line::kMostQueued});
    if (handle.kind == Handle::Kind::cycle || handle.kind == Handle::Kind::gap) {
      all.push_back({handle.name, line::kShortestMean, line::kLongestMean});
    }
  }
  return all;
}

}  // namespace

void read_line_twin(const TomlValue& file, TwinUse use, line::Layout layout, TwinSpec& spec) {
  file.allow_only({"model", "id", "assets", "topic", "time", "zone", "decimal", "seed", "status",
                   "sensors", "sync", "alarms", "forecasts", "advice"});
  spec.description = layout.description;
  spec.warnings = line::warnings_of(layout);
  const auto blueprint = std::make_shared<line::LineBlueprint>(std::move(layout), read_seed(file));
  SignalCollector signals(file, use, spec);
  blueprint->zone = signals.zone();
  const TomlValue plain = parse_toml("[status]", spec.file);
  add_statuses((file.find("status") ? file : plain).at("status"), blueprint->layout(), signals,
               spec);
  for (const TomlValue& entry : entries_of(file, "sensors")) {
    const TomlValue* measures = entry.find("measures");
    blueprint->add_sensor(entry.key(), measures ? measures->string() : entry.key(), entry.place());
    signals.add(entry, SampleKind::sensor, {"measures"});
  }
  read_identity(file, spec.file, use, signals.places(), adjustables_of(*blueprint), spec);
  if (file.find("zone")) spec.zone = signals.zone();
  spec.sync = read_sync(file, {.rollback = std::chrono::minutes(10)});
  spec.blueprint = blueprint;
  spec.design = std::shared_ptr<const line::Layout>(blueprint, &blueprint->layout());
  read_alarms(file, nullptr, signals.zone(), spec);
}

}  // namespace twind::service
