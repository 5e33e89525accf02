#include "ingest/payload/source.hpp"

#include "ingest/sparkplug/topic.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {

bool Source::is_by_exception() const { return sparkplug::is_sparkplug(topic) && !is_unread; }

Value Source::meaning_of(std::string_view text, const Value& plain) const {
  if (words.empty()) return plain;
  const auto word = words.find(lower_case(trimmed(text)));
  if (word != words.end()) return {Value::Kind::number, word->second};
  return plain.kind == Value::Kind::missing ? plain : Value{Value::Kind::not_a_value};
}

std::string Source::expected() const {
  std::string list;
  for (const auto& entry : words)
    list += (list.empty() ? "one of " : ", ") + in_quotes(entry.first);
  return list.empty() ? "a number" : list;
}

}  // namespace twind::ingest
