// From a message's bytes to its readings, in each format (docs/performance.md).

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "ingest/payload/decoder.hpp"
#include "tests/support/sparkplug_bytes.hpp"

namespace twind::tools {
namespace {

/// Arguments: the readings in a message, and 0 for JSON, 1 for Sparkplug by alias or 2 by name.
void decoding(benchmark::State& timer) {
  namespace pb = sparkplug_bytes;
  constexpr std::uint64_t kSent = 1'772'359'200'000;
  const auto count = static_cast<std::uint64_t>(timer.range(0));
  const std::string topic = timer.range(1) == 0 ? "plant/edge1/" : "spBv1.0/plant/DDATA/edge1/";
  std::vector<ingest::Source> sources;
  std::vector<std::string> born, sent;
  std::string members;
  for (std::uint64_t i = 0; i < count; ++i) {
    const std::string name = fmt::format("speed{}", i);
    sources.push_back({.topic = topic + "{id}", .field = name});
    born.push_back(pb::named(name) + pb::alias(i) + pb::typed(10) + pb::real(0));
    sent.push_back((timer.range(1) == 1 ? pb::alias(i) : pb::named(name)) + pb::stamped(kSent) +
                   pb::real(171.25));
    members += fmt::format(R"(,"{}":171.25)", name);
  }
  ingest::Decoder decoder(sources);
  decoder.decode(
      {.topic = "spBv1.0/plant/DBIRTH/edge1/m", .payload = pb::payload(kSent, 255, born)});
  std::vector<ingest::Message> messages(256, {.topic = topic + "m"});
  for (std::uint64_t seq = 0; seq < messages.size(); ++seq) {
    messages[seq].payload = timer.range(1) == 0
                                ? fmt::format(R"({{"timestamp":{}{}}})", kSent + seq, members)
                                : pb::payload(kSent + seq, seq, sent);
  }
  std::uint8_t next = 0;
  for ([[maybe_unused]] auto message : timer) {
    if (decoder.decode(messages[next++]).readings.size() != count)
      timer.SkipWithError("readings were lost");
  }
}
BENCHMARK(decoding)->ArgsProduct({{2, 100}, {0, 1, 2}});

}  // namespace
}  // namespace twind::tools
