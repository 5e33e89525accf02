#include "service/daemon/backlog.hpp"

#include <utility>

namespace twind {
namespace {

std::size_t bytes_of(const Message& message) {
  return message.topic.size() + message.payload.size() + message.response_topic.size() +
         message.correlation.size();
}

}  // namespace

std::int64_t Backlog::add(std::vector<Message> messages, bool all) {
  std::int64_t refused = 0;
  for (Message& message : messages) {
    if (!all && (size() >= kMostMessages || bytes_ + bytes_of(message) > kMostBytes)) {
      ++refused;
      continue;
    }
    bytes_ += bytes_of(message);
    messages_.push_back(std::move(message));
  }
  return refused;
}

Message Backlog::take() {
  Message message = std::move(messages_.front());
  messages_.pop_front();
  bytes_ -= bytes_of(message);
  return message;
}

}  // namespace twind
