#include "service/wire/alarm_payload.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

#include "service/alarms/alarmed_state.hpp"

namespace twind::service {

Json alarms_payload(const TwinSpec& spec, const Report& report) {
  const std::size_t on_the_present = spec.present_alarms ? spec.present_alarms->list.size() : 0;
  Json alarms = Json::object();
  for (std::size_t i = 0; i < report.alarms.size(); ++i) {
    const AlarmReport& alarm = report.alarms[i];
    Json& shown = alarms[spec.alarm_names[i]];
    shown["active"] = alarm.active || alarm.judged ? Json(alarm.active) : Json();
    if (alarm.active && !alarm.judged) shown["judged"] = false;
    if (i >= on_the_present) shown["age"] = alarm.age;
    if (std::isnan(alarm.probability)) continue;
    shown["probability"] = alarm.probability;
    shown["in"] = alarm.in;
  }
  return alarms;
}

}  // namespace twind::service
