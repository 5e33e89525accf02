#include "tools/replay/replay.hpp"

#include <memory>

#include "service/files/twin_file.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/stop_signal.hpp"

namespace twind::tools {
namespace {

struct ReplayFlags : ReplayOptions {
  std::string twin;
};

ReplayOptions with_twin(const ReplayFlags& flags) {
  ReplayOptions options = flags;
  if (flags.twin.empty()) return options;
  const auto spec = service::load_twin(flags.twin, service::TwinUse::csv);
  options.sources = spec->sources;
  options.id_field = spec->id_field.value_or("");
  return options;
}

std::vector<Flag> replay_flags(ReplayFlags& options) {
  return {
      {"LOG", &options.log, "A CSV file or a recording (.jsonl); - is standard input", true},
      {"--topic T", &options.topic, "Where rows go; a recording keeps its own topics"},
      {"--broker URL", &options.broker, "The MQTT broker"},
      {"--twin FILE", &options.twin, "Read the log, and shape the messages, as this twin does"},
      {"--time COLUMN", &options.time, "The column that paces the rows"},
      {"--date-order ORDER", &options.date_order, "dmy, mdy or ymd, for dates such as 3/1/2026"},
      {"--speed X", &options.speed, "Play X times as fast as it was logged"},
      {"--assets N", &options.assets, "Send every row as N assets, filling {id} in the topic"},
      {"--noise COLUMN=SD", &options.noise, "Add noise, and send the clean value as COLUMN_true"},
      {"--jitter D", &options.jitter, "Delay each message by up to D"},
      {"--drop P", &options.drop, "Lose each message with chance P"},
      {"--duplicate P", &options.duplicate, "Send each message twice with chance P"},
      {"--late P:D", &options.late, "Hold each message back for up to D with chance P"},
      {"--outage START:LENGTH", &options.outages, "Send nothing for a while; may be repeated"},
      {"--backlog", &options.backlog, "After an outage, send what it held up"},
      {"--clock-offset D", &options.clock_offset,
       "Stamp from a clock that is D ahead (-D: behind)"},
      {"--seed N", &options.seed, "The seed of the noise and the faults"},
      {"--out FILE", &options.out, "Write a recording at once instead; - is standard output"},
  };
}

}  // namespace

Command replay_command() {
  const auto options = std::make_shared<ReplayFlags>();
  return {
      .name = "replay",
      .summary = "Publish a log to a broker as if it were live, with faults if you like",
      .example = "twind replay motor.csv --topic plant/motor1/telemetry --noise speed=2",
      .flags = replay_flags(*options),
      .run = [options] { return replay(with_twin(*options), stop_signal()); },
  };
}

}  // namespace twind::tools
