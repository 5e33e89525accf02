#include "tools/replay/replay.hpp"

#include <algorithm>
#include <cstdio>

#include <fmt/core.h>

#include "ingest/logs/json_text.hpp"
#include "ingest/logs/time/time_search.hpp"
#include "ingest/payload/value.hpp"
#include "sim_core/base/text.hpp"
#include "tools/cli/logging.hpp"
#include "tools/cli/progress.hpp"
#include "tools/replay/flags.hpp"
#include "tools/replay/log_messages.hpp"
#include "tools/replay/recorded_messages.hpp"
#include "tools/replay/sinks.hpp"
#include "tools/replay/twin_shape.hpp"

namespace twind::tools {
namespace {

/// Spells the noisy columns as the file does, and gives the keys that the replay adds itself.
std::vector<std::string> resolve_noise(const ingest::CsvTable& table,
                                       const std::optional<ingest::TimeColumns>& times,
                                       Faults& faults) {
  std::vector<std::string> added{"timestamp"};
  for (Noise& noise : faults.noise) {
    const std::size_t column = table.column(noise.field);
    noise.field = table.header()[column];
    if (times && times->uses(column)) {
      throw InputError({"--noise"}, in_quotes(noise.field) + " is the time; use --jitter for that");
    }
    if (std::ranges::count(added, noise.field + "_true") > 0) {
      throw InputError({"--noise"}, in_quotes(noise.field) + " is named twice; give it one sd");
    }
    added.push_back(noise.field + "_true");
  }
  return added;
}

void require_numbers(const ingest::Log& log, const Noise& noise) {
  for (const ingest::TextCell& cell : log.texts) {
    if (log.names[cell.column] != noise.field) continue;
    if (ingest::parse_value(cell.text).kind == ingest::Value::Kind::missing) continue;
    throw InputError({"--noise"}, fmt::format("column {} holds {}; name a column of numbers",
                                              in_quotes(noise.field), in_quotes(cell.text)));
  }
}

/// One stray byte would make every payload that holds it invalid JSON.
void require_utf8(const ingest::Log& log, const std::vector<std::string>& time_names,
                  const std::string& file) {
  const auto check = [&](const std::string& text) {
    if (is_utf8(text)) return;
    throw InputError({file}, in_quotes(text) + " is not UTF-8; save the file as UTF-8");
  };
  for (const std::string& name : log.names) check(name);
  for (const std::string& name : time_names) check(name);
  for (const ingest::TextCell& cell : log.texts) check(cell.text);
}

ingest::CsvTable open_table(ingest::InputFile file, const ReplayOptions& options,
                            const Faults& faults) {
  std::vector<std::string> expected{options.time};
  for (const Noise& noise : faults.noise) expected.push_back(noise.field);
  for (const ingest::Source& source : options.sources) {
    expected.insert(expected.end(),
                    {ingest::last_part(source.field), ingest::last_part(source.time.field)});
  }
  const ingest::CsvSettings settings =
      options.sources.empty()
          ? ingest::CsvSettings{.home = "in a twin file, and give that as --twin"}
          : ingest::CsvSettings{options.sources.front().decimal_mark};
  return ingest::CsvTable(std::move(file), expected, settings);
}

/// Adds the names of the columns that hold the time to `time_names`.
ingest::Log read_whole_log(ingest::InputFile file, const ReplayOptions& options, Faults& faults,
                           std::vector<std::string>& time_names) {
  ingest::CsvTable table = open_table(std::move(file), options, faults);
  ingest::LogRequest request{.time = ingest::common_time(options.sources, table),
                             .keep_text = true};
  if (!options.time.empty()) {
    request.time = {.field = table.header()[table.column(options.time)],
                    .format = request.time.format};
  }
  if (!options.date_order.empty()) request.time.format.date_order = read_date_order(options);
  std::optional<ingest::TimeColumns> times;
  if (request.time.kind != ingest::TimeSource::Kind::period)
    times = ingest::find_time_columns(table, request.time, {});
  const std::vector<std::string> added = resolve_noise(table, times, faults);

  for (std::size_t column = 0; column < table.header().size(); ++column) {
    const std::string& name = table.header()[column];
    if (name.empty() || std::ranges::count(added, name) > 0) continue;
    (times && times->uses(column) ? time_names : request.columns).push_back(name);
  }
  ingest::Log log = ingest::read_log(table, request);
  for (const Noise& noise : faults.noise) require_numbers(log, noise);
  require_utf8(log, time_names, table.place().file);
  return log;
}

/// Sends what `begin` makes of the start time, which comes only once the broker is there.
/// `length` is how long the log lasts, or zero if that is unknown.
void deliver(const std::function<MessageStream(Time)>& begin, Duration length,
             const ReplayOptions& options, const Faults& faults, const std::atomic<bool>& stop) {
  std::optional<ingest::MqttLink> link;
  if (options.out.empty()) {
    link.emplace(ingest::LinkOptions{.broker = options.broker});
    if (!wait_for_broker(*link, stop)) return;
  }
  const Time start = replay_start();
  Schedule schedule(begin(start), faults);
  Progress progress("Replaying");
  const auto messages = [&] {
    std::optional<ingest::Message> message = schedule();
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

void replay_recording(ingest::InputFile file, const ReplayOptions& options, const Faults& faults,
                      const std::atomic<bool>& stop) {
  if (options.assets > 1) {
    throw InputError({"--assets"}, "a recording keeps its own topics; use a CSV log for a fleet");
  }
  if (!options.topic.empty()) tell("--topic is not used: a recording keeps its own topics");
  ingest::RecordingReader reader(std::move(file));
  std::optional<RecordedMessages> messages;
  const ingest::TimeSource time =
      options.sources.empty() ? ingest::TimeSource() : options.sources.front().time;
  const std::string time_field = options.time.empty() ? time.field : options.time;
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
  ingest::InputFile file(options.log, [&](double share) {
    if (reading) reading->update(share);
  });
  if (ingest::is_recording(file)) {
    replay_recording(std::move(file), options, faults, stop);
    return 0;
  }
  check_topic(options);
  reading.emplace("Reading");
  std::vector<std::string> time_names;
  const ingest::Log log = read_whole_log(std::move(file), options, faults, time_names);
  reading.reset();
  tell_remarks(log.notes, {});
  const auto begin = [&](Time start) {
    const LogMessages rows(log, options.topic, options.assets, faults, start, time_names);
    return shaped_for_twin(rows, log.names, options);
  };
  deliver(begin, log.times.back() - log.times.front(), options, faults, stop);
  return 0;
}

}  // namespace twind::tools
