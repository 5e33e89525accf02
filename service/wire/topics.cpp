#include "service/wire/topics.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "ingest/topics/topic_pattern.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

constexpr std::array<std::string_view, 5> kVerbs{"get", "history", "forecast", "advise", "set"};
constexpr std::array<std::string_view, 4> kOutputs{"state", "info", "events", "diagnosis"};
constexpr std::string_view kService = "_service";

bool among(const auto& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

bool is_recurring(std::string_view leaf) {
  return leaf.starts_with("forecasts/") || leaf.starts_with("advice/");
}

/// Without a slash at its end.
std::string checked_prefix(std::string_view flag, std::string prefix) {
  if (prefix.ends_with('/')) prefix.pop_back();
  std::string levels = prefix;
  std::ranges::replace(levels, '/', '-');
  if (ingest::valid_id(levels)) return prefix;
  throw InputError(
      fmt::format("{} {} cannot start a topic; write levels such as site/twins, in at most {} "
                  "bytes, with no '+', '#' or control characters",
                  flag, in_quotes(prefix), ingest::kMaxIdBytes));
}

}  // namespace

Topics::Topics(std::string prefix, std::string name, std::string reply_prefix)
    : prefix_(checked_prefix("--prefix", std::move(prefix))), name_(std::move(name)) {
  if (!reply_prefix.empty()) {
    reply_prefix_ = checked_prefix("--reply-prefix", std::move(reply_prefix));
  }
  if (!ingest::valid_id(name_)) {
    throw InputError(
        fmt::format("--name {} must be like an id: {}", in_quotes(name_), ingest::kIdHelp));
  }
}

std::string Topics::of(std::string_view id, std::string_view leaf) const {
  return fmt::format("{}/{}/{}", prefix_, id, leaf);
}

std::vector<std::string> Topics::filters() const {
  std::vector<std::string> filters = requests_of("+");
  filters.insert(filters.begin(), of(kService, "+"));
  return filters;
}

std::vector<std::string> Topics::requests_of(std::string_view id) const {
  std::vector<std::string> topics;
  topics.reserve(kVerbs.size());
  for (const std::string_view verb : kVerbs) topics.push_back(of(id, verb));
  return topics;
}

bool Topics::is_published(std::string_view topic) const {
  const auto levels = split(topic);
  return levels && (levels->id == kService || among(kOutputs, levels->verb) ||
                    levels->verb == "reply" || is_recurring(levels->verb));
}

std::optional<Topics::Request> Topics::request(std::string_view topic) const {
  const auto levels = split(topic);
  return levels && levels->id != kService && among(kVerbs, levels->verb) ? levels : std::nullopt;
}

std::optional<Topics::Request> Topics::output(std::string_view topic) const {
  const auto levels = split(topic);
  return levels && levels->id != kService && among(kOutputs, levels->verb) ? levels : std::nullopt;
}

std::optional<std::string_view> Topics::peer(std::string_view topic) const {
  const auto levels = split(topic);
  if (levels && levels->id == kService && levels->verb != name_) return levels->verb;
  return std::nullopt;
}

bool Topics::reserved(std::string_view topic) const {
  if (topic.starts_with('$') || topic.find_first_of("+#") != std::string_view::npos) return true;
  const auto levels = split(topic);
  return levels && (levels->id == kService || among(kVerbs, levels->verb) ||
                    among(kOutputs, levels->verb) || is_recurring(levels->verb));
}

bool Topics::is_for_replies(std::string_view topic) const {
  return reply_prefix_.empty() || topic == reply_prefix_ || topic.starts_with(reply_prefix_ + '/');
}

/// The first level under the prefix, and all that follows it.
std::optional<Topics::Request> Topics::split(std::string_view topic) const {
  if (!topic.starts_with(prefix_) || !topic.substr(prefix_.size()).starts_with('/')) {
    return std::nullopt;
  }
  topic.remove_prefix(prefix_.size() + 1);
  const std::size_t slash = topic.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  return Request{topic.substr(0, slash), topic.substr(slash + 1)};
}

}  // namespace twind::service
