#pragma once

#include <functional>

#include <gmock/gmock.h>

#include "sim_core/base/random.hpp"
#include "tests/estimation/exact_motor.hpp"
#include "tests/service/fake_host.hpp"

namespace twind::service {

inline const std::string kSpeedOnly =
    "model = 'dc_motor'\nid = 'm'\ntopic = 'plant/m'\ninputs.voltage = {}\nsensors.speed.noise = "
    "2\n";
inline const std::string kBothSensors = kSpeedOnly + "sensors.current.noise = 0.05\n";

/// A motor that is read ten times a second, and gets another voltage every five seconds.
struct FaultyMotor : estimation::ExactMotor {
  using Trouble = std::function<void(FaultyMotor& motor, double since)>;
  struct Message {
    double time;
    Json fields;
  };

  /// `trouble` is called before each step from `onset` on.
  std::vector<Message> messages(double length, double onset, const Trouble& trouble,
                                std::uint64_t seed = 1) {
    Random random(seed);
    std::vector<Message> all;
    for (int i = 0; i <= length * 10; ++i) {
      const double time = i * 0.1,
                   volts = voltages[static_cast<std::size_t>(i / 50) % voltages.size()];
      all.push_back({time,
                     {{"voltage", volts},
                      {"speed", speed_gain * speed + speed_offset + 2 * random.normal()},
                      {"current", current + current_offset + 0.05 * random.normal()}}});
      for (int part = 0; part < 4; ++part) {
        if (const double since = time + part * 0.025 - onset; since >= 0) trouble(*this, since);
        run(volts, 0.025);
      }
    }
    return all;
  }

  std::vector<double> voltages{12, 6, 18, 9, 15, 10};
  double speed_gain = 1, speed_offset = 0, current_offset = 0;
};

inline void wear_bearing(FaultyMotor& motor, double /*since*/) { motor.friction = 7e-4; }

inline void play(FakeHost& host, const std::vector<FaultyMotor::Message>& messages) {
  for (const auto& [time, fields] : messages) host.send(time, time, fields);
  host.run_until(messages.back().time + 0.25);
}

inline std::vector<Json> diagnosis_events(const FakeHost& host) {
  std::vector<Json> events = host.on("twind/m/events");
  std::erase_if(events, [](const Json& event) { return event["event"] != "diagnosis"; });
  return events;
}

inline Json latest_diagnosis(const FakeHost& host) {
  const std::vector<Json> all = host.on("twind/m/diagnosis");
  return all.empty() ? Json::object() : all.back();
}

inline double probability_of(const Json& diagnosis, std::string_view name) {
  for (const Json& cause : diagnosis.at("causes")) {
    if (cause["name"] == name) return cause["probability"];
  }
  return 0;
}

inline double seconds_of(const Json& time) {
  return to_seconds(
      ingest::parse_stamp(time.get<std::string>(), {}).value_or(ingest::Stamp{}).time -
      FakeHost::kStart);
}

}  // namespace twind::service
