#include "service/wire/publisher.hpp"

#include <cmath>
#include <set>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "service/twin/twin.hpp"
#include "service/wire/home_assistant.hpp"

namespace twind::service {
namespace {

// Some brokers charge by the message, so a status with no news goes out only this often, in real
// seconds. A lag is news if it has moved by this many.
constexpr double kIdleStatusPeriod = 60;
constexpr double kLagWorthTelling = 0.1;

bool says_the_same(Json status, const Json& last) {
  const double lag = last.at("lag");
  if (std::abs(status.at("lag").get<double>() - lag) >= kLagWorthTelling) return false;
  status["lag"] = lag;
  return status == last;
}

bool is_routine(NoticeKind kind, const TwinSpec& spec) {
  if (kind == NoticeKind::model) return spec.blueprint->routine_events;
  return kind == NoticeKind::recovered || kind == NoticeKind::cleared ||
         kind == NoticeKind::retracted || kind == NoticeKind::caught_up ||
         kind == NoticeKind::repaired;
}

Notice skewed(Notice notice, Duration skew) {
  notice.time += skew;
  for (Cause& cause : notice.causes) {
    if (cause.change) cause.change->since += skew;
  }
  return notice;
}

/// The last levels of the topics on which the twin's messages are retained.
std::set<std::string> retained_leaves(const Twin& twin) {
  std::set<std::string> leaves{"state", "info"};
  if (twin.diagnoser().latest() != nullptr) leaves.insert("diagnosis");
  if (!twin.spec().recurring_forecasts) return leaves;
  for (const RecurringForecast& routine : twin.spec().recurring_forecasts->list) {
    if (!routine.alarm) leaves.insert(routine.leaf());
  }
  return leaves;
}

}  // namespace

Publisher::Publisher(Topics topics, Host& host)
    : topics_(std::move(topics)), host_(host), state_(std::make_unique<Json>()) {}

Publisher::~Publisher() = default;

void Publisher::retain(std::string topic, std::string payload) {
  host_.publish(
      {.topic = std::move(topic), .payload = std::move(payload), .retained = true, .qos = 1});
}

void Publisher::publish_info(const Twin& twin) {
  retain(topics_.of(twin.id(), "info"), to_text(info_payload(twin.spec(), twin.id())));
  if (topics_.home_assistant) {
    retain(home_assistant::config_topic(topics_, twin.id()),
           home_assistant::config_payload(topics_, twin.spec(), twin.id()));
  }
  if (twin.diagnoser().latest() != nullptr) publish_diagnosis(twin);
}

// At QoS 0, since the next state replaces a lost one.
void Publisher::publish_state(const Twin& twin, Time now, const Report& report) {
  host_.reported(twin, now, report);
  if (written_ != twin.spec().blueprint) *state_ = nullptr;
  written_ = twin.spec().blueprint;
  rewrite_state(*state_, twin.spec(), twin.id(), now, report, host_.skew());
  host_.publish(
      {.topic = topics_.of(twin.id(), "state"), .payload = to_text(*state_), .retained = true});
}

void Publisher::publish_forecast(const Twin& twin, std::string_view leaf, std::string reply) {
  retain(topics_.of(twin.id(), leaf), std::move(reply));
}

void Publisher::publish_diagnosis(const Twin& twin) {
  const Notice* latest = twin.diagnoser().latest();
  retain(topics_.of(twin.id(), "diagnosis"),
         latest == nullptr ? "" : to_text(event_payload(twin.id(), skewed(*latest, host_.skew()))));
}

void Publisher::publish_reply(ingest::Message reply, std::string_view request) {
  const std::size_t most = host_.largest_message();
  if (ingest::bytes_of(reply) > most) {
    Json error{
        {"error",
         fmt::format("the reply has {} bytes, and the broker takes {}; ask for less, or over HTTP",
                     ingest::bytes_of(reply), most)}};
    const Json asked = Json::parse(request, nullptr, false);
    if (asked.contains("token")) error["token"] = asked["token"];
    reply.payload = to_text(error);
  }
  host_.publish(std::move(reply));
}

void Publisher::note_echo(const ingest::Message& message) {
  if (message.payload == kOfflinePayload && message.topic == topics_.status()) status_.reset();
}

void Publisher::refresh_status(const Json& status) {
  const bool recent = to_seconds(host_.now() - status_time_) < kIdleStatusPeriod * host_.speed();
  if (!status_ || !recent || !says_the_same(status, *status_)) publish_status(status);
}

void Publisher::publish_status(const Json& status) {
  status_ = std::make_unique<Json>(status);
  status_time_ = host_.now();
  retain(topics_.status(), to_text(status));
}

void Publisher::clear_retained(const Twin& twin, const Twin* heir) {
  if (topics_.home_assistant)
    withdraw_device(twin, heir);  // Before its state, which entities read.
  const std::set<std::string> kept = heir ? retained_leaves(*heir) : std::set<std::string>();
  for (const std::string& leaf : retained_leaves(twin)) {
    if (!kept.contains(leaf)) retain(topics_.of(twin.id(), leaf), "");
  }
}

void Publisher::withdraw_device(const Twin& twin, const Twin* heir) {
  std::string topic = home_assistant::config_topic(topics_, twin.id());
  if (heir == nullptr) return retain(std::move(topic), "");
  // Not retained, or the heir's own would take its place in the outbox.
  host_.publish(
      {.topic = std::move(topic),
       .payload = home_assistant::config_payload(topics_, heir->spec(), twin.id(), &twin.spec()),
       .qos = 1});
}

void Publisher::publish_events(Twin& twin) {
  for (Notice& notice : twin.news()) {
    notice = skewed(std::move(notice), host_.skew());
    host_.announced(twin.id(), notice);
    host_.publish({.topic = topics_.of(twin.id(), "events"),
                   .payload = to_text(event_payload(twin.id(), notice)),
                   .qos = 1});
    const std::string_view kind = name_of(notice.kind);
    const std::string line = fmt::format("{}: {}: {}", twin.id(), kind, notice.message);
    if (is_routine(notice.kind, twin.spec())) {
      inform(kind, line);
    } else {
      warn(kind, line);
    }
  }
  twin.news().clear();
  if (twin.diagnoser().take_change()) publish_diagnosis(twin);
}

}  // namespace twind::service
