#include "tools/cli/commands/broker_limits.hpp"

#include <fmt/core.h>

#include "sim_core/base/input_error.hpp"

namespace twind::tools {
namespace {

constexpr double kLeastPacketRate = 0.1;
constexpr double kMostPacketRate = 1e6;
constexpr double kSmallestPacketLimit = 256;
constexpr double kLongestKeepAlive = 65'535;

void check_limit(const char* flag, double value, double least, double most, const char* what) {
  if (value >= least && value <= most) return;
  throw InputError(
      {flag}, fmt::format("{} cannot be used; give {} from {} to {}", value, what, least, most));
}

void check_packet_rate(const char* flag, double rate) {
  if (rate == 0) return;
  check_limit(flag, rate, kLeastPacketRate, kMostPacketRate, "0 for no limit, or a rate");
}

}  // namespace

std::vector<Flag> BrokerLimitFlags::flags() {
  return {
      {"--max-publish-rate N", &rates_.publish,
       "The most messages to publish in a second; 0 is no limit", false, "TWIND_MAX_PUBLISH_RATE"},
      {"--max-subscribe-rate N", &rates_.subscribe,
       "The most SUBSCRIBE packets to send in a second; 0 is no limit", false,
       "TWIND_MAX_SUBSCRIBE_RATE"},
      {"--max-packet BYTES", &max_packet_, "The largest packet that the broker takes", false,
       "TWIND_MAX_PACKET"},
      {"--max-qos QOS", &max_qos_, "The highest QoS to publish at, 0 or 1", false, "TWIND_MAX_QOS"},
      {"--no-retain", &no_retain_, "Publish nothing as retained", false, "TWIND_NO_RETAIN"},
      {"--keep-alive D", &keep_alive_, "Ping the broker after this much silence", false,
       "TWIND_KEEP_ALIVE"},
  };
}

void BrokerLimitFlags::apply_to(ingest::LinkOptions& link) const {
  check_packet_rate("--max-publish-rate", rates_.publish);
  check_packet_rate("--max-subscribe-rate", rates_.subscribe);
  check_limit("--max-packet", static_cast<double>(max_packet_), kSmallestPacketLimit,
              ingest::kLargestMqttPacket, "bytes");
  check_limit("--max-qos", max_qos_, 0, 1, "a QoS");
  check_limit("--keep-alive", to_seconds(keep_alive_), 1, kLongestKeepAlive, "seconds");
  link.rates = rates_;
  link.terms.largest_packet = max_packet_;
  link.terms.max_qos = max_qos_;
  link.terms.retain = !no_retain_;
  link.terms.keep_alive = std::chrono::floor<std::chrono::seconds>(keep_alive_);
}

}  // namespace twind::tools
