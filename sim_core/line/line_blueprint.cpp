#include "sim_core/line/line_blueprint.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"
#include "sim_core/line/line_state.hpp"

namespace twind::line {
namespace {

using Kind = Handle::Kind;
using Given = std::variant<double, std::string>;

constexpr std::uint32_t kLaunch = 0, kReset = 1;  // Places among the settings.

std::string text_of(const Given& value) {
  const auto* number = std::get_if<double>(&value);
  return number ? fmt::format("{}", *number) : lower_case(trimmed(std::get<std::string>(value)));
}

double mode_of(const Handle& handle, const std::string& text) {
  const bool flag = handle.name.ends_with(".failed");
  if (flag && (text == "0" || text == "1")) return text == "1" ? 1 : 0;
  const auto* word = std::ranges::find(kModeWords, text);
  if (!flag && word != kModeWords.end()) return static_cast<double>(word - kModeWords.begin());
  throw InputError(fmt::format("{} cannot be {}; write {}", in_quotes(handle.name), in_quotes(text),
                               flag ? "0 or 1" : "running, failed or off"));
}

double given_capacity(const Handle& handle, const Given& value) {
  const auto* parts = std::get_if<double>(&value);
  if (parts && *parts >= 0 && *parts <= kMostQueued && *parts == std::round(*parts)) return *parts;
  throw InputError(fmt::format("{} cannot be {}; write a whole number from 0 to {}",
                               in_quotes(handle.name), in_quotes(text_of(value)), kMostQueued));
}

/// A number stretches the model's distribution, so no other shape can be asked for.
double mean_of(const Handle& handle, const Distribution& usual, const std::string& text) {
  const Distribution given = Distribution::parse(text, {handle.name});
  const auto alike = [](double a, double b) { return std::abs(a - b) <= 1e-9 * a; };
  if (text.find('(') == std::string::npos ||
      (given.shape == usual.shape &&
       std::ranges::equal(given.arguments, usual.with_mean(given.mean()).arguments, alike))) {
    return given.mean();
  }
  throw InputError(fmt::format("{} keeps the shape that the model gives it; write its mean, {:g}",
                               in_quotes(handle.name), given.mean()));
}

std::vector<Flow::Node> flow_nodes(const Layout& layout) {
  std::vector<Flow::Node> nodes;
  nodes.reserve(layout.sources.size() + layout.stores.size() + layout.machines.size());
  for (const Supply& source : layout.sources) nodes.push_back({source.name, "source"});
  for (const Store& store : layout.stores) {
    nodes.push_back({store.name, store.sink ? "sink" : "queue"});
    if (!store.sink && store.capacity < kMostQueued) nodes.back().capacity = store.capacity;
  }
  for (const Machine& machine : layout.machines) nodes.push_back({machine.name, "machine"});
  return nodes;
}

std::vector<Flow::Link> flow_links(const Layout& layout) {
  std::vector<Flow::Link> links;
  const auto send = [&](const std::string& from, const std::vector<Route>& routes) {
    for (const Route& route : routes) {
      links.push_back({from, layout.stores[route.store].name, route.chance});
    }
  };
  for (const Supply& source : layout.sources) send(source.name, source.to);
  for (const Machine& machine : layout.machines) {
    for (const std::uint32_t store : machine.from) {
      links.push_back({layout.stores[store].name, machine.name});
    }
    send(machine.name, machine.to);
    if (!machine.on_failure) continue;
    links.push_back({machine.name, layout.stores[*machine.on_failure].name, 1, true});
  }
  return links;
}

}  // namespace

double Handle::value_on(const Floor& floor) const {
  if (kind == Kind::cycle) return floor.stations()[index].cycle.mean();
  if (kind == Kind::gap) return floor.inlets()[index].every.mean();
  return kind == Kind::capacity ? static_cast<double>(floor.stocks()[index].capacity) : kNoValue;
}

LineBlueprint::LineBlueprint(Layout layout, std::optional<std::uint64_t> seed)
    : layout_(std::move(layout)),
      seed_(seed),
      gauges_(gauges_of(layout_)),
      settings_{{Kind::launch}, {Kind::reset}} {
  kind_name = "line";
  flow = {flow_nodes(layout_), flow_links(layout_)};
  for (const Gauge& gauge : gauges_) quantities.push_back(gauge.quantity);
  for (std::uint32_t m = 0; m < layout_.machines.size(); ++m) {
    const std::string& name = layout_.machines[m].name;
    channels.push_back({.name = name, .quantity = quantity(name + ".status"), .optional = true});
    signals_.push_back({Kind::mode, m});
    settings_.push_back({Kind::mode, m, name + ".status"});
    settings_.push_back({Kind::mode, m, name + ".failed"});
    settings_.push_back({Kind::cycle, m, name + ".cycle"});
  }
  for (std::uint32_t s = 0; s < layout_.sources.size(); ++s) {
    settings_.push_back({Kind::gap, s, layout_.sources[s].name + ".every"});
  }
  for (std::uint32_t s = 0; s < layout_.stores.size(); ++s) {
    const Store& store = layout_.stores[s];
    if (!store.sink) settings_.push_back({Kind::capacity, s, store.name + ".capacity"});
  }
  for (std::uint32_t i = kReset + 1; i < settings_.size(); ++i) {
    Settable& settable = settables.emplace_back(Settable{settings_[i].name, i});
    if (settable.name.ends_with(".status")) settable.words = {kModeWords.begin(), kModeWords.end()};
    settable.whole = settings_[i].kind == Kind::mode || settings_[i].kind == Kind::capacity;
  }
}

void LineBlueprint::add_sensor(const std::string& name, const std::string& measures,
                               const Place& place) {
  std::vector<std::string> known;
  for (const Handle& part : settings_) {
    if (part.kind != Kind::cycle && part.kind != Kind::capacity) continue;
    const bool machine = part.kind == Kind::cycle;
    known.push_back(part.name.substr(0, part.name.rfind('.')) + (machine ? ".count" : ".length"));
    if (known.back() != measures) continue;
    channels.push_back({name, SampleKind::sensor, quantity(measures)});
    signals_.push_back({machine ? Kind::count : Kind::length, part.index});
    return;
  }
  throw InputError(place, fmt::format("{} is no machine's count and no queue's length; {}",
                                      in_quotes(measures), suggest(measures, known)));
}

std::unique_ptr<State> LineBlueprint::make_state(const Asset& asset) const {
  std::vector<Sample> own;
  own.reserve(asset.parameters.size());
  for (const auto& [name, value] : asset.parameters) own.push_back(setting(name, value, {}));
  return std::make_unique<LineState>(*this, seed_.value_or(stable_hash(asset.id)), std::move(own));
}

Sample LineBlueprint::setting(const std::string& name, const Given& value, Time time) const {
  const auto named = std::span(settings_).subspan(kReset + 1);
  const auto found = std::ranges::find(named, name, &Handle::name);
  if (found == named.end()) {
    std::vector<std::string> names(named.size());
    std::ranges::transform(named, names.begin(), &Handle::name);
    throw InputError(fmt::format("{} cannot be set; {}", in_quotes(name), suggest(name, names)));
  }
  return {time, SampleKind::setting, static_cast<std::uint32_t>(&*found - settings_.data()),
          setting_value(*found, value)};
}

double LineBlueprint::setting_value(const Handle& handle, const Given& value) const {
  if (handle.kind == Kind::mode) return mode_of(handle, text_of(value));
  if (handle.kind == Kind::capacity) return given_capacity(handle, value);
  const Distribution& usual = handle.kind == Kind::cycle ? layout_.machines[handle.index].cycle
                                                         : layout_.sources[handle.index].every;
  return mean_of(handle, usual, text_of(value));
}

Sample LineBlueprint::reset(Time time) const { return {time, SampleKind::setting, kReset}; }

std::optional<Sample> LineBlueprint::launch(Time time) const {
  return Sample{time, SampleKind::setting, kLaunch};
}

void LineBlueprint::apply(const Sample& sample, Floor& floor) const {
  const auto& [kind, index, name] = handle(sample);
  if (kind == Kind::mode) floor.set_mode(index, static_cast<Mode>(static_cast<int>(sample.value)));
  if (kind == Kind::cycle) floor.set_cycle(index, sample.value);
  if (kind == Kind::gap) floor.set_gap(index, sample.value);
  if (kind == Kind::capacity) floor.set_capacity(index, static_cast<std::size_t>(sample.value));
}

std::size_t LineBlueprint::quantity(const std::string& name) const {
  const auto found = std::ranges::find(quantities, name, &Quantity::name);
  return static_cast<std::size_t>(found - quantities.begin());
}

}  // namespace twind::line
