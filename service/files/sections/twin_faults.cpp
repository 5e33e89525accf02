#include "service/files/sections/twin_faults.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"
#include "sim_core/dynamics/model.hpp"

namespace twind::service {
namespace {

using estimation::Hypothesis;

/// Whether it is the first of two words, in any letter case.
bool is_first_of(const TomlValue& value, std::string_view first, std::string_view second) {
  const std::string word = lower_case(value.string());
  if (word != first && word != second) {
    value.refuse(fmt::format(R"(is {}, but must be "{}" or "{}")", in_quotes(value.string()), first,
                             second));
  }
  return word == first;
}

std::size_t faulty_parameter(const TomlValue& value, const estimation::FilterSettings& settings) {
  const Model& model = *settings.model;
  const auto index = model.find(value.string());
  if (!index || *index >= model.first_state()) {
    value.refuse(fmt::format("is {}, which is no parameter of the model; {}",
                             in_quotes(value.string()),
                             suggest(value.string(), model.names().first(model.first_state()))));
  }
  const auto fed =
      std::ranges::find(settings.signals, *index, &estimation::SignalSettings::variable);
  if (fed != settings.signals.end() && fed->kind == SampleKind::input) {
    value.refuse(fmt::format(
        R"(is fed by a signal; write {{ signal = "{}", kind = "gain" }}, or "offset")", fed->name));
  }
  return *index;
}

std::size_t faulty_signal(const TomlValue& value, const estimation::FilterSettings& settings) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < settings.signals.size(); ++i) {
    if (!settings.signals[i].fuse) continue;
    if (settings.signals[i].name == value.string()) return i;
    names.push_back(settings.signals[i].name);
  }
  value.refuse(fmt::format("is {}, which is no input or fused sensor; {}",
                           in_quotes(value.string()), suggest(value.string(), names)));
}

Hypothesis read_fault(const TomlValue& entry, const estimation::FilterSettings& settings) {
  constexpr std::string_view kShapes =
      R"(must be a table such as { parameter = "b" } or { signal = "speed", kind = "gain" })";
  if (!entry.is_table()) entry.refuse(kShapes);
  entry.allow_only({"parameter", "signal", "kind", "direction"});
  if (entry.key() == kUnknownCause) entry.refuse("is the name for all other causes; rename it");
  const TomlValue *parameter = entry.find("parameter"), *signal = entry.find("signal"),
                  *kind = entry.find("kind");
  if (parameter != nullptr ? signal != nullptr || kind != nullptr
                           : signal == nullptr || kind == nullptr) {
    entry.refuse(kShapes);
  }
  Hypothesis fault{entry.key()};
  if (parameter != nullptr) {
    fault.subject = faulty_parameter(*parameter, settings);
  } else {
    fault.subject = faulty_signal(*signal, settings);
    fault.of = is_first_of(*kind, "offset", "gain") ? Hypothesis::Of::offset : Hypothesis::Of::gain;
  }
  if (const TomlValue* direction = entry.find("direction")) {
    fault.direction = is_first_of(*direction, "up", "down") ? 1 : -1;
  }
  return fault;
}

}  // namespace

std::vector<Hypothesis> read_faults(const TomlValue& file,
                                    const estimation::FilterSettings& settings) {
  const std::span<const TomlValue> entries = entries_of(file, "faults");
  if (entries.size() > kMostFaults) {
    file.at("faults").refuse(fmt::format("has more than {} entries; remove some", kMostFaults));
  }
  std::vector<Hypothesis> faults;
  for (const TomlValue& entry : entries) faults.push_back(read_fault(entry, settings));
  return faults;
}

}  // namespace twind::service
