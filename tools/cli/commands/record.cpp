#include <memory>
#include <stdexcept>

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "ingest/logs/recording.hpp"
#include "ingest/topics/topic_pattern.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/listen/listen.hpp"

namespace twind::tools {
namespace {

int record_topics(ListenOptions options) {
  for (std::string& topic : options.link.filters) {
    if (const auto fault = ingest::TopicPattern::fault(topic)) throw InputError({"TOPIC"}, *fault);
    topic = ingest::TopicPattern(topic).filter();
  }
  options.link.filters = ingest::without_covered(options.link.filters);
  ingest::RecordingWriter writer("-");
  std::uint64_t count = 0;
  const std::uint64_t lost = listen_to_broker(
      options, [&](const std::vector<ingest::Message>& messages, ingest::MqttLink&) {
        for (const ingest::Message& message : messages) writer.write(message);
        writer.finish();
        count += messages.size();
        return true;
      });
  if (lost > 0) {
    throw std::runtime_error(fmt::format(
        "{} messages were recorded, and {} lost because the output was too slow; write to a file",
        count, lost));
  }
  spdlog::info("recorded {} message{}", count, count == 1 ? "" : "s");
  return 0;
}

}  // namespace

Command record_command() {
  const auto options = std::make_shared<ListenOptions>();
  std::vector<Flag> flags{
      {"TOPIC", &options->link.filters, "Topics, which may hold + and #", true},
      {"--for D", &options->length, "End after this long, and not only on Ctrl-C"}};
  add_connection_flags(flags, *options);
  return {
      .name = "record",
      .summary = "Write a broker's messages as a recording, for the commands that read a log",
      .example = "twind record 'plant/#' --for 10min > run.jsonl",
      .flags = std::move(flags),
      .run = [options] { return record_topics(*options); },
  };
}

}  // namespace twind::tools
