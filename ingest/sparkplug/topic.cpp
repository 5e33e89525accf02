#include "ingest/sparkplug/topic.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "ingest/topics/topic_levels.hpp"
#include "ingest/topics/topic_pattern.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest::sparkplug {
namespace {

/// After N or D, in the order of Topic::Kind.
constexpr std::array<std::string_view, 4> kMessageTypes{"BIRTH", "DATA", "DEATH", "CMD"};

/// The group, the type, the node and the device, and how many levels there are, up to one more.
struct Levels {
  explicit Levels(std::string_view topic) {
    TopicLevels levels(topic.substr(kNamespace.size()));
    while (!levels.done() && count < level.size()) level.at(count++) = levels.next();
  }

  std::array<std::string_view, 5> level{};
  std::size_t count = 0;
};

}  // namespace

std::optional<Topic> Topic::parse(std::string_view topic) {
  if (!is_sparkplug(topic)) return std::nullopt;
  const auto [level, count] = Levels(topic);
  const bool of_node = count == 3 && level[1].starts_with('N');
  const bool of_device = count == 4 && level[1].starts_with('D') && !level[3].empty();
  if (!of_node && !of_device) return std::nullopt;
  const auto type = std::ranges::find(kMessageTypes, level[1].substr(1)) - kMessageTypes.begin();
  if (type == std::ssize(kMessageTypes)) return std::nullopt;
  return Topic{level[0], static_cast<Kind>(type), level[2], level[3]};
}

std::string Topic::text() const {
  return fmt::format("{}{}/{}{}/{}{}{}", kNamespace, group, device.empty() ? 'N' : 'D',
                     kMessageTypes.at(static_cast<std::size_t>(kind)), node,
                     device.empty() ? "" : "/", device);
}

bool is_birth_or_death(std::string_view topic) {
  const std::optional<Topic> parts = Topic::parse(topic);
  return parts && (parts->kind == Topic::Kind::birth || parts->kind == Topic::Kind::death);
}

std::optional<std::string> pattern_fault(std::string_view pattern) {
  const auto [level, count] = Levels(pattern);
  const bool open = level.at(count - 1) == "#";
  const bool any_type = level[1] == "+";
  const bool of_node = (any_type || level[1] == "NDATA") && (count == 3 || open);
  const bool of_device = (any_type || level[1] == "DDATA") && (count == 4 || open);
  if (of_node || of_device || (open && count <= 2)) return std::nullopt;
  return fmt::format(
      "{} is no topic of Sparkplug data; write spBv1.0/GROUP/DDATA/NODE/DEVICE or "
      "spBv1.0/GROUP/NDATA/NODE. Its births and deaths are found from that",
      in_quotes(pattern));
}

std::optional<Topic> sole_node(std::string_view pattern) {
  const auto [level, count] = Levels(pattern);
  const auto is_name = [](std::string_view one) { return !has_wildcard(one) && !has_id(one); };
  if (count < 3 || !is_name(level[0]) || !is_name(level[2])) return std::nullopt;
  return Topic{.group = level[0], .node = level[2]};
}

std::string node_pattern(std::string_view pattern) {
  const auto [level, count] = Levels(pattern);
  const auto named = [](std::string_view one) { return one.empty() || one == "#" ? "+" : one; };
  return fmt::format("{}{}/+/{}/#", kNamespace, named(level[0]), named(level[2]));
}

}  // namespace twind::ingest::sparkplug
