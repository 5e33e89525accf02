#include "tools/replay/replay.hpp"

#include <algorithm>
#include <cstdio>

#include <fmt/core.h>

#include "ingest/logs/json_text.hpp"
#include "ingest/logs/time_column.hpp"
#include "ingest/value.hpp"
#include "sim_core/text.hpp"
#include "tools/logging.hpp"
#include "tools/progress.hpp"
#include "tools/replay/flags.hpp"
#include "tools/replay/log_messages.hpp"
#include "tools/replay/recorded_messages.hpp"
#include "tools/replay/sinks.hpp"

namespace twind {
namespace {

/// The column that --time names, else the first that has a name.
std::size_t time_column(const CsvTable& table, const std::string& name) {
  if (!name.empty()) return table.column(name);
  const auto named = std::ranges::find_if_not(table.header(), &std::string::empty);
  return static_cast<std::size_t>(named - table.header().begin());
}

/// Spells the noisy columns as the file does, and gives the keys that the replay adds itself.
std::vector<std::string> resolve_noise(const CsvTable& table, const TimeColumn& times,
                                       Faults& faults) {
  std::vector<std::string> added{"timestamp"};
  for (Noise& noise : faults.noise) {
    const std::size_t column = table.column(noise.field);
    noise.field = table.header()[column];
    if (times.uses(column)) {
      throw InputError({"--noise"}, in_quotes(noise.field) + " is the time; use --jitter for that");
    }
    if (std::ranges::count(added, noise.field + "_true") > 0) {
      throw InputError({"--noise"}, in_quotes(noise.field) + " is named twice; give it one sd");
    }
    added.push_back(noise.field + "_true");
  }
  return added;
}

void require_numbers(const Log& log, const Noise& noise) {
  for (const TextCell& cell : log.texts) {
    if (log.names[cell.column] != noise.field) continue;
    if (parse_value(cell.text).kind == Value::Kind::missing) continue;
    throw InputError({"--noise"}, fmt::format("column {} holds {}; name a column of numbers",
                                              in_quotes(noise.field), in_quotes(cell.text)));
  }
}

/// One stray byte would make every payload that holds it invalid JSON.
void require_utf8(const Log& log, const std::string& file) {
  const auto check = [&](const std::string& text) {
    if (is_utf8(text)) return;
    throw InputError({file}, in_quotes(text) + " is not UTF-8; save the file as UTF-8");
  };
  for (const std::string& name : log.names) check(name);
  for (const TextCell& cell : log.texts) check(cell.text);
}

Log read_whole_log(InputFile file, const ReplayOptions& options, Faults& faults) {
  std::vector<std::string> expected{options.time};
  for (const Noise& noise : faults.noise) expected.push_back(noise.field);
  CsvTable table(std::move(file), expected);
  const std::size_t time = time_column(table, options.time);
  const TimeColumn times(table, time, {});
  const std::vector<std::string> added = resolve_noise(table, times, faults);

  LogRequest request{.keep_text = true};
  request.time.field = table.header()[time];
  request.time.format.date_order = read_date_order(options);
  for (std::size_t column = 0; column < table.header().size(); ++column) {
    const std::string& name = table.header()[column];
    if (name.empty() || times.uses(column) || std::ranges::count(added, name) > 0) continue;
    request.columns.push_back(name);
  }
  Log log = read_log(table, request);
  for (const Noise& noise : faults.noise) require_numbers(log, noise);
  require_utf8(log, table.place().file);
  return log;
}

/// Sends what `begin` makes of the start time, which comes only once the broker is there.
/// `length` is how long the log lasts, or zero if that is unknown.
void deliver(const std::function<MessageStream(Time)>& begin, Duration length,
             const ReplayOptions& options, const Faults& faults, const std::atomic<bool>& stop) {
  std::optional<MqttLink> link;
  if (options.out.empty()) {
    link.emplace(LinkOptions{.broker = options.broker});
    if (!wait_for_broker(*link, stop)) return;
  }
  const Time start = replay_start();
  Schedule schedule(begin(start), faults);
  Progress progress("Replaying");
  const auto messages = [&] {
    std::optional<Message> message = schedule();
    if (message && length > Duration{}) {
      progress.update(std::min(1.0, to_seconds(message->arrival - start) / to_seconds(length)));
    } else {
      progress.update();
    }
    return message;
  };
  const std::uint64_t count = link ? publish_paced(messages, *link, start, options.speed, stop)
                                   : write_recording(messages, options.out, stop);
  progress.wipe();
  tell(fmt::format("{} {} message{}{}", link ? "Published" : "Recorded", count,
                   count == 1 ? "" : "s", stop ? " before the stop" : ""));
}

void replay_recording(InputFile file, const ReplayOptions& options, const Faults& faults,
                      const std::atomic<bool>& stop) {
  if (options.assets > 1) {
    throw InputError({"--assets"}, "a recording keeps its own topics; use a CSV log for a fleet");
  }
  if (!options.topic.empty()) tell("--topic is not used: a recording keeps its own topics");
  RecordingReader reader(std::move(file));
  std::optional<RecordedMessages> messages;
  const std::string time_field = options.time.empty() ? "timestamp" : options.time;
  const auto begin = [&](Time start) {
    return MessageStream(std::ref(messages.emplace(reader, time_field, faults, start)));
  };
  deliver(begin, {}, options, faults, stop);
  if (!reader.warning().empty()) tell(reader.warning());
  if (!messages || stop) return;
  for (const std::string& field : messages->unseen_fields()) {
    tell(fmt::format("No payload has a field {}, so {}", in_quotes(field),
                     field == time_field ? "no stamp was moved; --time names the field of stamps"
                                         : "it got no noise"));
  }
}

}  // namespace

int replay(const ReplayOptions& options, const std::atomic<bool>& stop) {
  Faults faults = read_faults(options);
  std::optional<Progress> reading;  // Only a CSV log is read before the replay begins.
  InputFile file(options.log, [&](double share) {
    if (reading) reading->update(share);
  });
  if (is_recording(file)) {
    replay_recording(std::move(file), options, faults, stop);
    return 0;
  }
  check_topic(options);
  reading.emplace("Reading");
  const Log log = read_whole_log(std::move(file), options, faults);
  reading.reset();
  const auto begin = [&](Time start) {
    return MessageStream(LogMessages(log, options.topic, options.assets, faults, start));
  };
  deliver(begin, log.times.back() - log.times.front(), options, faults, stop);
  return 0;
}

}  // namespace twind
