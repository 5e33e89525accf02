#include "tests/support/client.hpp"

#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <utility>

namespace twind {

Client::Client(const std::string& broker, std::vector<std::string> filters)
    : link_({.broker = broker, .filters = std::move(filters), .wake = [this] {
               const std::lock_guard lock(mutex_);
               has_news_ = true;
               woken_.notify_all();
             }}) {
  if (!link_.wait_until_up(kPatience)) throw std::runtime_error("cannot connect to " + broker);
}

void Client::publish(std::string topic, std::string payload, bool retained) {
  publish(
      {.topic = std::move(topic), .payload = std::move(payload), .retained = retained, .qos = 1});
}

void Client::publish(ingest::Message message) {
  const std::string topic = message.topic;
  if (!link_.publish(std::move(message)) || !link_.flush(kPatience)) {
    throw std::runtime_error("cannot publish to " + topic);
  }
}

std::optional<ingest::Message> Client::wait_for(const std::string& topic, const Predicate& wanted,
                                                Duration timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (true) {
    collect();
    for (auto next = received_.begin(); next != received_.end();) {
      if (next->topic != topic) {
        ++next;
        continue;
      }
      ingest::Message message = std::move(*next);
      next = received_.erase(next);
      if (!wanted || wanted(message)) return message;
    }
    if (std::chrono::steady_clock::now() >= deadline) return std::nullopt;
    std::unique_lock lock(mutex_);
    woken_.wait_until(lock, deadline, [&] { return has_news_; });
    has_news_ = false;
  }
}

std::vector<ingest::Message> Client::take_all() {
  collect();
  std::vector<ingest::Message> all;
  std::ranges::move(std::exchange(received_, {}), std::back_inserter(all));
  return all;
}

void Client::collect() { std::ranges::move(link_.drain().messages, std::back_inserter(received_)); }

}  // namespace twind
