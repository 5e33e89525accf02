#include "ingest/logs/recording.hpp"

#include <algorithm>

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include "ingest/clocks/stamp.hpp"
#include "ingest/logs/json_text.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

constexpr std::string_view kRemedy =
    "record with `twind record` or mosquitto_sub -F %j, one message a line";

using Parts = std::vector<JsonPart>;

/// A member's text; empty if it is absent.
std::string_view member(const Parts& parts, std::string_view key) {
  const auto found = std::ranges::find(parts, key, &JsonPart::key);
  return found == parts.end() ? std::string_view() : found->value;
}

std::optional<Time> read_arrival(std::string_view value) {
  std::string text = json_unquote(value).value_or(std::string(value));
  // mosquitto_sub 2.0.11 writes local time, then a Z that means nothing, then the true offset.
  if (const auto z = text.find('Z'); z != std::string::npos && z + 1 < text.size())
    text.erase(z, 1);
  const std::optional<Stamp> stamp = parse_stamp(text, {});
  return stamp ? std::optional(stamp->time) : std::nullopt;
}

std::optional<std::string> read_payload(std::string_view value) {
  if (value == "null") return std::string();
  return value.starts_with('"') ? json_unquote(value) : std::string(value);
}

std::optional<std::string> read_base64(std::string_view value) {
  const std::optional<std::string> text = json_unquote(value);
  std::string bytes;
  if (!text || !absl::Base64Unescape(*text, &bytes)) return std::nullopt;
  return bytes;
}

/// Protobuf may happen to be UTF-8, but then it has control characters.
bool is_plain_text(std::string_view bytes) {
  const auto is_control = [](unsigned char c) {
    return c < ' ' && c != '\t' && c != '\n' && c != '\r';
  };
  return std::ranges::none_of(bytes, is_control) && is_utf8(bytes);
}

/// Appends the member `key`, or `key_base64` if the bytes are not text.
void append_bytes(std::string& line, std::string_view key, const std::string& bytes) {
  const bool is_text = is_plain_text(bytes);
  line += fmt::format(R"("{}{}":)", key, is_text ? "" : "_base64");
  append_json_string(line, is_text ? bytes : absl::Base64Escape(bytes));
}

Message read_message(const Parts& parts, const RecordingReader& reader) {
  const auto required = [&](std::string_view key, std::string_view kind, auto read) {
    const std::string_view text = member(parts, key);
    if (text.empty()) {
      throw InputError(reader.place(), fmt::format("the line has no '{}'; {}", key, kRemedy));
    }
    if (auto value = read(text)) return std::move(*value);
    throw InputError(reader.place(),
                     fmt::format("'{}' is {}, not {}; {}", key, in_quotes(text), kind, kRemedy));
  };
  const std::string_view retain = member(parts, "retain");
  const std::string_view qos = member(parts, "qos");
  const bool is_binary = !member(parts, "payload_base64").empty();
  Message message{.topic = required("topic", "a string", json_unquote),
                  .payload = is_binary ? required("payload_base64", "Base64", read_base64)
                                       : required("payload", "a string or JSON", read_payload),
                  .retained = retain == "1" || retain == "true",
                  .qos = qos == "2" ? 2 : static_cast<int>(qos == "1"),
                  .arrival = required("tst", "a time", read_arrival)};
  if (const auto properties = json_parts(member(parts, "properties"))) {
    message.response_topic = json_unquote(member(*properties, "response-topic")).value_or("");
    message.correlation =
        read_base64(member(*properties, "correlation-data_base64"))
            .value_or(json_unquote(member(*properties, "correlation-data")).value_or(""));
  }
  return message;
}

}  // namespace

bool is_recording(const InputFile& file) {
  return trimmed(file.head()).starts_with('{') || lower_case(file.name()).ends_with(".jsonl");
}

std::optional<Message> RecordingReader::next() {
  while (const auto raw = file_.read_line()) {
    const std::string_view line = trimmed(*raw);
    if (line.empty()) continue;
    if (const auto parts = json_parts(line); parts && line.starts_with('{')) {
      return read_message(*parts, *this);
    }
    if (file_.line_was_ended() || !line.starts_with('{')) {
      throw InputError(place(),
                       fmt::format("{} is not a JSON object; {}", in_quotes(line), kRemedy));
    }
    warning_ = place().say("the last line is cut off, and was skipped");
  }
  return std::nullopt;
}

void RecordingWriter::write(const Message& message) {
  line_ = fmt::format(R"({{"tst":"{}","topic":)", format_time(message.arrival));
  append_json_string(line_, message.topic);
  line_ += fmt::format(R"(,"qos":{},"retain":{:d},"payloadlen":{},)", message.qos, message.retained,
                       message.payload.size());
  if (!message.response_topic.empty() || !message.correlation.empty()) {
    line_ += R"("properties":{"response-topic":)";
    append_json_string(line_, message.response_topic);
    line_ += ',';
    append_bytes(line_, "correlation-data", message.correlation);
    line_ += "},";
  }
  append_bytes(line_, "payload", message.payload);
  line_ += "}\n";
  file_.write(line_);
}

}  // namespace twind::ingest
