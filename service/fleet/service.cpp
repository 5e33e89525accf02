#include "service/fleet/service.hpp"

#include <tuple>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "ingest/topics/topic_pattern.hpp"
#include "service/wire/home_assistant.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

constexpr std::size_t kMostPeers = 1000;

// The slack is a twentieth of the shortest wait that any twin file sets, and at most this.
constexpr Duration kMostSlack = std::chrono::milliseconds(10);
constexpr int kSlacksInAWait = 20;

// A stay at the broker that is no longer than this is just the link's delay.
constexpr Duration kLongestUnnoticed = std::chrono::seconds(2);

// More readings than this are first put in the journal's order, so that each joins it at the end.
constexpr std::size_t kFewReadings = 256;

}  // namespace

std::vector<std::string> Service::subscriptions(bool wildcards) const {
  std::vector<std::string> filters;
  if (wildcards) {
    filters = topics().filters();
  } else {
    for (const auto& [id, member] : fleet_.members()) {
      std::ranges::move(topics().requests_of(id), std::back_inserter(filters));
    }
  }
  if (topics().home_assistant) filters.emplace_back(home_assistant::kStatusTopic);
  for (const Subscription& subscription : subscriptions_) {
    std::ranges::move(subscription.filters(shard_, wildcards), std::back_inserter(filters));
  }
  return ingest::without_covered(std::move(filters));
}

void Service::measure_lag() {
  const Time oldest_due = std::min(next_deadline(), host_.now());
  lag_ = std::max(fleet_.take_lag(), host_.now() - oldest_due);
}

Json Service::status() const {
  std::int64_t unjudged = 0, behind = 0;
  for (const auto& [id, member] : fleet_.members()) {
    behind += member.behind ? 1 : 0;
    unjudged +=
        std::ssize(member.twin->spec().alarm_names) - std::ranges::count(member.unjudged, false);
  }
  Json status{{"status", "online"},      {"twins", size()},
              {"twins_behind", behind},  {"unjudged_alarms", unjudged},
              {"lag", to_seconds(lag_)}, {"counts", counts_payload(counts_)}};
  if (!shard_.is_whole()) status["shard"] = shard_.text();
  if (const std::string_view store = host_.store_status(); !store.empty()) status["store"] = store;
  return status;
}

void Service::publish_status() {
  measure_lag();
  publisher_.publish_status(status());
}

void Service::refresh_status() {
  measure_lag();
  publisher_.refresh_status(status());
}

void Service::receive(const ingest::Message& message) {
  if (const auto asked = publisher_.topics().request(message.topic)) {
    return answer(*asked, message);
  }
  if (const auto peer = publisher_.topics().peer(message.topic)) {
    return note_peer(*peer, message.payload);
  }
  if (topics().home_assistant && home_assistant::has_started(message)) fleet_.introduce_all();
  bool ours = false, malformed = false;
  const bool output = topics().is_published(message.topic);
  if (output) publisher_.note_echo(message);
  subscriptions_.for_topic(message.topic, [&](Subscription& subscription) {
    if (output && !subscription.asks_for(message.topic, topics())) return;
    ours = take_bulletins(subscription, message) || ours;
    const ingest::Decoded& decoded = subscription.decode(message);
    if (decoded.outcome == ingest::Outcome::not_ours) return;
    ours = true;
    if (decoded.outcome == ingest::Outcome::fine) {
      subscription.hint(decoded, message, publisher_);
    } else if (!std::exchange(malformed, true)) {
      publisher_.warn("malformed", fmt::format("malformed message on {}: {}",
                                               in_quotes(message.topic), decoded.reason));
    }
    deliver(subscription.spec(), decoded.readings, message);
    end_signals(subscription.spec(), decoded.ended);
  });
  counts_.messages += ours ? 1 : 0;
  counts_.malformed += malformed ? 1 : 0;
}

void Service::deliver(const TwinSpec& spec, std::span<const ingest::Reading> readings,
                      const ingest::Message& message) {
  std::vector<ingest::Reading> sorted;
  const auto sort_by = [&](const auto& key) {
    if (std::ranges::is_sorted(readings, {}, key)) return;
    sorted.assign(readings.begin(), readings.end());
    std::ranges::stable_sort(sorted, {}, key);
    readings = sorted;
  };
  if (readings.size() > kFewReadings) {
    sort_by([](const ingest::Reading& r) {
      return std::tuple(r.id, r.stamp ? r.stamp->time : kNever, r.signal);
    });
  } else if (spec.fleet) {
    sort_by(&ingest::Reading::id);
  }
  const Arrival arrival{
      message.arrival,  host_.skew(),
      message.retained, from_seconds(std::max(host_.speed(), 1.0) * to_seconds(kMostAhead)),
      message.qos == 0, message.queued > kLongestUnnoticed ? message.queued : Duration()};
  while (!readings.empty()) {
    const auto end = std::ranges::upper_bound(readings, readings[0].id, {}, &ingest::Reading::id);
    const std::span<const ingest::Reading> own(readings.begin(), end);
    if (Fleet::Member* member = member_for(spec, own)) fleet_.deliver(*member, own, arrival);
    readings = readings.subspan(own.size());
  }
}

void Service::overflowed(std::int64_t messages, std::int64_t requests) {
  counts_.requests += requests;
  counts_.requests_refused += requests;
  if (messages == 0) return;
  counts_.messages += messages;
  counts_.samples += messages;
  counts_.overflow += messages;
  publisher_.warn("overflow", fmt::format("{} messages came faster than they could be taken, and "
                                          "were dropped",
                                          messages));
}

std::optional<Time> Service::first_stamp(const ingest::Message& message) {
  std::optional<Time> first;
  for (Subscription& subscription : subscriptions_) {
    for (const ingest::Reading& reading : subscription.decode(message).readings) {
      const bool dated = reading.stamp && !reading.stamp->plain &&
                         !subscription.spec().sources[reading.signal].time.device_clock;
      first = std::min(dated ? reading.stamp->time : message.arrival, first.value_or(kNever));
    }
  }
  return first;
}

Duration Service::slack() const {
  return std::min(kMostSlack, subscriptions_.shortest_wait() / kSlacksInAWait);
}

Twin* Service::find(std::string_view id) {
  const Fleet::Member* member = fleet_.find(id);
  return member == nullptr ? nullptr : member->twin.get();
}

// Among shards, an id says whose it is, so they need not defer to each other.
void Service::note_peer(std::string_view name, const std::string& status) {
  peers_.erase(std::string(name));
  const bool online = status.find(R"("online")") != std::string::npos;
  const bool sibling = !shard_.is_whole() && status.find(R"("shard")") != std::string::npos;
  if (online && !sibling && peers_.size() < kMostPeers) peers_.emplace(name);
}

void Service::answer(const Topics::Request& asked, const ingest::Message& message) {
  if (message.retained || !shard_.owns(asked.id)) return;
  // Another daemon may have the twin, and an error from us could overtake its reply.
  if (fleet_.find(asked.id) == nullptr && !peers_.empty()) return;
  const Request request{.id = asked.id,
                        .verb = asked.verb,
                        .body = message.payload,
                        .arrival = message.arrival,
                        .refusal = fault_of_reply_topic(message.response_topic),
                        .queued = message.queued};
  const bool as_asked = !message.response_topic.empty() && request.refusal.empty();
  ingest::Message envelope{
      .topic = as_asked ? message.response_topic : publisher_.topics().of(asked.id, "reply"),
      .qos = 1,
      .correlation = message.correlation};
  handler_.ask(request, [this, envelope = std::move(envelope),
                         body = message.payload](Answer answer) mutable {
    envelope.payload = std::move(answer.text);
    publisher_.publish_reply(std::move(envelope), body);
  });
}

std::string Service::fault_of_reply_topic(const std::string& topic) const {
  if (topic.empty()) return {};
  if (publisher_.topics().reserved(topic) || subscriptions_.listen(topic)) {
    return fmt::format("{} cannot take a reply; name a topic that has no other use",
                       in_quotes(topic));
  }
  if (publisher_.topics().is_for_replies(topic)) return {};
  return fmt::format("{} cannot take a reply; name a topic under {}", in_quotes(topic),
                     in_quotes(publisher_.topics().reply_prefix()));
}

}  // namespace twind::service
