#include "ingest/payload/json_document.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "ingest/payload/document_builder.hpp"
#include "ingest/payload/line_protocol.hpp"
#include "ingest/payload/senml.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// How much of a payload an error shows on either side of the fault.
constexpr std::size_t kContextBytes = 20;

/// Without a byte-order mark, white space, or the terminator that C firmware sends along.
std::string_view unwrapped(std::string_view payload) {
  if (payload.starts_with(kByteOrderMark)) payload.remove_prefix(kByteOrderMark.size());
  while (payload.ends_with('\0')) payload.remove_suffix(1);
  return trimmed(payload);
}

/// The length of the string, bare word or single mark that `json` starts with.
std::size_t token_length(std::string_view json) {
  if (!json.starts_with('"')) {
    return std::clamp<std::size_t>(json.find_first_of("{}[]:,\" \t\r\n"), 1, json.size());
  }
  std::size_t end = 1;
  while (end < json.size() && json[end] != '"') end += json[end] == '\\' ? 2 : 1;
  return std::min(end + 1, json.size());
}

/// Copies `json` to `mended`, with JSON's own words for those that other languages print.
void mend(std::string_view json, std::string& mended) {
  mended.clear();
  while (!json.empty()) {
    const std::string_view token = json.substr(0, token_length(json));
    json.remove_prefix(token.size());
    if (token == "True" || token == "False") {
      mended += lower_case(token);
    } else if (token.size() > 1 && parse_value(token).kind == Value::Kind::missing) {
      mended += "null";
    } else {
      mended += token;
    }
  }
}

/// Takes the events of nlohmann's parser. An event that returns false stops it.
class JsonEvents : public DocumentBuilder {
 public:
  using Kind = JsonDocument::Kind;

  JsonEvents(JsonDocument& document, std::string_view json)
      : DocumentBuilder(document), json_(json) {}

  bool null() { return add(Kind::null, ""); }
  bool boolean(bool on) { return add(Kind::boolean, on ? "true" : "false", on ? 1 : 0); }
  bool number_integer(std::int64_t number) { return add_integer(number); }
  bool number_unsigned(std::uint64_t number) { return add_integer(number); }
  bool number_float(double number, std::string_view text) {
    return add(Kind::number, text, number);
  }
  bool string(std::string_view text) { return add(Kind::text, text); }
  bool binary(const nlohmann::json::binary_t& /*bytes*/) { return refuse("the payload is binary"); }
  bool start_object(std::size_t /*size*/) { return open(Kind::object); }
  bool start_array(std::size_t /*size*/) { return open(Kind::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*cause*/) {
    const std::size_t start = std::min(position - std::min(position, kContextBytes), json_.size());
    return refuse(fmt::format("bad JSON{} near {}", position > json_.size() ? ", cut short" : "",
                              in_quotes(json_.substr(start, 2 * kContextBytes))));
  }

 private:
  template <class Integer>
  bool add_integer(Integer number) {
    const fmt::format_int digits(number);
    return add(Kind::number, {digits.data(), digits.size()}, static_cast<double>(number));
  }

  std::string_view json_;
};

}  // namespace

bool JsonDocument::parse(std::string_view payload, Time arrival) {
  if (payload.size() > kMaxPayloadBytes) {
    return DocumentBuilder(*this).refuse(fmt::format(
        "the payload has {} bytes, and the limit is {}", payload.size(), kMaxPayloadBytes));
  }
  payload = unwrapped(payload);
  if (!payload.starts_with('{') && !payload.starts_with('[') && !payload.starts_with('"')) {
    return is_line_protocol(payload) ? read_line_protocol(payload, *this)
                                     : DocumentBuilder(*this).add(Kind::text, payload);
  }
  // The parser would stop at a zero byte, and call the text before it the whole payload.
  if (payload.find('\0') != std::string_view::npos) {
    return DocumentBuilder(*this).refuse("bad JSON: the payload holds a zero byte");
  }
  if (!parse_strictly(payload)) {
    mend(payload, mended_);
    if (mended_ == payload || !parse_strictly(mended_)) return false;
  }
  return !is_senml(*this) || resolve_senml(JsonDocument(*this), arrival, *this);
}

bool JsonDocument::parse_strictly(std::string_view json) {
  JsonEvents events(*this, json);
  return nlohmann::json::sax_parse(json.data(), json.data() + json.size(), &events);
}

Value JsonDocument::value(Node node) const {
  switch (kind(node)) {
    case Kind::null:
      return {.kind = Value::Kind::missing};
    case Kind::boolean:
    case Kind::number:
      return {.kind = Value::Kind::number, .number = entries_[node].number};
    case Kind::text:
      return parse_value(text(node));
    case Kind::array:
    case Kind::object:
      break;
  }
  return {.kind = Value::Kind::not_a_value};
}

}  // namespace twind::ingest
