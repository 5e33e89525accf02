#include "service/alarms/alarm_payload.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

namespace twind {

Json alarms_payload(const TwinSpec& spec, const Report& report) {
  Json alarms = Json::object();
  for (std::size_t i = 0; i < report.alarms.size(); ++i) {
    const AlarmReport& alarm = report.alarms[i];
    Json& shown = alarms[spec.alarm_names[i]];
    shown["active"] = alarm.active;
    if (std::isnan(alarm.probability)) continue;
    shown["probability"] = alarm.probability;
    shown["in"] = alarm.in;
  }
  return alarms;
}

}  // namespace twind
