// A libFuzzer target: any run of Sparkplug messages gives only finite readings with valid ids, and
// text that is safe to log; and restamping keeps every metric. run.sh builds and starts it.

#include <array>
#include <cstdint>
#include <cstdlib>

#include "ingest/sparkplug/network.hpp"
#include "ingest/sparkplug/payload.hpp"
#include "ingest/sparkplug/restamp.hpp"
#include "tests/fuzz/sound_readings.hpp"

namespace {

bool restamps_soundly(const std::string& bytes) {
  namespace sparkplug = twind::ingest::sparkplug;
  const auto moved = sparkplug::restamped(bytes, [](std::uint64_t was) { return was + 1; });
  sparkplug::Payload before, after;
  return !moved || (before.parse(bytes) && after.parse(*moved) &&
                    before.metrics.size() == after.metrics.size());
}

}  // namespace

// Each message of the input is a byte that picks its topic, a byte with its size, and the payload.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace twind;
  constexpr std::array kTopics{"DBIRTH/n/d", "DDATA/n/d", "DDEATH/n/d", "DDATA/n/e",
                               "NBIRTH/n",   "NDATA/n",   "NDEATH/n",   "NCMD/n"};
  const auto network = std::make_shared<ingest::sparkplug::Network>();
  ingest::Decoder decoder(
      {{.topic = "spBv1.0/g/DDATA/n/{id}", .field = "v", .scale = 1e300, .invalid = {85}},
       {.topic = "spBv1.0/g/DDATA/n/{id}", .field = "m/v", .words = {{"on", 1}, {"2", 0}}},
       {.topic = "spBv1.0/#", .field = "{id}/v"}},
      {}, network);
  const std::string bytes(data, data + size);
  Time now;
  for (std::size_t at = 0; at + 2 <= size; at += 2 + data[at + 1]) {
    const ingest::Message message{
        .topic = std::string("spBv1.0/g/") + kTopics.at(data[at] % kTopics.size()),
        .payload = bytes.substr(at + 2, data[at + 1]),
        .arrival = now += std::chrono::seconds(1)};
    if (data[at] == UINT8_MAX) network->resynchronise(now);
    if (!reads_soundly(decoder, message) || !restamps_soundly(message.payload)) std::abort();
    network->take_requests(now);
  }
  return 0;
}
