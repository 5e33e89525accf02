#pragma once

#include <memory>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "ingest/clocks/stamp.hpp"
#include "service/files/twin_file.hpp"
#include "service/fleet/service.hpp"
#include "sim_core/base/temp_folder.hpp"

namespace twind::service {

/// The motor twin of the friction experiment. Further tables may be appended.
inline const std::string kMotorTwin = R"(
model = "dc_motor"
id = "m"
topic = "plant/m"
[parameters]
b = { value = 5.5e-4, sd = 1e-4, drift = 1e-7 }
[states]
current = { sd = 0.1, drift = 0 }
speed = { sd = 5, drift = 0.1 }
[inputs]
voltage = {}
[sensors]
speed = { noise = 2.0 }
)";

/// The whole service on a clock that the test moves. Times are seconds from kStart.
class FakeHost : public Host {
 public:
  static constexpr Time kStart{std::chrono::seconds(1'772'359'200)};  // 2026-03-01T10:00:00Z

  static Time at(double seconds) { return kStart + from_seconds(seconds); }

  /// `model`, if given, is saved as model.toml and model.fmu beside the twin file.
  static std::shared_ptr<const TwinSpec> load(const std::string& twin,
                                              const std::string& model = "") {
    const TempFolder folder;
    for (const char* name : {"model.toml", "model.fmu"}) folder.write(name, model);
    return load_twin(folder.write("twin.toml", twin), TwinUse::broker);
  }

  explicit FakeHost(std::vector<std::shared_ptr<const TwinSpec>> specs)
      : service(std::move(specs), Topics(), *this) {
    service.launch();
    service.introduce();
  }
  explicit FakeHost(const std::string& twin = kMotorTwin, const std::string& model = "")
      : FakeHost(std::vector{load(twin, model)}) {}

  Time now() override { return clock; }
  Duration skew() const override { return host_skew; }
  void publish(ingest::Message message) override { published.push_back(std::move(message)); }

  /// Moves the clock on, stopping at each of the service's deadlines.
  void run_until(Time time) {
    while (service.next_deadline() <= time && service.overrun().empty()) {
      clock = std::max(clock, service.next_deadline());
      service.run();
    }
    clock = std::max(clock, time);
  }
  void run_until(double seconds) { run_until(at(seconds)); }

  void receive(double arrival, ingest::Message message) {
    run_until(arrival);
    message.arrival = clock;
    service.receive(message);
  }

  /// Sends `fields` with a timestamp.
  void send(double arrival, double stamp, Json fields, const std::string& topic = "plant/m") {
    fields["timestamp"] = ingest::format_time(at(stamp));
    receive(arrival, {.topic = topic, .payload = fields.dump()});
  }

  Json ask(const std::string& verb, const std::string& body = "", const std::string& id = "m") {
    service.receive({.topic = "twind/" + id + "/" + verb, .payload = body, .arrival = clock});
    return on("twind/" + id + "/reply").back();
  }

  /// Every payload published on the topic.
  std::vector<Json> on(const std::string& topic) const {
    std::vector<Json> payloads;
    for (const ingest::Message& message : published) {
      if (message.topic == topic) payloads.push_back(Json::parse(message.payload));
    }
    return payloads;
  }

  /// Each as "dropout speed".
  std::vector<std::string> events(const std::string& id = "m") const {
    std::vector<std::string> names;
    for (const Json& event : on("twind/" + id + "/events")) {
      names.push_back(event["event"].get<std::string>() + " " +
                      event["subject"].get<std::string>());
    }
    return names;
  }

  const Counts& counts() const { return service.counts(); }

  Time clock = kStart;
  Duration host_skew{};
  std::vector<ingest::Message> published;
  Service service;
};

}  // namespace twind::service
