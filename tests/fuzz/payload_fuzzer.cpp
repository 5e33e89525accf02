// A libFuzzer target: under any of several mappings, any topic and payload give only finite
// readings with valid ids, and text that is safe to log. run.sh builds and starts it.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "ingest/payload/decoder.hpp"
#include "ingest/topics/topic_pattern.hpp"

namespace twind {
namespace {

std::vector<ingest::Decoder> decoders_of_each_kind() {
  std::vector<ingest::Decoder> all;
  const auto add = [&](const ingest::Source& source,
                       const std::optional<std::string>& id_field = {}) {
    all.emplace_back(std::vector{source}, id_field);
  };
  add({.topic = "#", .field = "v"});
  add({.topic = "p/{id}", .field = "/a/0/v", .scale = 1e300, .invalid = {85}});
  add({.topic = "#", .field = "/{id}/v", .time = {.format = {.unit = ingest::StampUnit::ms}}});
  add({.topic = "#", .field = "v", .each = "/a", .where = {{"id", "tag-{id}"}, {"q", true}}});
  add({.topic = "#", .field = "v", .words = {{"running", 0}, {"failed", 1}}}, "id");
  add({.topic = "#",
       .field = "v",
       .time = {.format = {.zone = ingest::load_zone("America/Denver").value(),
                           .date_order = ingest::DateOrder::day_first}}});
  return all;
}

bool is_one_line(std::string_view text) {
  return std::ranges::none_of(text, [](unsigned char c) { return c < ' '; });
}

bool is_sound(const ingest::Reading& reading) {
  return (reading.id.empty() || ingest::valid_id(reading.id)) &&
         std::isfinite(reading.value.value_or(0)) &&
         (!reading.stamp || reading.stamp->time <= kLatestTime);
}

}  // namespace
}  // namespace twind

// The input is a byte that picks the mapping, the topic, a line end and the payload.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace twind;
  static std::vector<ingest::Decoder> decoders = decoders_of_each_kind();
  if (size == 0) return 0;
  const std::string text(data + 1, data + size);
  const std::size_t end = text.find('\n');
  const ingest::Message message{.topic = text.substr(0, end), .payload = text.substr(end + 1)};
  ingest::Decoder& decoder = decoders[data[0] % decoders.size()];
  const ingest::Decoded& decoded = decoder.decode(message);
  if (decoded.outcome == ingest::Outcome::not_ours) return 0;
  if (!std::ranges::all_of(decoded.readings, is_sound) || !is_one_line(decoded.reason) ||
      !is_one_line(decoder.last_fields(0))) {
    std::abort();
  }
  return 0;
}
