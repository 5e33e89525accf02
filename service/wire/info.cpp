// What a twin says of itself once: enough for a client to draw it, and to offer what-ifs.

#include <set>

#include <nlohmann/json.hpp>

#include "estimation/filter/filter_design.hpp"
#include "service/wire/payloads.hpp"

namespace twind::service {
namespace {

Json flow_json(const Flow& flow) {
  Json nodes = Json::array(), links = Json::array();
  for (const auto& [name, kind, capacity] : flow.nodes) {
    nodes.push_back({{"name", name}, {"kind", kind}});
    if (capacity) nodes.back()["capacity"] = *capacity;
  }
  for (const auto& [from, to, chance, on_failure] : flow.links) {
    links.push_back({{"from", from}, {"to", to}});
    if (chance < 1) links.back()["chance"] = chance;
    if (on_failure) links.back()["on_failure"] = true;
  }
  return {{"nodes", std::move(nodes)}, {"links", std::move(links)}};
}

/// What each of the plant's own names for a fault stands for, as its twin file says it.
Json faults_json(const estimation::FilterSettings& settings) {
  using Of = estimation::Hypothesis::Of;
  Json faults = Json::object();
  for (const estimation::Hypothesis& fault : settings.faults) {
    if (!fault.listed) continue;
    Json& entry = add_member(faults, fault.name, Json::object());
    if (fault.of == Of::parameter) {
      entry["parameter"] = settings.model->variable(fault.subject).name;
    } else {
      entry["signal"] = settings.signals[fault.subject].name;
      entry["kind"] = fault.of == Of::gain ? "gain" : "offset";
    }
  }
  return faults;
}

}  // namespace

Json info_payload(const TwinSpec& spec, const std::string& id) {
  const Blueprint& blueprint = *spec.blueprint;
  Json variables = Json::object(), signals = Json::object(), settable = Json::object();
  std::set<std::string_view> named;
  for (const Quantity& quantity : blueprint.quantities) {
    named.insert(quantity.name);
    Json& variable =
        add_member(variables, quantity.name, {{"role", quantity.role}, {"unit", quantity.unit}});
    if (!quantity.description.empty()) variable["description"] = quantity.description;
    if (!quantity.words.empty()) variable["words"] = quantity.words;
    if (quantity.wrap) variable["wrap"] = {quantity.wrap->low, quantity.wrap->high()};
  }
  for (std::size_t i = 0; i < blueprint.channels.size(); ++i) {
    const Channel& channel = blueprint.channels[i];
    const char* sensor = channel.reference ? "reference" : "sensor";
    Json& signal = add_member(signals, channel.name,
                              {{"role", channel.kind == SampleKind::input ? "input" : sensor},
                               {"variable", blueprint.quantities[channel.quantity].name}});
    if (!spec.sources[i].unit.empty()) signal["unit"] = spec.sources[i].unit;
  }
  for (const Settable& setting : blueprint.settables) {
    if (!named.insert(setting.name).second) continue;
    Json& entry =
        add_member(settable, setting.name, {{"role", "parameter"}, {"unit", setting.unit}});
    if (!setting.description.empty()) entry["description"] = setting.description;
    const bool shared = !spec.fleet || spec.assets.empty();  // Listed assets may have their own.
    if (setting.value && shared) entry["value"] = *setting.value;
  }
  Json info{{"id", id},
            {"model", spec.model},
            {"description", spec.description},
            {"variables", std::move(variables)},
            {"signals", std::move(signals)},
            {"settable", std::move(settable)},
            {"alarms", spec.alarm_names},
            {"rollback", to_seconds(spec.sync.rollback)},
            {"publish", to_seconds(spec.sync.publish)}};
  if (!blueprint.flow.nodes.empty()) info["flow"] = flow_json(blueprint.flow);
  const auto* filter = std::get_if<std::shared_ptr<const estimation::FilterDesign>>(&spec.design);
  if (filter != nullptr && *filter && !(*filter)->settings.faults.empty()) {
    info["faults"] = faults_json((*filter)->settings);
  }
  return info;
}

}  // namespace twind::service
