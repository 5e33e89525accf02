#include "service/offline/recorded_sets.hpp"

#include <cstdlib>

#include <nlohmann/json.hpp>

#include "service/requests/requests.hpp"

namespace twind::service {
namespace {

std::string prefix_from_environment() {
  const char* prefix = std::getenv("TWIND_PREFIX");  // NOLINT(concurrency-mt-unsafe): none sets it.
  return prefix == nullptr ? "" : prefix;
}

/// An empty object for what is no request, or no short reply.
Json object_in(const ingest::Message& message) {
  try {
    return parse_request(message.payload);
  } catch (const InputError&) {
    return Json::object();
  }
}

}  // namespace

SetReader::SetReader(ingest::RecordingReader& reader)
    : reader_(reader),
      stated_prefix_(prefix_from_environment()),
      topics_(stated_prefix_.empty() ? Topics() : Topics(stated_prefix_)) {}

std::optional<Recorded> SetReader::next() {
  if (ahead_.empty() && !read_ahead()) return std::nullopt;
  Recorded head = std::move(ahead_.front());
  ahead_.pop_front();
  head.refused = !head.set_for.empty() && was_refused(head);
  return head;
}

bool SetReader::read_ahead() {
  std::optional<ingest::Message> message = reader_.next();
  if (!message) return false;
  Recorded& added = ahead_.emplace_back(Recorded{std::move(*message), reader_.place().line});
  const auto request = topics_.request(added.message.topic);
  if (request && request->verb == "set" && !added.message.retained) added.set_for = request->id;
  return true;
}

// Replies to all requests share a topic, so only the refusals that a `set` alone can get are sure
// to be this one's, unless it has a token. Any other refusal comes about again when it is applied.
bool SetReader::was_refused(const Recorded& set) {
  const std::string topic = topics_.of(set.set_for, "reply");
  const Json token = object_in(set.message).value("token", Json());
  for (std::size_t i = 0; i < kMostAhead && (i < ahead_.size() || read_ahead()); ++i) {
    const ingest::Message& later = ahead_[i].message;
    if (later.arrival > set.message.arrival + kLongestWait) break;
    if (later.topic != topic) continue;
    const Json reply = object_in(later);
    if (reply.value("token", Json()) != token) continue;
    const Json error = reply.value("error", Json());
    if (!token.is_null()) return !error.is_null();
    if (error == kSetNotAllowed) return true;
  }
  return false;
}

std::string SetReader::foreign_set(const ingest::Message& message) const {
  constexpr std::string_view kLeaf = "/set";
  std::string_view topic = message.topic;
  if (!topic.ends_with(kLeaf) || !stated_prefix_.empty() || message.retained) return {};
  topic.remove_suffix(kLeaf.size());
  const std::size_t slash = topic.rfind('/');
  const Json request = object_in(message);
  const bool fits =
      request.value("values", Json()).is_object() || request.value("reset", Json()) == true;
  return fits && slash != std::string_view::npos ? std::string(topic.substr(slash + 1)) : "";
}

}  // namespace twind::service
