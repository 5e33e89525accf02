#include "ingest/payload/line_protocol.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "ingest/payload/decimal.hpp"
#include "ingest/payload/document_builder.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

constexpr int kLinesThatTell = 8;

/// measurement[,tag=value...] field=value[,field=value...] [timestamp]
class InfluxLine {
 public:
  struct Member {
    std::string key{}, text{};
    JsonDocument::Kind kind = JsonDocument::Kind::text;
    double number = 0;
    bool is_tag = false;
  };

  /// Takes the next line off the text. False if it is a bad one; a comment has no members.
  bool read(std::string_view& text) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    rest_ = written = trimmed(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    members.clear();
    stamp = {};
    if (std::ranges::count(rest_, ',') > std::ptrdiff_t{kMaxPayloadValues}) return false;
    if (rest_.empty() || rest_.starts_with('#')) return true;
    members.push_back({"measurement", word(", =")});
    while (skip(',')) {
      std::string key = word(", =");
      if (!skip('=')) return false;
      members.push_back({.key = std::move(key), .text = word(", "), .is_tag = true});
    }
    if (!rest_.starts_with(' ')) return false;
    rest_ = trimmed(rest_);
    for (bool more = true; more; more = skip(',')) {
      if (!read_field()) return false;
    }
    stamp = trimmed(rest_);
    if (stamp.empty()) return true;
    members.push_back(
        {"timestamp", std::string(stamp), JsonDocument::Kind::number, parse_value(stamp).number});
    return skip(' ') && Decimal::parse(stamp);
  }

  std::vector<Member> members;
  std::string_view written, stamp;

 private:
  bool skip(char mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// Up to one of the marks. A backslash makes a mark, or another backslash, plain.
  std::string word(std::string_view ends, std::string_view escaped = ", =\\") {
    std::string text;
    for (; !rest_.empty() && ends.find(rest_[0]) == std::string_view::npos;
         rest_.remove_prefix(1)) {
      if (rest_.size() > 1 && escaped.find(rest_[1]) != std::string_view::npos) skip('\\');
      text += rest_[0];
    }
    return text;
  }

  bool read_field() {
    Member& field = members.emplace_back(Member{word(", =")});
    if (field.key.empty() || !skip('=')) return false;
    if (skip('"')) {
      field.text = word("\"", "\"\\");
      return skip('"');
    }
    field.text = word(", ");
    const std::string lower = lower_case(field.text);
    if (lower == "t" || lower == "f") field.text = lower == "t" ? "true" : "false";
    if (field.text.ends_with('i') || field.text.ends_with('u')) field.text.pop_back();
    const Value value = parse_value(field.text);
    field.number = value.number;
    if (value.kind == Value::Kind::number) field.kind = JsonDocument::Kind::number;
    return value.kind != Value::Kind::not_a_value;
  }

  std::string_view rest_;
};

}  // namespace

bool is_line_protocol(std::string_view text) {
  if (text.find('=') == std::string_view::npos) return false;
  for (int count = 0; count < kLinesThatTell; ++count) {
    if (InfluxLine line; line.read(text) && !line.members.empty()) return true;
  }
  return false;
}

bool read_line_protocol(std::string_view text, JsonDocument& document) {
  DocumentBuilder builder(document);
  builder.open(JsonDocument::Kind::array);
  for (InfluxLine line; !text.empty();) {
    if (!line.read(text)) {
      builder.complain(fmt::format("bad line protocol: {}", in_quotes(line.written)));
      continue;
    }
    if (line.members.empty()) continue;
    if (!builder.open(JsonDocument::Kind::object)) return false;
    for (const InfluxLine::Member& member : line.members) {
      builder.key(member.key);
      if (!builder.add(member.kind, member.text, member.number)) return false;
    }
    builder.close();
  }
  return builder.close();
}

std::set<std::string> line_protocol_tags(std::string_view text) {
  std::set<std::string> keys;
  for (InfluxLine line; !text.empty();) {
    if (!line.read(text)) continue;
    for (const InfluxLine::Member& member : line.members) {
      if (member.is_tag) keys.insert(member.key);
    }
  }
  return keys;
}

std::vector<std::string_view> line_protocol_stamps(std::string_view text) {
  std::vector<std::string_view> stamps;
  for (InfluxLine line; !text.empty();) {
    if (line.read(text) && !line.stamp.empty()) stamps.push_back(line.stamp);
  }
  return stamps;
}

}  // namespace twind::ingest
