#include "ingest/mqtt/subscriptions.hpp"

#include <algorithm>
#include <utility>

#include <spdlog/spdlog.h>

#include "ingest/mqtt/copy_detector.hpp"
#include "ingest/mqtt/reasons.hpp"
#include "ingest/topics/topic_pattern.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

constexpr std::chrono::seconds kSubscribeAgainAfter{5};
constexpr std::chrono::seconds kSubscribeAgainAtLatest{60};
// Long, since an answer may stand behind a great many retained messages.
constexpr std::chrono::seconds kSubscribeTimeout{60};
// Some brokers take only a few filters in a packet, so up to this many go one by one.
constexpr std::size_t kFewFilters = 64;
constexpr std::size_t kMostBatchBytes = 8192;
constexpr std::size_t kFilterOverhead = 3;  // Its length and its options.

}  // namespace

MqttSubscriptions::MqttSubscriptions(PahoClient& client, BrokerPolicy& policy,
                                     std::vector<std::string> stale)
    : client_(client),
      policy_(policy),
      to_drop_(std::move(stale)),
      patience_(kSubscribeAgainAfter) {}

void MqttSubscriptions::want(std::vector<std::string> filters) {
  if (!client_.terms().wildcards) {
    std::erase_if(filters, has_wildcard);
    std::erase_if(to_drop_, has_wildcard);
  }
  std::ranges::set_difference(filters, wanted_, std::back_inserter(to_ask_));
  std::ranges::set_difference(wanted_, filters, std::back_inserter(to_drop_));
  wanted_ = std::move(filters);
  const auto wanted = [this](const std::string& filter) { return is_wanted(filter); };
  std::erase_if(to_ask_, std::not_fn(wanted));
  std::erase_if(to_ask_singly_, std::not_fn(wanted));
  std::erase_if(refused_, std::not_fn(wanted));
  std::erase_if(to_drop_, wanted);
  // Those that may share a packet come together.
  std::ranges::stable_sort(to_ask_, {}, subscription_id_of);
  std::ranges::stable_sort(to_drop_, {}, subscription_id_of);
}

bool MqttSubscriptions::advance(Clock::time_point now) {
  if (asked_.empty() && dropping_ == 0) last_progress_ = now;
  if (const auto answer = client_.take_answer(PahoClient::Call::subscribe)) {
    if (answer->code < 0) return false;
    if (answer->code > 0) note_refusal(asked_, *answer, now);
    asked_.clear();
    last_progress_ = now;
  }
  if (const auto answer = client_.take_answer(PahoClient::Call::unsubscribe)) {
    if (answer->code < 0) return false;
    dropping_ = 0;
    last_progress_ = now;
  }
  ask(now);
  if (complete()) policy_.hang_ups = 0;
  return now - last_progress_ < kSubscribeTimeout;
}

void MqttSubscriptions::ask(Clock::time_point now) {
  RateLimiter& pace = policy_.subscribes;
  if (!asked_.empty() || dropping_ > 0 || !pace.allows(now)) return;
  // The old go after the new have come, so that a topic under both is never missed.
  if (answered() && !to_drop_.empty()) {
    const Filters batch = take_batch(to_drop_);
    client_.unsubscribe(batch);
    dropping_ = batch.size();
    pace.spend(now);
    return;
  }
  if (answered() && !refused_.empty() && now >= next_asking_) {
    to_ask_singly_.swap(refused_);
    patience_ = std::min<Clock::duration>(2 * patience_, kSubscribeAgainAtLatest);
  }
  if (answered()) return;
  if (to_ask_.empty()) {
    asked_ = {std::move(to_ask_singly_.back())};
    to_ask_singly_.pop_back();
  } else {
    asked_ = take_batch(to_ask_);
  }
  client_.subscribe(asked_);
  pace.spend(now);
}

bool MqttSubscriptions::note_break() {
  const std::size_t largest = std::max(dropping_, asked_.size());
  if (largest == 0) return false;
  // One break may be chance, and a large fleet would pay dearly for a slow pace.
  ++policy_.hang_ups;
  if (largest > BrokerPolicy::kCautiousBatch) {
    policy_.most_filters = BrokerPolicy::kCautiousBatch;
  } else if (largest > 1 && policy_.subscribes.rate() > 0) {
    policy_.most_filters = largest / 2;
  } else if (policy_.hang_ups > 1) {
    policy_.subscribes.slow_down(Clock::now());
  }
  return true;
}

bool MqttSubscriptions::is_wanted(const std::string& filter) const {
  return std::ranges::binary_search(wanted_, filter);
}

void MqttSubscriptions::note_refusal(const Filters& filters, const BrokerAnswer& answer,
                                     Clock::time_point now) {
  if (filters.size() == 1 && mqtt_reason::is_throttling(answer.code) &&
      policy_.subscribes.rate() == 0) {
    policy_.subscribes.slow_down(now);
  }
  if (filters.size() > 1) {
    std::ranges::copy_if(filters, std::back_inserter(to_ask_singly_),
                         [this](const std::string& filter) { return is_wanted(filter); });
  } else if (is_wanted(filters[0])) {
    refused_.push_back(filters[0]);
    next_asking_ = now + patience_;
    if (!complaint_.is_due()) return;
    spdlog::error(
        "the broker refused the subscription to {} ({}); let this client read it in the "
        "broker's access rules, or raise its limit on subscriptions. Still asking",
        in_quotes(filters[0]), answer.text);
  }
}

MqttSubscriptions::Filters MqttSubscriptions::take_batch(Filters& from) const {
  const bool alone = from.size() <= kFewFilters;
  std::size_t bytes = 0;
  const std::size_t room =
      alone ? 0 : std::min(kMostBatchBytes, client_.terms().largest_packet / 2);
  const int id = subscription_id_of(from.back());
  Filters batch;
  do {
    bytes += from.back().size() + kFilterOverhead;
    batch.push_back(std::move(from.back()));
    from.pop_back();
  } while (!from.empty() && bytes + from.back().size() < room &&
           batch.size() < policy_.most_filters && subscription_id_of(from.back()) == id);
  return batch;
}

}  // namespace twind::ingest
