#include "service/files/sections/twin_wraps.hpp"

#include <map>

#include <fmt/core.h>

#include "service/files/models/wrap_key.hpp"
#include "sim_core/base/text.hpp"
#include "sim_core/dynamics/model.hpp"

namespace twind::service {
namespace {

/// A variable's wrap in its own unit, and who says so.
struct WrapClaim {
  Wrap wrap;
  std::string by;
  bool places_turn = false;  ///< A sensor gave both ends, where it could have given the period.
};

void require_same_period(const TomlValue& key, const Wrap& own, const WrapClaim& claim,
                         const Variable& variable) {
  if (is_same_period(claim.wrap.period, own.period)) return;
  key.refuse(fmt::format(
      "gives {0} a period of {1:g}{2}{3}, but {4} gives it {5:g}; make them agree, check the "
      "sensor's `unit`, or let the sensor measure an output of its own",
      in_quotes(variable.name), own.period, variable.unit.empty() ? "" : " ", variable.unit,
      claim.by, claim.wrap.period));
}

/// Where the model is silent, the sensors also say which turn is shown.
void add_claim(const TomlValue& key, const WrapClaim& own, const Variable& variable,
               WrapClaim& claim) {
  require_same_period(key, own.wrap, claim, variable);
  if (variable.wrap || !own.places_turn) return;
  if (!claim.places_turn) claim = own;
  if (is_same_period(claim.wrap.period, own.wrap.high() - claim.wrap.low)) return;
  key.refuse(
      fmt::format("shows {} from {:g}, but {} shows it from {:g}; choose one with `wrap` in the "
                  "model, or give one of the sensors only the period",
                  in_quotes(variable.name), own.wrap.low, claim.by, claim.wrap.low));
}

}  // namespace

void read_wraps(const TomlValue& file, estimation::FilterSettings& settings) {
  const std::span<const TomlValue> entries = entries_of(file, "sensors");
  const std::span<estimation::SignalSettings> sensors =
      std::span(settings.signals).last(entries.size());
  std::map<std::size_t, WrapClaim> claims;
  for (std::size_t i = 0; i < sensors.size(); ++i) {
    const estimation::SignalSettings& sensor = sensors[i];
    const Variable& variable = settings.model->variable(sensor.variable);
    if (variable.wrap) claims.try_emplace(sensor.variable, WrapClaim{*variable.wrap, "the model"});
    const TomlValue* key = entries[i].find("wrap");
    if (key == nullptr) continue;
    const Wrap written = read_wrap(*key);
    const WrapClaim own{{written.period * sensor.unit, written.low * sensor.unit},
                        "the sensor " + in_quotes(sensor.name),
                        key->is_array()};
    require_free_turning(variable, own.wrap.period, *key);
    add_claim(*key, own, variable, claims.try_emplace(sensor.variable, own).first->second);
  }
  for (estimation::SignalSettings& sensor : sensors) {
    const auto claim = claims.find(sensor.variable);
    if (claim == claims.end()) continue;
    sensor.wrap = claim->second.wrap.period;
    settings.wraps[sensor.variable] = claim->second.wrap;
  }
}

}  // namespace twind::service
