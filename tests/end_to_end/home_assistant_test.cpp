// Discovery messages, against the rules of Home Assistant's documentation.

#include <set>

#include "tests/end_to_end/live.hpp"

namespace twind {
namespace {

class HomeAssistant : public Live {
 protected:
  static constexpr const char* kConfig = "homeassistant/device/twind--tank-201-2e-c3-a4/config";

  void write_twin(const std::string& alarms, const std::string& id = "tank 1.ä") {
    folder_.write("model.toml", R"(
inputs.flow = { unit = "l/min" }
states.T = { value = 20, unit = "degC" }
states.rise = { unit = "K" })");
    folder_.write("twin.toml", "model = 'model.toml'\nid = '" + id + "'\ntopic = 'tank'\n" +
                                   "inputs.flow = {}\nsensors.T = {}\nsensors.rise = {}\n" +
                                   alarms);
  }

  void SetUp() override {
    client_.emplace(broker_.url(), Words{"twind/#", "homeassistant/#"});
    write_twin("alarms.\"too \\\"hot\\\"\" = { when = 'T > 80' }");
    start({folder_.file("twin.toml"), "--home-assistant"});
  }
};

TEST_F(HomeAssistant, ATwinIsADeviceWithSensorsAlarmsAndAvailability) {
  const Json config = next(kConfig);
  EXPECT_EQ(config["device"]["name"], "tank 1.ä");
  EXPECT_EQ(config["device"]["identifiers"].size(), 1);
  EXPECT_EQ(config["origin"]["name"], "twind");
  EXPECT_EQ(config["state_topic"], "twind/tank 1.ä/state");
  EXPECT_EQ(config["availability_topic"], kStatus);
  const Json& components = config["components"];
  std::set<std::string> ids;
  for (const auto& [key, entity] : components.items()) {
    EXPECT_THAT(key, testing::MatchesRegex("[A-Za-z0-9_-]+"));
    EXPECT_THAT(entity["platform"].get<std::string>(), testing::AnyOf("sensor", "binary_sensor"));
    EXPECT_TRUE(ids.insert(entity["unique_id"]).second);
  }
  EXPECT_EQ(components["value_T"]["unit_of_measurement"], "°C");
  EXPECT_EQ(components["value_T"]["device_class"], "temperature");
  EXPECT_EQ(components["value_flow"]["unit_of_measurement"], "L/min");
  EXPECT_FALSE(components["sd_T"].contains("device_class"));
  EXPECT_FALSE(components["value_rise"].contains("device_class"));
  EXPECT_THAT(components["alarm_too-20-22hot-22"]["value_template"].get<std::string>(),
              testing::HasSubstr(R"(get("too \"hot\""))"));
  client().publish("homeassistant/status", "online");
  EXPECT_EQ(next(kConfig), config);
}

TEST_F(HomeAssistant, WhatAReloadRemovesGoes) {
  next(kConfig);
  write_twin("");
  daemon_->signal(SIGHUP);
  EXPECT_EQ(next(kConfig)["components"]["alarm_too-20-22hot-22"],
            Json({{"platform", "binary_sensor"}}));
  EXPECT_FALSE(next(kConfig)["components"].contains("alarm_too-20-22hot-22"));
  write_twin("", "other");
  daemon_->signal(SIGHUP);
  EXPECT_TRUE(
      client().wait_for(kConfig, [](const auto& message) { return message.payload.empty(); }));
}

}  // namespace
}  // namespace twind
