#include "ingest/payload/json_document.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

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

}  // namespace

/// Fills a document from the events of nlohmann's parser. An event that returns false stops it.
class JsonDocument::Builder {
 public:
  Builder(JsonDocument& document, std::string_view json) : document_(document), json_(json) {
    document_.entries_.clear();
    document_.characters_.clear();
  }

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

  bool key(std::string_view text) {
    key_ = store(text);
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*cause*/) {
    const std::size_t start = std::min(position - std::min(position, kContextBytes), json_.size());
    return refuse(fmt::format("bad JSON{} near {}", position > json_.size() ? ", cut short" : "",
                              in_quotes(json_.substr(start, 2 * kContextBytes))));
  }

 private:
  Node count() const { return static_cast<Node>(document_.entries_.size()); }

  Span store(std::string_view text) {
    const Span span{static_cast<std::uint32_t>(document_.characters_.size()),
                    static_cast<std::uint32_t>(text.size())};
    document_.characters_ += text;
    return span;
  }

  bool add(Kind kind, std::string_view text, double number = 0) {
    if (count() == kMaxPayloadValues) {
      return refuse(fmt::format("the payload holds more than {} values", kMaxPayloadValues));
    }
    if (depth_ > 0) ++document_.entries_[open_[depth_ - 1]].number;
    document_.entries_.push_back({number, key_, store(text), count() + 1, kind});
    key_ = {};
    return true;
  }

  template <class Integer>
  bool add_integer(Integer number) {
    const fmt::format_int digits(number);
    return add(Kind::number, {digits.data(), digits.size()}, static_cast<double>(number));
  }

  bool open(Kind kind) {
    if (depth_ == kMaxPayloadDepth) {
      return refuse(fmt::format("the payload is nested more than {} deep", kMaxPayloadDepth));
    }
    if (!add(kind, "")) return false;
    open_[depth_++] = count() - 1;
    return true;
  }

  bool close() {
    document_.entries_[open_[--depth_]].after = count();
    return true;
  }

  bool refuse(std::string reason) {
    document_.error_ = std::move(reason);
    document_.entries_.clear();
    return false;
  }

  JsonDocument& document_;
  std::string_view json_;
  Span key_;
  std::array<Node, kMaxPayloadDepth> open_{};
  std::size_t depth_ = 0;
};

bool JsonDocument::parse(std::string_view payload) {
  if (payload.size() > kMaxPayloadBytes) {
    entries_.clear();
    error_ = fmt::format("the payload has {} bytes, and the limit is {}", payload.size(),
                         kMaxPayloadBytes);
    return false;
  }
  payload = unwrapped(payload);
  if (!payload.starts_with('{') && !payload.starts_with('[') && !payload.starts_with('"')) {
    return Builder(*this, payload).string(payload);
  }
  // The parser would stop at a zero byte, and call the text before it the whole payload.
  if (payload.find('\0') != std::string_view::npos) {
    entries_.clear();
    error_ = "bad JSON: the payload holds a zero byte";
    return false;
  }
  if (parse_strictly(payload)) return true;
  mend(payload, mended_);
  return mended_ != payload && parse_strictly(mended_);
}

bool JsonDocument::parse_strictly(std::string_view json) {
  Builder builder(*this, json);
  return nlohmann::json::sax_parse(json.data(), json.data() + json.size(), &builder);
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
