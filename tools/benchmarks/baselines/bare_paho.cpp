// The least that a Paho client can do with twind's traffic: it reads nothing in a message, and
// answers every Nth with a retained one as long as a motor's state.
// Usage: bare_paho URL N SESSION [CAFILE], where SESSION is "clean" or "persistent".

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>
#include <thread>

#include <fmt/core.h>
#include <mqtt/async_client.h>

namespace {

constexpr std::size_t kStateBytes = 500;
constexpr int kMostBuffered = 100'000;
constexpr int kSessionSeconds = 3600;
constexpr std::string_view kPlant = "plant/", kLeaf = "/telemetry";

mqtt::message_ptr answer_to(const mqtt::message& reading) {
  const std::string& topic = reading.get_topic();
  const std::string id = topic.substr(kPlant.size(), topic.size() - kPlant.size() - kLeaf.size());
  std::string payload = reading.get_payload_str();
  payload.resize(kStateBytes, ' ');
  return mqtt::make_message(fmt::format("twind/{}/state", id), std::move(payload), 0, true);
}

mqtt::connect_options options_for(bool persistent, const std::string& cafile) {
  mqtt::connect_options options;
  options.set_mqtt_version(MQTTVERSION_5);
  if (persistent) {
    options.set_clean_start(false);
    options.set_properties({{mqtt::property::SESSION_EXPIRY_INTERVAL, kSessionSeconds}});
  }
  if (!cafile.empty()) {
    mqtt::ssl_options tls;
    tls.set_trust_store(cafile);
    tls.set_verify(true);
    options.set_ssl(tls);
  }
  return options;
}

[[noreturn]] void serve(const std::string& url, std::int64_t every,
                        const mqtt::connect_options& options) {
  mqtt::async_client client(url, "bare", mqtt::create_options(MQTTVERSION_5, kMostBuffered));
  std::atomic<std::int64_t> messages = 0;
  client.set_message_callback([&](const mqtt::const_message_ptr& message) {
    if (message->get_topic().starts_with(kPlant) && ++messages % every == 0) {
      client.publish(answer_to(*message));
    }
  });
  client.connect(options)->wait();
  client.subscribe("plant/+/telemetry", 1)->wait();
  client.subscribe("heartbeat", 0)->wait();
  for (bool whole_second = true;; whole_second = !whole_second) {
    // A heartbeat keeps Paho from dozing, which would cost it up to 100 ms.
    client.publish("heartbeat", "");
    if (whole_second) {
      client.publish(
          "twind/_service/twind",
          fmt::format(R"({{"status":"online","counts":{{"messages":{}}}}})", messages.load()));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4 && count != 5) return 2;
  serve(
      arguments[1], std::stoll(arguments[2]),
      options_for(std::string_view(arguments[3]) == "persistent", count == 5 ? arguments[4] : ""));
}
