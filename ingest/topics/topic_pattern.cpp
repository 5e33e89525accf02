#include "ingest/topics/topic_pattern.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "ingest/topics/topic_levels.hpp"
#include "ingest/topics/topic_tree.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

/// Whether a filter reaches over all the levels of a topic, and `fits(level, topic's)` each time.
template <class Fits>
bool levels_fit(std::string_view filter, std::string_view topic, const Fits& fits) {
  // In MQTT, a wildcard does not reach the broker's own topics.
  if (topic.starts_with('$') && !filter.starts_with('$')) return false;
  TopicLevels given(topic);
  for (TopicLevels wanted(filter); !wanted.done();) {
    const std::string_view level = wanted.next();
    if (level == "#") return true;
    if (given.done() || !fits(level, given.next())) return false;
  }
  return given.done();
}

/// Whether the filter `wide` matches every topic that the filter `narrow` does.
bool covers(std::string_view wide, std::string_view narrow) {
  return levels_fit(wide, narrow, [](std::string_view level, std::string_view other) {
    return level == "+" ? other != "#" : level == other;
  });
}

}  // namespace

bool is_mqtt_string(std::string_view text) {
  if (text.size() > kLongestMqttString) return false;
  while (!text.empty()) {
    if (!is_printable(take_character(text).value_or(0))) return false;
  }
  return true;
}

bool has_wildcard(std::string_view text) {
  return std::ranges::any_of(text, [](char c) { return c == '+' || c == '#'; });
}

std::string_view wildcard_fault(std::string_view filter) {
  for (TopicLevels levels(filter); !levels.done();) {
    const std::string_view level = levels.next();
    if (level.size() > 1 && has_wildcard(level)) {
      return "has a wildcard inside a level; '+' and '#' must stand alone between slashes";
    }
    if (level == "#" && !levels.done()) return "goes on after '#'; write '+' for one level";
  }
  return {};
}

bool valid_id(std::string_view id) {
  return !id.empty() && id.size() <= kMaxIdBytes && !id.starts_with('$') && id != "_service" &&
         id.find('/') == kNowhere && !has_wildcard(id) && is_mqtt_string(id);
}

bool has_id(std::string_view pattern) { return pattern.find(kIdMark) != kNowhere; }

std::string fill_id(std::string_view pattern, std::string_view id) {
  std::string filled;
  for (auto mark = pattern.find(kIdMark); mark != kNowhere; mark = pattern.find(kIdMark)) {
    filled.append(pattern.substr(0, mark)).append(id);
    pattern.remove_prefix(mark + kIdMark.size());
  }
  filled.append(pattern);
  return filled;
}

std::optional<std::string_view> capture_id(std::string_view pattern, std::string_view text) {
  const std::size_t mark = pattern.find(kIdMark);
  if (mark == kNowhere) return std::nullopt;
  const std::string_view before = pattern.substr(0, mark);
  const std::string_view after = pattern.substr(mark + kIdMark.size());
  const std::size_t fixed = before.size() + after.size();
  if (text.size() <= fixed || !text.starts_with(before) || !text.ends_with(after)) {
    return std::nullopt;
  }
  return text.substr(before.size(), text.size() - fixed);
}

std::optional<std::string> TopicPattern::fault(std::string_view text) {
  const auto say = [text](std::string_view what) {
    return fmt::format("the topic {} {}", in_quotes(text), what);
  };
  if (text.empty()) return say("is empty; write one such as 'plant/motor1/telemetry'");
  if (text.size() > kLongestMqttString) {
    return say(fmt::format("is longer than the {} bytes that MQTT allows", kLongestMqttString));
  }
  if (!is_mqtt_string(text)) return say("holds a control character or is not UTF-8; remove that");
  if (text.starts_with("$share/")) {
    return say(
        "is a shared subscription, which would split a twin's samples; drop '$share/GROUP/'");
  }
  if (text.find(kIdMark) != text.rfind(kIdMark)) {
    return say("has {id} more than once; keep one, and write '+' for the other levels");
  }
  if (!has_id(text) && has_id(lower_case(text))) return say("misspells {id}; use lower case");
  if (const std::string_view what = wildcard_fault(text); !what.empty()) return say(what);
  return std::nullopt;
}

TopicPattern::TopicPattern(std::string_view text)
    : text_(text), literal_(!has_wildcard(text) && !has_id(text)) {
  if (const auto reason = fault(text)) throw InputError(*reason);
}

std::string TopicPattern::filter() const {
  std::string levels_so_far;
  for (TopicLevels levels(text_); !levels.done();) {
    const std::string_view level = levels.next();
    levels_so_far.append(has_id(level) ? "+" : level).append(levels.done() ? "" : "/");
  }
  return levels_so_far;
}

std::optional<std::string_view> TopicPattern::match(std::string_view topic) const {
  std::string_view id;
  if (literal_) return topic == text_ ? std::optional(id) : std::nullopt;
  const auto fits = [&id](std::string_view level, std::string_view other) {
    const auto captured = capture_id(level, other);
    if (captured) id = *captured;
    return captured || level == "+" || level == other;
  };
  return levels_fit(text_, topic, fits) ? std::optional(id) : std::nullopt;
}

std::vector<std::string> without_covered(std::vector<std::string> filters) {
  std::ranges::sort(filters);
  filters.erase(std::unique(filters.begin(), filters.end()), filters.end());
  std::vector<std::string> wide;
  std::ranges::copy_if(filters, std::back_inserter(wide), has_wildcard);
  TopicTree tree;
  for (std::uint32_t i = 0; i < wide.size(); ++i) tree.add(wide[i], i);
  std::erase_if(filters, [&](const std::string& filter) {
    return std::ranges::any_of(tree.candidates(filter), [&](std::uint32_t i) {
      return wide[i] != filter && covers(wide[i], filter);
    });
  });
  return filters;
}

}  // namespace twind::ingest
