// What a twin says of itself once: enough for a client to draw it, and to offer what-ifs.

#include <set>

#include <nlohmann/json.hpp>

#include "estimation/filter/filter_design.hpp"
#include "service/wire/payloads.hpp"
#include "sim_core/equations/model/model.hpp"
#include "sim_core/line/line_blueprint.hpp"

namespace twind::service {
namespace {

Json flow_nodes(const line::Layout& layout) {
  Json nodes = Json::array();
  for (const line::Supply& source : layout.sources) {
    nodes.push_back({{"name", source.name}, {"kind", "source"}});
  }
  for (const line::Store& store : layout.stores) {
    nodes.push_back({{"name", store.name}, {"kind", store.sink ? "sink" : "queue"}});
    if (!store.sink && store.capacity < line::kMostQueued)
      nodes.back()["capacity"] = store.capacity;
  }
  for (const line::Machine& machine : layout.machines) {
    nodes.push_back({{"name", machine.name}, {"kind", "machine"}});
  }
  return nodes;
}

Json flow_links(const line::Layout& layout) {
  Json links = Json::array();
  const auto link = [&](const std::string& from, const std::string& to) -> Json& {
    return links.emplace_back(Json{{"from", from}, {"to", to}});
  };
  const auto send = [&](const std::string& from, const std::vector<line::Route>& routes) {
    for (const line::Route& route : routes) {
      Json& added = link(from, layout.stores[route.store].name);
      if (route.chance < 1) added["chance"] = route.chance;
    }
  };
  for (const line::Supply& source : layout.sources) send(source.name, source.to);
  for (const line::Machine& machine : layout.machines) {
    for (const std::uint32_t store : machine.from) link(layout.stores[store].name, machine.name);
    send(machine.name, machine.to);
    if (!machine.on_failure) continue;
    link(machine.name, layout.stores[*machine.on_failure].name)["on_failure"] = true;
  }
  return links;
}

/// The unit of a model's parameter, and its value in the files if the whole fleet shares that.
void describe_parameter(const TwinSpec& spec, std::size_t index, Json& entry) {
  const Variable& variable = spec.filter->model->variable(index);
  entry["unit"] = variable.unit;
  if (spec.fleet && !spec.assets.empty()) return;
  entry["value"] =
      estimation::filter_design_of(*spec.blueprint).tuning_of(index).value.value_or(variable.value);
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
    Json& entry = add_member(settable, setting.name, {{"role", "parameter"}, {"unit", ""}});
    if (spec.filter) describe_parameter(spec, setting.signal, entry);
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
  if (const auto* line = dynamic_cast<const line::LineBlueprint*>(&blueprint)) {
    info["flow"] = {{"nodes", flow_nodes(line->layout())}, {"links", flow_links(line->layout())}};
  }
  return info;
}

}  // namespace twind::service
