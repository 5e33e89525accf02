#include "tools/survey/topic_ids.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "ingest/logs/column_name.hpp"
#include "ingest/topics/topic_pattern.hpp"
#include "tools/survey/names.hpp"

namespace twind::survey {
namespace {

using Levels = std::vector<std::string>;
using Level = std::optional<std::size_t>;

/// Those of docs/guides/devices.md.
constexpr auto kKnownTopics = std::to_array<std::string_view>(
    {"tele/{id}/+", "stat/{id}/+", "{id}/sensor/+/state", "{id}/binary_sensor/+/state",
     "{id}/switch/+/state", "zigbee2mqtt/{id}", "{id}/events/rpc", "shellies/{id}/#",
     "opcua/json/data/{id}/#", "v3/+/devices/{id}/up", "application/+/device/{id}/event/up",
     "spBv1.0/+/DDATA/+/{id}", "spBv1.0/+/NDATA/{id}"});

constexpr std::string_view kFillerLevels =
    " state status value data telemetry sensor sensors up event events json rpc me devices v1 ";

Levels levels_of(std::string_view topic) { return absl::StrSplit(std::string(topic), '/'); }

Level level_of_mark(const Levels& pattern) {
  const auto found =
      std::ranges::find_if(pattern, [](const auto& level) { return ingest::has_id(level); });
  return found == pattern.end() ? Level() : Level(found - pattern.begin());
}

/// The last one before `end` that says something, and could be an id.
Level last_telling(const Levels& levels, std::size_t end) {
  while (end-- > 0) {
    if (ingest::valid_id(levels[end]) && !ingest::is_among(folded(levels[end]), kFillerLevels))
      return end;
  }
  return std::nullopt;
}

std::string with_level(Levels levels, std::size_t level, std::string_view text) {
  levels[level] = text;
  return absl::StrJoin(levels, "/");
}

class IdPlacer {
 public:
  IdPlacer(const std::map<std::string, TopicShape>& topics, const std::string& asked)
      : asked_(asked), asked_levels_(levels_of(asked)) {
    for (const auto& [topic, shape] : topics) {
      const Levels levels = levels_of(topic);
      for (std::size_t level = 0; level < levels.size(); ++level) {
        for (const std::string& field : shape.fields)
          ++siblings_[with_level(levels, level, "+")][field];
      }
    }
  }

  Owner place(const std::string& topic, const TopicShape& shape) const {
    const Levels levels = levels_of(topic);
    const Level name = last_telling(levels, levels.size());
    Owner owner{.address = {.topic = topic}, .name = name ? levels[*name] : ""};
    const Level marked = level_of_mark(asked_levels_);
    if (const auto id = asked_.match(topic); marked && id) {
      owner.address.topic = with_level(levels, *marked, asked_levels_[*marked]);
      owner.asset = *id;
      return owner;
    }
    const Level taken = shape.names_signal ? name : Level();
    Level level = known_level(topic);
    if (!level) level = differing_level(levels, shape, taken);
    if (!level && !shape.has_id_field) level = last_plus(levels, taken);
    if (level && is_open(*level) && ingest::valid_id(levels[*level]))
      owner.address.topic = with_level(levels, *level, ingest::kIdMark);
    if (!level) level = last_telling(levels, taken.value_or(levels.size()));
    if (level) owner.asset = levels[*level];
    return owner;
  }

 private:
  /// A twin must not listen to more than the user asked for.
  bool is_open(std::size_t level) const {
    return ingest::has_wildcard(asked_levels_[std::min(level, asked_levels_.size() - 1)]);
  }

  static Level known_level(const std::string& topic) {
    for (const std::string_view known : kKnownTopics) {
      if (ingest::TopicPattern(known).match(topic)) return level_of_mark(levels_of(known));
    }
    return std::nullopt;
  }

  Level differing_level(const Levels& levels, const TopicShape& shape, Level taken) const {
    Level best;
    std::size_t most = 2;
    for (std::size_t level = 0; level < levels.size(); ++level) {
      for (const std::string& field : shape.fields) {
        const std::size_t count = siblings_.at(with_level(levels, level, "+")).at(field);
        if (level == taken || count < most) continue;
        most = count;
        best = level;
      }
    }
    return best;
  }

  Level last_plus(const Levels& levels, Level taken) const {
    for (std::size_t level = std::min(levels.size(), asked_levels_.size()); level-- > 0;) {
      if (asked_levels_[level] == "+" && level != taken) return level;
    }
    return std::nullopt;
  }

  ingest::TopicPattern asked_;
  Levels asked_levels_;
  /// By a filter with one +, and by field: how many topics have it.
  std::map<std::string, std::map<std::string, std::size_t>> siblings_;
};

}  // namespace

std::map<std::string, Owner> place_ids(const std::map<std::string, TopicShape>& topics,
                                       const std::string& asked) {
  const IdPlacer placer(topics, asked);
  std::map<std::string, Owner> owners;
  for (const auto& [topic, shape] : topics) owners.emplace(topic, placer.place(topic, shape));
  return owners;
}

}  // namespace twind::survey
