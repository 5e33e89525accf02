// A libFuzzer target: under any of several mappings, any topic and payload give only finite
// readings with valid ids, and text that is safe to log. run.sh builds and starts it.

#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/sound_readings.hpp"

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
  if (!reads_soundly(decoder, message)) std::abort();
  return 0;
}
