#include "ingest/mqtt/remedies.hpp"

#include <spdlog/spdlog.h>

#include "ingest/mqtt/reasons.hpp"
#include "sim_core/base/text.hpp"
#include "sim_core/base/time.hpp"

namespace twind::ingest {

std::string remedy_for_loss(int code, std::string_view client_id) {
  std::string namesake =
      fmt::format("check that no other client is named {}", in_quotes(client_id));
  switch (code) {
    case 0:
      return fmt::format(
          "see its log, {}, and that its access rules and limits allow what this one sends",
          namesake);
    case mqtt_reason::kSessionTakenOver:
      return namesake;
    case mqtt_reason::kNotAuthorized:
      return "let this client publish under --prefix and on response topics, in its access rules";
    case mqtt_reason::kKeepAliveTimeout:
      return "raise --keep-alive";
    case mqtt_reason::kPacketTooLarge:
      return "give its size limit in --max-packet";
    case mqtt_reason::kMessageRateTooHigh:
    case mqtt_reason::kQuotaExceeded:
      return "give its limits in --max-publish-rate and --max-subscribe-rate";
    default:
      return "see its log";
  }
}

void report_terms(const BrokerTerms& before, const BrokerTerms& granted, bool persistent) {
  if (before.retain && !granted.retain) {
    spdlog::warn(
        "the broker retains no messages, so a new subscriber must wait for a state, or "
        "send a get request");
  }
  if (before.max_qos > granted.max_qos) {
    spdlog::warn("the broker allows only QoS 0, so messages can be lost when the link breaks");
  }
  if (before.wildcards && !granted.wildcards) {
    spdlog::warn(
        "the broker takes no wildcards, so only topics that can be spelled out are "
        "heard; list a fleet's `assets`, and write each `topic` without + or #");
  }
  if (persistent && granted.session_expiry < before.session_expiry) {
    spdlog::warn(
        "the broker keeps a session for only {}, so a longer stop misses readings; "
        "raise its session expiry if you can",
        describe(Duration(granted.session_expiry)));
  }
}

}  // namespace twind::ingest
