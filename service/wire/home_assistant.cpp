#include "service/wire/home_assistant.hpp"

#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "service/wire/payloads.hpp"

namespace twind::service::home_assistant {
namespace {

struct KnownUnit {
  std::string_view ours, theirs, device_class;
};

// A unit that does not fit its class loses the entity, and a class converts values. So there is
// none for K, which may be a difference, or for a unit that several classes share.
constexpr std::array kKnownUnits{KnownUnit{"degC", "°C", "temperature"},
                                 KnownUnit{"°C", "°C", "temperature"},
                                 KnownUnit{"degF", "°F", "temperature"},
                                 KnownUnit{"°F", "°F", "temperature"},
                                 KnownUnit{"delta_degC", "K", ""},
                                 KnownUnit{"percent", "%", ""},
                                 KnownUnit{"W", "W", "power"},
                                 KnownUnit{"kW", "kW", "power"},
                                 KnownUnit{"V", "V", "voltage"},
                                 KnownUnit{"mV", "mV", "voltage"},
                                 KnownUnit{"A", "A", "current"},
                                 KnownUnit{"mA", "mA", "current"},
                                 KnownUnit{"Pa", "Pa", "pressure"},
                                 KnownUnit{"kPa", "kPa", "pressure"},
                                 KnownUnit{"bar", "bar", "pressure"},
                                 KnownUnit{"psi", "psi", "pressure"},
                                 KnownUnit{"Hz", "Hz", "frequency"},
                                 KnownUnit{"m3/h", "m³/h", "volume_flow_rate"},
                                 KnownUnit{"l/min", "L/min", "volume_flow_rate"},
                                 KnownUnit{"L/min", "L/min", "volume_flow_rate"}};

/// Only letters, digits, '_' and '-', and never the same for two texts. It has no "--".
std::string slug(std::string_view text) {
  std::string plain;
  for (const unsigned char byte : text) {
    const bool fits = absl::ascii_isalnum(byte) || byte == '_';
    plain += fits ? std::string(1, static_cast<char>(byte)) : fmt::format("-{:02x}", byte);
  }
  return plain;
}

std::string device_id(const Topics& topics, std::string_view id) {
  return fmt::format("{}--{}", slug(topics.prefix()), slug(id));
}

/// Jinja for a member of one of a state's objects. A JSON string is a Jinja string too.
std::string member(std::string_view object, const std::string& name) {
  return fmt::format("value_json['{}'].get({})", object, to_text(Json(name)));
}

Json sensor(const Quantity& quantity, bool is_sd) {
  Json entity{{"platform", "sensor"},
              {"name", quantity.name + (is_sd ? " sd" : "")},
              {"value_template",
               fmt::format("{{{{ {} }}}}", member(is_sd ? "sd" : "values", quantity.name))}};
  if (!quantity.words.empty()) return entity;
  entity["state_class"] = "measurement";
  const auto* known = std::ranges::find(kKnownUnits, quantity.unit, &KnownUnit::ours);
  if (known != kKnownUnits.end()) {
    entity["unit_of_measurement"] = known->theirs;
    // An sd is a difference, which the class of temperatures would convert with an offset.
    if (!is_sd && !known->device_class.empty()) entity["device_class"] = known->device_class;
  } else if (!quantity.unit.empty() && quantity.unit != "1") {
    entity["unit_of_measurement"] = quantity.unit;
  }
  if (is_sd) {
    entity["entity_category"] = "diagnostic";
    entity["enabled_by_default"] = false;
  }
  return entity;
}

/// An alarm that is not judged is unknown, which a template says with None.
Json binary_sensor(const std::string& alarm) {
  return {{"platform", "binary_sensor"},
          {"name", alarm},
          {"device_class", "problem"},
          {"value_template",
           fmt::format("{{% set active = ({} or dict()).get('active') %}}"
                       "{{{{ None if active is none else 'ON' if active else 'OFF' }}}}",
                       member("alarms", alarm))}};
}

Json components_of(const TwinSpec& spec, const std::string& device) {
  Json components = Json::object();
  const auto add = [&](const std::string& key, Json entity) {
    entity["unique_id"] = fmt::format("{}--{}", device, key);
    add_member(components, key, std::move(entity));
  };
  add("status", {{"platform", "sensor"},
                 {"name", "twin status"},
                 {"entity_category", "diagnostic"},
                 {"value_template", "{{ value_json['status'] }}"}});
  for (const Quantity& quantity : spec.blueprint->quantities) {
    add("value_" + slug(quantity.name), sensor(quantity, false));
    if (quantity.estimated) add("sd_" + slug(quantity.name), sensor(quantity, true));
  }
  for (const std::string& alarm : spec.alarm_names)
    add("alarm_" + slug(alarm), binary_sensor(alarm));
  return components;
}

}  // namespace

bool has_started(const ingest::Message& message) {
  return message.topic == kStatusTopic && message.payload == "online" && !message.retained;
}

std::string config_topic(const Topics& topics, std::string_view id) {
  return fmt::format("homeassistant/device/{}/config", device_id(topics, id));
}

std::string config_payload(const Topics& topics, const TwinSpec& spec, const std::string& id,
                           const TwinSpec* before) {
  const std::string device = device_id(topics, id);
  Json components = components_of(spec, device);
  if (before != nullptr) {
    const Json old = components_of(*before, device);
    for (const auto& [key, entity] : old.items()) {
      if (!components.contains(key)) components[key] = {{"platform", entity["platform"]}};
    }
  }
  return to_text({{"device", {{"identifiers", {device}}, {"name", id}, {"model", spec.model}}},
                  {"origin", {{"name", "twind"}}},
                  {"state_topic", topics.of(id, "state")},
                  {"availability_topic", topics.status()},
                  {"availability_template", "{{ value_json['status'] }}"},
                  {"components", std::move(components)}});
}

}  // namespace twind::service::home_assistant
