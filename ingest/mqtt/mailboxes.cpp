#include "ingest/mqtt/mailboxes.hpp"

#include <algorithm>
#include <utility>

#include "ingest/mqtt/address.hpp"
#include "ingest/sparkplug/topic.hpp"

namespace twind::ingest {
namespace {

constexpr std::size_t kLongestCorrelation = 65535;
// Enough to keep the connection busy, while a paced publisher stays close to the wire.
constexpr std::size_t kComfortableBacklog = 1024;

bool is_sendable(const Message& message) {
  return can_publish_to(message.topic) && message.correlation.size() <= kLongestCorrelation &&
         (message.response_topic.empty() || can_publish_to(message.response_topic));
}

}  // namespace

bool MqttInbox::is_too_full_for(const Message& message) const {
  const std::size_t bytes = bytes_of(message);
  const auto exceeds = [&](std::size_t times) {
    return messages_.size() >= times * limit_.count || bytes_ + bytes > times * limit_.bytes;
  };
  return bytes <= limit_.bytes && exceeds(1) &&
         (exceeds(2) || !sparkplug::is_birth_or_death(message.topic));
}

void MqttInbox::push(Message message) {
  if (bytes_of(message) > limit_.bytes || is_too_full_for(message)) {
    ++overflow_;
  } else {
    force(std::move(message));
  }
}

void MqttInbox::force(Message message) {
  bytes_ += bytes_of(message);
  messages_.push_back(std::move(message));
}

std::vector<Message> MqttInbox::take() {
  bytes_ = 0;
  std::vector<Message> taken = std::exchange(messages_, {});
  messages_.reserve(taken.size());
  return taken;
}

std::uint64_t MqttInbox::take_overflow() { return std::exchange(overflow_, 0); }

bool MqttOutbox::push(Message message) {
  message.qos = message.qos > 0 ? 1 : 0;
  Message* older = nullptr;
  if (message.retained) {
    const auto found = retained_by_topic_.find(message.topic);
    if (found != retained_by_topic_.end()) older = found->second;
  }
  Share& share = share_of(message);
  const MailLoad after{share.used.count + (older ? 0 : 1),
                       share.used.bytes + bytes_of(message) - (older ? bytes_of(*older) : 0)};
  if (after.count > share.limit.count || after.bytes > share.limit.bytes || !is_sendable(message)) {
    ++dropped_;
    return false;
  }
  share.used = after;
  if (older) {
    *older = std::move(message);
  } else {
    Message& queued = waiting_.emplace_back(std::move(message));
    if (queued.retained) retained_by_topic_.emplace(queued.topic, &queued);
  }
  return true;
}

std::optional<Message> MqttOutbox::next(std::size_t window) {
  const bool window_open = sent_ < std::min(window, kMostUnacknowledged);
  if (sent_ == unacknowledged_.size()) {
    if (waiting_.empty()) return std::nullopt;
    if (waiting_.front().qos == 0) {
      if (unwritten_ >= kMostUnwritten) return std::nullopt;
      ++unwritten_;
      return pop_waiting();
    }
    if (window_open) unacknowledged_.push_back(pop_waiting());
  }
  if (!window_open) return std::nullopt;
  return unacknowledged_[sent_++];
}

void MqttOutbox::settle(int qos, bool refused) {
  if (refused) ++dropped_;
  if (qos == 0) {
    --unwritten_;
    return;
  }
  unacknowledged_.pop_front();
  --sent_;
  sendings_ = 0;
}

void MqttOutbox::put_off() {
  Message message = std::move(unacknowledged_.front());
  settle(1);
  const auto replaces = [&](const Message& newer) {
    return newer.retained && newer.topic == message.topic;
  };
  const bool outdated = message.retained && (retained_by_topic_.contains(message.topic) ||
                                             std::ranges::any_of(unacknowledged_, replaces));
  if (!outdated) push(std::move(message));
}

void MqttOutbox::rewind() {
  if (sent_ > 0 && ++sendings_ == kMostSendings) settle(1, true);
  sent_ = 0;
  dropped_ += std::exchange(unwritten_, 0);
}

void MqttOutbox::drop_waiting() {
  for (; !waiting_.empty(); ++dropped_) pop_waiting();
}

bool MqttOutbox::has_room() const {
  return retained_.used.count == 0 && plain_.used.bytes <= plain_.limit.bytes / 2 &&
         plain_.used.count < std::min(plain_.limit.count, kComfortableBacklog);
}

Message MqttOutbox::pop_waiting() {
  Message message = std::move(waiting_.front());
  waiting_.pop_front();
  MailLoad& used = share_of(message).used;
  --used.count;
  used.bytes -= bytes_of(message);
  if (message.retained) retained_by_topic_.erase(message.topic);
  return message;
}

}  // namespace twind::ingest
