#include "ingest/mqtt/subscriptions.hpp"

#include <algorithm>
#include <utility>

#include <spdlog/spdlog.h>

#include "sim_core/text.hpp"

namespace twind {
namespace {

constexpr std::chrono::seconds kSubscribeAgainAfter{5};
constexpr std::size_t kMostSubscriptionsInFlight = 16;
// Some brokers take only a few filters in a packet, so up to this many go one by one.
constexpr std::size_t kFewFilters = 64;
constexpr std::size_t kMostBatchBytes = 8192;
constexpr std::size_t kFilterOverhead = 3;  // Its length and its options.

}  // namespace

MqttSubscriptions::MqttSubscriptions(PahoClient& client, std::string heartbeat,
                                     std::vector<std::string> stale)
    : client_(client), heartbeat_(std::move(heartbeat)), to_drop_(std::move(stale)) {}

void MqttSubscriptions::want(std::vector<std::string> filters) {
  std::ranges::set_difference(filters, wanted_, std::back_inserter(to_ask_));
  std::ranges::set_difference(wanted_, filters, std::back_inserter(to_drop_));
  wanted_ = std::move(filters);
  const auto wanted = [this](const std::string& filter) { return is_wanted(filter); };
  std::erase_if(to_ask_, std::not_fn(wanted));
  std::erase_if(refused_, std::not_fn(wanted));
  std::erase_if(to_drop_, wanted);
}

bool MqttSubscriptions::advance() {
  while (const auto answer = client_.take_answer(PahoClient::Call::subscribe)) {
    if (answer->code < 0) return false;
    if (answer->code > 0) note_refusal(asked_.front(), *answer);
    asked_.pop_front();
  }
  if (const auto answer = client_.take_answer(PahoClient::Call::unsubscribe)) {
    if (answer->code < 0) return false;
    dropping_ = false;
  }
  // The old go after the new have come, so that a topic under both is never missed.
  if (answered() && !dropping_ && !to_drop_.empty()) {
    client_.unsubscribe(take_batch(to_drop_));
    dropping_ = true;
  }
  if (answered() && Clock::now() >= next_asking_) to_ask_.swap(refused_);
  while (!to_ask_.empty() && asked_.size() < kMostSubscriptionsInFlight) {
    client_.subscribe(asked_.emplace_back(take_batch(to_ask_)));
  }
  return true;
}

bool MqttSubscriptions::is_wanted(const std::string& filter) const {
  return std::ranges::binary_search(wanted_, filter);
}

void MqttSubscriptions::note_refusal(const Filters& filters, const BrokerAnswer& answer) {
  if (filters.size() > 1) {
    singly_ = true;
    std::ranges::copy_if(filters, std::back_inserter(to_ask_),
                         [this](const std::string& filter) { return is_wanted(filter); });
  } else if (filters[0] == heartbeat_) {
    spdlog::warn(
        "the broker refused the heartbeat on {} ({}); allow it, or sparse messages may be "
        "up to 100 ms late",
        in_quotes(heartbeat_), answer.text);
  } else if (is_wanted(filters[0])) {
    refused_.push_back(filters[0]);
    next_asking_ = Clock::now() + kSubscribeAgainAfter;
    if (!complaint_.is_due()) return;
    spdlog::error(
        "the broker refused the subscription to {} ({}); let this client read it in the "
        "broker's access rules, or raise its limit on subscriptions. Still asking",
        in_quotes(filters[0]), answer.text);
  }
}

MqttSubscriptions::Filters MqttSubscriptions::take_batch(Filters& from) const {
  const bool alone = singly_ || from.size() <= kFewFilters;
  std::size_t bytes = 0;
  const std::size_t room = alone ? 0 : std::min(kMostBatchBytes, client_.largest_packet() / 2);
  Filters batch;
  do {
    bytes += from.back().size() + kFilterOverhead;
    batch.push_back(std::move(from.back()));
    from.pop_back();
  } while (!from.empty() && bytes + from.back().size() < room);
  return batch;
}

}  // namespace twind
