#include "ingest/payload/decoder.hpp"

#include <cmath>
#include <random>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "ingest/payload/json_document.hpp"
#include "ingest/topics/topic_pattern.hpp"
#include "sim_core/base/input_error.hpp"

namespace twind::ingest {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A message's readings as "id:signal=value@stamp ...", then "! reason" if it is malformed.
std::string read(Decoder& decoder, std::string payload, std::string topic = "t") {
  const Message message{.topic = std::move(topic), .payload = std::move(payload)};
  const Decoded& decoded = decoder.decode(message);
  if (decoded.outcome == Outcome::not_ours) return "not ours";
  std::string text;
  for (const Reading& reading : decoded.readings) {
    if (!text.empty()) text += ' ';
    if (!reading.id.empty()) text += fmt::format("{}:", reading.id);
    text += fmt::format("{}=", reading.signal);
    text += reading.value ? fmt::format("{}", *reading.value) : "missing";
    if (reading.stamp) text += "@" + exact_seconds(reading.stamp->time.time_since_epoch());
  }
  return decoded.outcome == Outcome::malformed ? text + "! " + decoded.reason : text;
}

Source field(std::string name, std::string time = "timestamp") {
  return {.topic = "t", .field = std::move(name), .time = {.field = std::move(time)}};
}

std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

TEST(Decoder, EachSignalHearsItsOwnTopic) {
  Decoder decoder(
      {{.topic = "tank/level", .field = "level"}, {.topic = "tank/pump", .field = "pump"}});
  EXPECT_EQ(read(decoder, "ON", "tank/pump"), "1=1");
  EXPECT_EQ(read(decoder, "1", "tank/door"), "not ours");
  EXPECT_EQ(decoder.last_fields(0), "none, only a bare value");
  EXPECT_THAT(decoder.matching("tank/pump"), testing::ElementsAre(decoder.topic_of(1)));
  EXPECT_NE(decoder.topic_of(0), decoder.topic_of(1));
}

TEST(Decoder, AnElementFallsBackOnTheMessageRoundIt) {
  Decoder decoder({{.topic = "t", .field = "v", .each = "x"}}, "asset");
  EXPECT_EQ(read(decoder, R"({"asset":"a","timestamp":5,"x":[{"v":1},{"v":2,"asset":8}]})"),
            "a:0=1@5 8:0=2@5");
  EXPECT_EQ(decoder.last_fields(0), "'v', 'asset' in 'x'");
  EXPECT_THAT(read(decoder, R"({"x":[{"v":1}]})"), HasSubstr("! no id: the message lacks"));
  EXPECT_THAT(read(decoder, R"({"x":{}})"), HasSubstr("`each` needs an array"));
  EXPECT_EQ(read(decoder, R"({"y":[{"v":1}]})"), "");
  EXPECT_EQ(decoder.last_fields(0), "'/y/0/v', and nothing in 'x' for `each`");
}

TEST(Decoder, WordsForNoValueAreMissingAndSpareTheOtherFields) {
  Decoder decoder({field("a"), field("b")});
  for (const std::string word :
       {"NaN", "nan", "None", "null", "inf", "-Infinity", "1e999", "\"\"", "\"unavailable\""}) {
    EXPECT_EQ(read(decoder, R"({"note":"\" NaN\\","a": )" + word + R"(,"b":True})"),
              "0=missing 1=1");
    EXPECT_EQ(read(decoder, word), "0=missing 1=missing");
  }
  EXPECT_EQ(read(decoder, ""), "0=missing 1=missing");
  EXPECT_EQ(read(decoder, "\xef\xbb\xbf{\"a\":1,\"a\":2}\r\n" + std::string(1, '\0')), "0=2");
}

TEST(Decoder, StampsKeepEveryDigit) {
  Decoder decoder({field("a")});
  for (const std::string stamp :
       {"1772359205123456789", "1772359205.123456789", "\"1772359205123.456789\""}) {
    EXPECT_EQ(read(decoder, R"({"a":1,"timestamp":)" + stamp + "}"), "0=1@1772359205.123456789");
  }
  EXPECT_EQ(read(decoder, R"({"a":1,"timestamp":null})"), "0=1");
  Decoder by_arrival({{.topic = "t", .field = "a", .time = {.kind = TimeSource::Kind::arrival}}});
  EXPECT_EQ(read(by_arrival, R"({"a":1,"timestamp":"noon"})"), "0=1");
}

TEST(Decoder, SignalsThatShareAStampKeepTheirOwnFormats) {
  Source in_ms = field("a");
  in_ms.time.format.unit = StampUnit::ms;
  Decoder decoder({field("a"), in_ms, in_ms});
  EXPECT_EQ(read(decoder, R"({"a":1,"timestamp":500})"), "0=1@500 1=1@0.5 2=1@0.5");
  EXPECT_EQ(read(decoder, R"({"a":1,"timestamp":700})"), "0=1@700 1=1@0.7 2=1@0.7");
}

TEST(Decoder, ScalesWhatIsValid) {
  Decoder decoder({{.topic = "t", .field = "a", .scale = 10, .offset = 1, .invalid = {85, -127}}});
  EXPECT_EQ(read(decoder, "[2, 85, -127, 1e308, 8.5]"), "0=21 0=missing 0=missing 0=missing 0=86");
}

TEST(Decoder, AStatusIsOneOfItsWords) {
  Decoder decoder({{.topic = "t", .field = "s", .words = {{"failed", 1}, {"off", 2}}}});
  EXPECT_EQ(read(decoder, R"([{"s":"FAILED"},{"s":"off"},{"s":null}])"), "0=1 0=2 0=missing");
  EXPECT_EQ(read(decoder, R"({"s":1})"), "! 's' holds '1', which is not one of 'failed', 'off'");
}

TEST(Decoder, PointersEscapeAndIndex) {
  Decoder keys({field("/a~1b/~01/1"), field("a/b")});
  EXPECT_EQ(read(keys, R"({"a/b":{"~1":[4,5]}})"),
            "0=5! 'a/b' holds an object, which is not a number");
  EXPECT_EQ(keys.last_fields(0), "'/a~1b/~01/0'");
  Decoder pairs({field("/1", "/0")});
  EXPECT_EQ(read(pairs, "[7, 41.5]"), "0=41.5@7");
  EXPECT_EQ(read(pairs, "[[7, 41.5], [8, 42]]"), "0=41.5@7 0=42@8");
  Decoder first({field("/0/a")});
  EXPECT_EQ(read(first, R"([{"a":1},{"a":2}])"), "0=1");
}

TEST(Decoder, IdsComeFromTopicsAndKeys) {
  Decoder by_topic({Source{.topic = "plant/pump-{id}/#", .field = "{id}_flow"}});
  EXPECT_EQ(read(by_topic, R"({"7_flow":1,"8_flow":2})", "plant/pump-7/data"), "7:0=1");
  EXPECT_THAT(read(by_topic, "1", "plant/pump-_service"), HasSubstr("! bad id '_service'"));
  EXPECT_THAT(by_topic.filters(), ElementsAre("plant/+/#"));

  Decoder by_key({field("/{id}/v", "/{id}/t")});
  EXPECT_EQ(read(by_key, R"({"a":{"v":1,"t":5},"site":"x","b":{"v":2,"t":6}})"), "a:0=1@5 b:0=2@6");
  EXPECT_THAT(read(by_key, R"({"a/b":{"v":1},"c":{"v":2}})"), HasSubstr("c:0=2! bad id 'a/b'"));
  EXPECT_EQ(read(by_key, "1"), "");

  Decoder flat({field("{id}")});
  EXPECT_EQ(read(flat, R"({"timestamp":5,"a":1})"), "a:0=1@5");
}

TEST(Decoder, SaysWhatIsWrongWithAPayload) {
  Decoder decoder({field("a")});
  EXPECT_EQ(read(decoder, R"({"a":1)"), R"(! bad JSON, cut short near '{"a":1')");
  EXPECT_EQ(decoder.last_fields(0), "none");
  EXPECT_EQ(read(decoder, "{'a':\n1}"), R"(! bad JSON near '{'a':\x0a1}')");
  EXPECT_EQ(read(decoder, "online"), "! the payload holds 'online', which is not a number");
  EXPECT_THAT(read(decoder, "{}" + std::string(1, '\0') + "{}"), HasSubstr("zero byte"));
  EXPECT_THAT(read(decoder, R"({"a":1,"timestamp":"noon"})"), HasSubstr("! unreadable stamp"));
  EXPECT_THAT(read(decoder, R"({"a":1,"timestamp":"3/1/2026"})"), HasSubstr("day or the month"));
  EXPECT_EQ(read(decoder, R"({"a":1})"), "0=1");
}

TEST(Decoder, HoldsItsLimits) {
  Decoder decoder({field("a")});
  const auto nested = [](std::size_t depth) { return repeated("[", depth) + repeated("]", depth); };
  EXPECT_EQ(read(decoder, nested(kMaxPayloadDepth)), "");
  EXPECT_THAT(read(decoder, nested(kMaxPayloadDepth + 1)), HasSubstr("nested more than"));
  EXPECT_THAT(read(decoder, std::string(kMaxPayloadBytes + 1, '1')), HasSubstr("the limit is"));
  EXPECT_THAT(read(decoder, "[" + repeated("0,", kMaxPayloadValues) + "0]"), HasSubstr("values"));

  const Message batch{.topic = "t", .payload = "[" + repeated("0,", kMaxReadingsPerMessage) + "0]"};
  const Decoded& decoded = decoder.decode(batch);
  EXPECT_EQ(decoded.readings.size(), kMaxReadingsPerMessage);
  EXPECT_EQ(decoded.outcome, Outcome::malformed);

  // Each signal has an `each` of its own, and looks for it in every message of the batch.
  std::vector<Source> apart;
  apart.reserve(3000);
  for (int i = 0; i < 3000; ++i)
    apart.push_back({.topic = "t", .field = "v", .each = fmt::format("e{}", i)});
  Decoder searching(apart);
  EXPECT_THAT(read(searching, "[" + repeated("{},", 20'000) + "{}]"), HasSubstr("too large"));

  std::string keys;
  for (int i = 0; i < 20'000; ++i) keys += fmt::format(R"("k{}":0,)", i);
  Decoder square({field("{id}")});
  const Message wide{.topic = "t", .payload = "{" + keys + R"("k":0})"};
  EXPECT_EQ(square.decode(wide).readings.size(), 20'001);
  EXPECT_LT(square.last_fields(0).size(), 200);
  EXPECT_THAT(square.last_fields(0), testing::EndsWith(", ..."));
}

TEST(Decoder, DamagedPayloadsYieldOnlySoundReadings) {
  Decoder decoder({{.topic = "t", .field = "v", .each = "x", .where = {{"id", "L.{id}"}}}});
  const std::string whole =
      R"({"timestamp":"2026-03-01T10:00:05.12+01:00","x":[{"id":"L.a","v":1e30},{"id":"L.b","v":NaN}]})";
  std::mt19937 random(1);
  int readings = 0;
  for (int i = 0; i < 20'000; ++i) {
    Message message{.topic = "t", .payload = whole};
    message.payload[random() % whole.size()] = whole[random() % whole.size()];
    message.payload[random() % whole.size()] = static_cast<char>(random());
    const Decoded& decoded = decoder.decode(message);
    ASSERT_EQ(decoded.reason.empty(), decoded.outcome == Outcome::fine);
    ASSERT_EQ((decoded.reason + decoder.last_fields(0)).find('\n'), std::string::npos);
    for (const Reading& reading : decoded.readings) {
      ++readings;
      ASSERT_TRUE(valid_id(reading.id) && std::isfinite(reading.value.value_or(0)));
    }
  }
  EXPECT_GT(readings, 100);
}

TEST(Decoder, RefusesSourcesThatCannotWork) {
  EXPECT_THROW(Decoder({field("")}), InputError);
  EXPECT_THROW(Decoder({field("/a~b")}), InputError);
  EXPECT_THROW(Decoder({field("{id}-{id}")}), InputError);
  EXPECT_THROW(Decoder({field("a", "/{id}/t")}), InputError);
  EXPECT_THROW(Decoder({field("/{id}/a"), field("b")}), InputError);
  EXPECT_THROW(Decoder({Source{.topic = "a/#/b", .field = "a"}}), InputError);
}

TEST(TopicPattern, MatchesAsABrokerDoes) {
  for (const auto& [pattern, topic] : {std::pair("a/#", "a"),
                                       {"a/#", "a/b/c"},
                                       {"a/+", "a/"},
                                       {"+/+", "/a"},
                                       {"$SYS/#", "$SYS/load"}}) {
    EXPECT_EQ(TopicPattern(pattern).match(topic), "") << pattern;
  }
  for (const auto& [pattern, topic] : {std::pair("a/+", "a"),
                                       {"a/+", "a/b/c"},
                                       {"a", "a/"},
                                       {"#", "$SYS/load"},
                                       {"{id}/load", "$SYS/load"},
                                       {"p-{id}", "p-"},
                                       {"p-{id}", "q-1"}}) {
    EXPECT_FALSE(TopicPattern(pattern).match(topic)) << pattern;
  }
  EXPECT_EQ(TopicPattern("+/p-{id}.x/#").match("a/p-7.x/b"), "7");
  EXPECT_EQ(fill_id("a/p-{id}/{id}", "{id}7"), "a/p-{id}7/{id}7");
}

TEST(TopicPattern, NamesItsFaults) {
  for (const char* text :
       {"", "a+", "a/b#", "#/a", "{id}/{id}", "{ID}", "a\n", "\xff", "$share/g/a"}) {
    EXPECT_TRUE(TopicPattern::fault(text)) << text;
  }
}

TEST(TopicPattern, DropsCoveredFilters) {
  EXPECT_THAT(without_covered({"a/b", "a/+", "a/+", "a/b/c", "b", "b/+/c", "b/#"}),
              ElementsAre("a/+", "a/b/c", "b/#"));
  EXPECT_THAT(without_covered({"a/+", "a/#"}), ElementsAre("a/#"));
  EXPECT_THAT(without_covered({"$SYS/a", "#", "a"}), ElementsAre("#", "$SYS/a"));
}

TEST(TopicPattern, AnIdIsOneSafeLevel) {
  for (const char* id : {"m7", "Pumpe Süd", "泵-1", "a$"}) EXPECT_TRUE(valid_id(id)) << id;
  for (const char* id : {"", "a/b", "+", "a#", "$a", "_service", "a\tb", "\xc2\x85", "\xc3",
                         "\xc0\xaf", "\xed\xa0\x80", "\xef\xbf\xbf"}) {
    EXPECT_FALSE(valid_id(id)) << id;
  }
  EXPECT_TRUE(valid_id(std::string(kMaxIdBytes, 'a')));
  EXPECT_FALSE(valid_id(std::string(kMaxIdBytes + 1, 'a')));
}

}  // namespace
}  // namespace twind::ingest
