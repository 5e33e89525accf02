#include "service/request_fields.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "ingest/stamp.hpp"
#include "sim_core/input_error.hpp"
#include "sim_core/text.hpp"

namespace twind {
namespace {

std::string text_of(const Json& value) {
  return value.is_string() ? value.get<std::string>() : to_text(value);
}

}  // namespace

void refuse_field(const Json& object, const std::string& key, std::string_view remedy) {
  throw InputError(fmt::format("{} is {}; {}", key, in_quotes(text_of(object[key])), remedy));
}

void check_keys(const Json& object, const std::vector<std::string>& known) {
  for (const auto& entry : object.items()) {
    if (std::ranges::find(known, entry.key()) != known.end()) continue;
    throw InputError(
        fmt::format("unknown key {}; {}", in_quotes(entry.key()), suggest(entry.key(), known)));
  }
}

std::optional<Duration> duration_field(const Json& object, const std::string& key) {
  if (!object.contains(key)) return std::nullopt;
  if (const auto duration = parse_duration(text_of(object[key]))) return duration;
  refuse_field(object, key, kDurationHelp);
}

std::optional<Time> time_field(const Json& object, const std::string& key) {
  if (!object.contains(key)) return std::nullopt;
  if (const auto stamp = parse_stamp(text_of(object[key]), {})) return stamp->time;
  refuse_field(object, key, "write a time such as 2026-03-01T10:00:00Z");
}

}  // namespace twind
