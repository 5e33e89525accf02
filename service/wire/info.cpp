// What a twin says of itself once: enough for a client to draw it, and to offer what-ifs.

#include <set>

#include <nlohmann/json.hpp>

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
  for (const Channel& channel : blueprint.channels) {
    const char* sensor = channel.reference ? "reference" : "sensor";
    add_member(signals, channel.name,
               {{"role", channel.kind == SampleKind::input ? "input" : sensor},
                {"variable", blueprint.quantities[channel.quantity].name}});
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
  return info;
}

}  // namespace twind::service
