#include "tools/replay/replay.hpp"

#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ingest/logs/json_text.hpp"
#include "tests/support/client.hpp"
#include "tests/support/sparkplug_bytes.hpp"
#include "tools/process/private_broker.hpp"
#include "tools/replay/log_messages.hpp"
#include "tools/replay/recorded_messages.hpp"
#include "tools/replay/schedule.hpp"

namespace twind::tools {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

constexpr Time kStart{1'772'359'200s};  // 2026-03-01T10:00:00Z
const std::atomic<bool> kGoOn{false};

std::vector<ingest::Message> all_of(const MessageStream& stream) {
  std::vector<ingest::Message> messages;
  while (auto message = stream()) messages.push_back(std::move(*message));
  return messages;
}

/// A log at 100 Hz whose column `n` is the number of the row.
std::vector<ingest::Message> play(int rows, const Faults& faults, int assets = 1) {
  ingest::Log log{.names = {"n"}, .columns = {{}}};
  for (int row = 0; row < rows; ++row) {
    log.times.emplace_back(5s + row * 10ms);
    log.columns[0].push_back(row);
  }
  return all_of(Schedule(LogMessages(log, "m/{id}", assets, faults, kStart), faults));
}

double field(const ingest::Message& message, std::string_view key) {
  const std::vector<ingest::JsonPart> parts = ingest::json_parts(message.payload).value();
  const auto part = std::ranges::find(parts, key, &ingest::JsonPart::key);
  return part == parts.end() ? std::nan("") : std::stod(std::string(part->value));
}

double delay(const ingest::Message& message) {
  return to_seconds(message.arrival - kStart) - field(message, "n") / 100;
}

template <typename Function>
double mean(const std::vector<ingest::Message>& messages, Function of) {
  double sum = 0;
  for (const ingest::Message& message : messages) sum += of(message);
  return sum / static_cast<double>(messages.size());
}

TEST(Schedule, StampsKeepTheSpacingAndTakeTheClockOffset) {
  const auto messages = play(2, {.clock_offset = -1s});
  EXPECT_EQ(messages.at(1).payload, R"({"timestamp":"2026-03-01T09:59:59.010Z","n":1})");
  EXPECT_EQ(messages.at(1).arrival, kStart + 10ms);
}

// The bounds below are four standard errors.
TEST(Schedule, FaultsHaveTheirStatedRates) {
  const auto jittered = play(10'000, {.jitter = 100ms});
  EXPECT_TRUE(std::ranges::is_sorted(jittered, {}, &ingest::Message::arrival));
  EXPECT_NEAR(mean(jittered, delay), 0.05, 4 * 0.1 / std::sqrt(12 * 10'000));
  EXPECT_TRUE(std::ranges::all_of(jittered, [](const ingest::Message& message) {
    return std::abs(delay(message) - 0.05) <= 0.05;
  }));
  EXPECT_NEAR(static_cast<double>(play(10'000, {.drop = 0.1}).size()), 9000, 120);
  EXPECT_NEAR(static_cast<double>(play(10'000, {.duplicate = 0.1}).size()), 11'000, 120);
  EXPECT_NEAR(mean(play(10'000, {.late_share = 0.1, .late_by = 2s}),
                   [](const ingest::Message& message) { return delay(message) > 1e-6; }),
              0.1, 0.012);
}

TEST(Schedule, NoiseHasItsSdAndIgnoresOtherFaults) {
  Faults faults{.noise = {{"n", 2}}};
  const auto calm = play(5000, faults, 2);
  const auto squared_error = [](const ingest::Message& message) {
    return std::pow(field(message, "n") - field(message, "n_true"), 2);
  };
  EXPECT_NEAR(mean(calm, squared_error), 4, 4 * 4 * std::sqrt(2.0 / 10'000));
  EXPECT_NE(calm[0].payload, calm[1].payload);
  faults.drop = faults.duplicate = 0.2;
  faults.jitter = 1s;
  for (const ingest::Message& message : play(100, faults, 3)) {
    if (message.topic == "m/3") continue;
    const auto row = static_cast<std::size_t>(field(message, "n_true"));
    EXPECT_EQ(message.payload, calm[2 * row + (message.topic == "m/2" ? 1 : 0)].payload);
  }
  faults.seed = 2;
  faults.drop = 0;
  faults.jitter = {};
  EXPECT_NE(play(1, faults).at(0).payload, calm[0].payload);
}

TEST(Schedule, AnOutageLosesItsMessagesOrSendsThemAtItsEnd) {
  Faults faults{.outages = {{20ms, 20ms}, {10ms, 15ms}}};
  const auto sent = [&] {
    std::vector<std::string> rows;
    for (const ingest::Message& message : play(5, faults)) {
      rows.push_back(std::to_string(std::lround(field(message, "n"))) + "@" +
                     exact_seconds(message.arrival - kStart));
    }
    return rows;
  };
  EXPECT_THAT(sent(), ElementsAre("0@0", "4@0.04"));
  faults.backlog = true;
  EXPECT_THAT(sent(), ElementsAre("0@0", "1@0.04", "2@0.04", "3@0.04", "4@0.04"));
}

/// A message that was recorded a day before kStart, as it is replayed.
ingest::Message replayed(const std::string& topic, const std::string& payload) {
  const TempFolder folder;
  ingest::RecordingWriter writer(folder.file("r.jsonl"));
  writer.write({.topic = topic, .payload = payload, .arrival = kStart - 24h + 120ms});
  writer.finish();
  ingest::RecordingReader reader{ingest::InputFile(folder.file("r.jsonl"))};
  return RecordedMessages(reader, "t", {}, kStart)().value();
}

TEST(RecordedMessages, SparkplugStampsMoveAndNothingElseDoes) {
  namespace pb = sparkplug_bytes;
  constexpr std::uint64_t kThen = 1'772'272'800'100, kDay = 86'400'000;
  const auto sent_at = [&](std::uint64_t time) {
    const std::string date = pb::named("serviced") + pb::typed(13) + pb::field(11, kThen);
    return pb::payload(time, 3,
                       {pb::alias(1) + pb::stamped(time - 5) + pb::quality(192) + pb::real(4), date,
                        pb::named("uptime") + pb::stamped(1500) + pb::single(2),
                        pb::named("pump") + pb::members({pb::named("a") + pb::stamped(time - 9)})});
  };
  const std::string topic = "spBv1.0/g/DDATA/n/d", cut = sent_at(kThen).substr(0, 20);
  EXPECT_EQ(replayed(topic, sent_at(kThen)).payload, sent_at(kThen + kDay));
  EXPECT_EQ(replayed(topic, cut).payload, cut);
}

TEST(RecordedMessages, StampsMoveWithTheArrivalsAndKeepTheirForm) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"t": "2026-02-28T10:00:00.100Z", "x":1.10})",
       R"({"t": "2026-03-01T10:00:00.100Z", "x":1.10})"},
      {R"({"t":"2026-02-28T03:00:00"})", R"({"t":"2026-03-01T03:00:00.000"})"},
      {R"({"v":[{"t":1772272800100},{"t":"1772272800.25"}]})",
       R"({"v":[{"t":1772359200100},{"t":"1772359200.25"}]})"},
      {R"([{"t":1772272800100000001}])", R"([{"t":1772359200100000001}])"},
      {R"({"t":"2026-02-28T10:00:00Z","date":"2026-02-28T10:00:00Z"})",
       R"({"t":"2026-03-01T10:00:00.000Z","date":"2026-03-01T10:00:00.000Z"})"},
      {R"({"t":12.5})", R"({"t":12.5})"},
      {"m,id=a x=1,s=\"a 5\" 1772272800100000001\r\nm x=2\nm x=3 1772272801\n",
       "m,id=a x=1,s=\"a 5\" 1772359200100000001\r\nm x=2\nm x=3 1772359201\n"},
      {"ON", "ON"}};
  for (const auto& [before, after] : cases) {
    const ingest::Message message = replayed("a", before);
    EXPECT_EQ(message.payload, after);
    EXPECT_EQ(message.arrival, kStart + 120ms);
  }
}

std::vector<ingest::Message> recorded(const std::string& path) {
  ingest::RecordingReader reader{ingest::InputFile(path)};
  return all_of([&] { return reader.next(); });
}

TEST(Replay, WritesARecordingThatReplaysInTurn) {
  const TempFolder folder;
  const std::string log = folder.write("log.csv", "t;Speed;status\n2;;007\n0;1,5;off\n");
  replay({.log = log, .topic = "a", .speed = 10, .out = folder.file("1.jsonl")}, kGoOn);
  const auto messages = recorded(folder.file("1.jsonl"));
  ASSERT_EQ(messages.size(), 2);
  EXPECT_THAT(messages[0].payload, EndsWith(R"(Z","Speed":1.5,"status":"off"})"));
  EXPECT_THAT(messages[1].payload, EndsWith(R"(Z","status":"007"})"));
  EXPECT_EQ(messages[1].arrival - messages[0].arrival, 2s);

  replay({.log = folder.file("1.jsonl"), .noise = {"Speed=1"}, .out = folder.file("2.jsonl")},
         kGoOn);
  const ingest::Message noisy = recorded(folder.file("2.jsonl")).at(0);
  EXPECT_EQ(field(noisy, "Speed_true"), 1.5);
  EXPECT_NE(field(noisy, "Speed"), 1.5);
}

TEST(Replay, NamesTheFlagThatIsWrong) {
  const TempFolder folder;
  const std::string log = folder.write("log.csv", "t,speed,status\n0,1,idle\n");
  std::vector<std::pair<ReplayOptions, std::string>> cases{
      {{}, "--topic"},
      {{.topic = "a/#"}, "--topic"},
      {{.topic = "a", .assets = 2}, "{id}"},
      {{.topic = "a", .time = "when"}, "no column 'when'"},
      {{.topic = "a", .date_order = "ydm"}, "--date-order"},
      {{.topic = "a", .noise = {"sped=1"}}, "did you mean 'speed'?"},
      {{.topic = "a", .noise = {"status=1"}}, "'idle'"},
      {{.noise = {"speed"}}, "COLUMN=SD"},
      {{.speed = 0}, "--speed"},
      {{.jitter = "soon"}, "--jitter"},
      {{.drop = 5}, "--drop"},
      {{.outages = {"10s"}}, "START:LENGTH"},
      {{.backlog = true}, "--outage"},
      {{.late = "2:1s"}, "--late"},
      {{.out = log}, "the log itself"}};
  for (auto& [options, message] : cases) {
    options.log = log;
    if (options.out.empty()) options.out = folder.file("out.jsonl");
    const auto attempt = [&given = options] { replay(given, kGoOn); };
    EXPECT_THAT(attempt, testing::ThrowsMessage<InputError>(HasSubstr(message)));
  }
}

TEST(Replay, RefusesTextThatJsonCannotHold) {
  const TempFolder folder;
  const ReplayOptions options{.log = folder.write("log.csv", "t,\xB0\n0,1\n"),
                              .topic = "a",
                              .out = folder.file("out.jsonl")};
  EXPECT_THAT([&] { replay(options, kGoOn); },
              testing::ThrowsMessage<InputError>(HasSubstr("UTF-8")));
}

TEST(Replay, ABrokerDeliversEveryRowInOrder) {
  const PrivateBroker broker;
  Client client(broker.url(), {"m/1"});
  std::string text = "t,n\n";
  for (int row = 0; row < 500; ++row)
    text += std::to_string(row) + "," + std::to_string(row) + "\n";
  const TempFolder folder;
  replay({.log = folder.write("log.csv", text),
          .topic = "m/{id}",
          .broker = broker.url(),
          .speed = 5000},
         kGoOn);
  for (int row = 0; row < 500; ++row) ASSERT_EQ(field(client.wait_for("m/1").value(), "n"), row);
}

}  // namespace
}  // namespace twind::tools
