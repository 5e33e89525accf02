#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "service/files/toml/toml_file.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {

double TomlValue::number() const {
  expect(Kind::number, "a number, with no quotes");
  if (!std::isfinite(number_)) refuse(fmt::format("is {}; write a finite number", shown()));
  return number_;
}

bool TomlValue::boolean() const {
  expect(Kind::boolean, "true or false");
  return number_ != 0;
}

const std::string& TomlValue::string() const {
  expect(Kind::string, "text in quotes");
  return text_;
}

Duration TomlValue::duration() const {
  if (is_number() && number_ >= 0 && number_ <= to_seconds(kLongestDuration)) {
    return from_seconds(number_);
  }
  if (const auto parsed = is_string() ? parse_duration(text_) : std::nullopt) return *parsed;
  refuse(fmt::format("is {}; {}", shown(), kDurationHelp));
}

std::span<const TomlValue> TomlValue::entries() const {
  expect(Kind::table, "a table such as { key = value }");
  return children_;
}

std::span<const TomlValue> TomlValue::elements() const {
  expect(Kind::array, "an array such as [1, 2]");
  return children_;
}

const TomlValue* TomlValue::find(std::string_view key) const {
  const std::span<const TomlValue> all = entries();
  const auto found = std::ranges::find(all, key, &TomlValue::key);
  return found == all.end() ? nullptr : &*found;
}

const TomlValue& TomlValue::at(std::string_view key) const {
  if (const TomlValue* found = find(key)) return *found;
  refuse(fmt::format("has no {}; add {} = ...", in_quotes(key), key));
}

void TomlValue::allow_only(std::initializer_list<std::string_view> keys) const {
  allow_only(std::vector<std::string>(keys.begin(), keys.end()));
}

void TomlValue::allow_only(std::span<const std::string> keys) const {
  for (const TomlValue& entry : entries()) {
    if (std::ranges::find(keys, entry.key_) != keys.end()) continue;
    throw InputError(entry.place_, fmt::format("unknown key {}{}; {}", in_quotes(entry.key_),
                                               path_.empty() ? "" : " in " + in_quotes(path_),
                                               suggest(entry.key_, keys)));
  }
}

TomlValue TomlValue::expanded(std::string_view key) const {
  if (is_table()) return *this;
  TomlValue table;
  table.key_ = key_;
  table.path_ = path_;
  table.place_ = place_;
  table.children_.emplace_back(*this).key_ = key;
  return table;
}

void TomlValue::refuse(std::string_view complaint) const {
  throw InputError(place_,
                   fmt::format("{} {}", path_.empty() ? "the file" : in_quotes(path_), complaint));
}

void TomlValue::expect(Kind kind, std::string_view wanted) const {
  if (kind_ != kind) refuse(fmt::format("is {}; write {}", shown(), wanted));
}

std::string TomlValue::shown() const {
  if (is_table()) return "a table";
  if (is_array()) return "an array";
  return is_string() ? "the text " + in_quotes(text_) : text_;
}

std::span<const TomlValue> entries_of(const TomlValue& parent, std::string_view table) {
  const TomlValue* found = parent.find(table);
  return found ? found->entries() : std::span<const TomlValue>{};
}

}  // namespace twind::service
