#include "ingest/logs/recording.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ingest/clocks/stamp.hpp"
#include "tests/support/run.hpp"

namespace twind::ingest {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// As mosquitto_sub 2.0.11 writes them: with %j in Denver, then with %J in UTC.
constexpr std::string_view kRecorded =
    R"({"tst":"2026-12-25T06:13:46.188371Z-0700","topic":"a/b","qos":1,"retain":1,"payloadlen":11,"mid":1,"payload":"{\"a\": 1.10}"}
{"tst":"2026-12-25T13:13:46.188459Z+0000","topic":"a/b","qos":0,"retain":0,"payloadlen":27,"payload":{"a":"}","x":0.12345678901234568}}
{"tst":"2026-12-25T13:13:46.194852Z+0000","topic":"a/b","qos":0,"retain":0,"payloadlen":0,"payload":null}
{"tst":"2026-12-25T13:13:46.237458Z+0000","topic":"a/b","qos":0,"retain":0,"payloadlen":4,"properties":{"response-topic":"r/1"},"payload":21.5}
)";

TEST(Recording, ReadsWhatMosquittoWrites) {
  const TempFolder folder;
  InputFile file(folder.write("capture.txt", kRecorded));
  EXPECT_TRUE(is_recording(file));
  EXPECT_FALSE(is_recording(InputFile(folder.write("log.csv", "time,speed\n"))));
  RecordingReader reader(std::move(file));
  const Message first = reader.next().value();
  EXPECT_EQ(format_time(first.arrival), "2026-12-25T13:13:46.188371Z");
  EXPECT_EQ(first.topic, "a/b");
  EXPECT_EQ(first.payload, R"({"a": 1.10})");
  EXPECT_TRUE(first.retained);
  EXPECT_EQ(reader.next().value().payload, R"({"a":"}","x":0.12345678901234568})");
  EXPECT_EQ(reader.next().value().payload, "");
  EXPECT_EQ(reader.next().value().response_topic, "r/1");
  EXPECT_FALSE(reader.next());
  EXPECT_EQ(reader.warning(), "");
}

TEST(Recording, EveryByteComesBack) {
  const TempFolder folder;
  Message message{.topic = "a/\"b\"", .arrival = Time(Duration(1'772'359'200'120'000'001))};
  for (int byte = 0; byte < 256; ++byte) message.payload += static_cast<char>(byte);
  RecordingWriter writer(folder.file("out.jsonl"));
  writer.write(message);
  writer.finish();
  const Message read = RecordingReader(InputFile(folder.file("out.jsonl"))).next().value();
  EXPECT_EQ(read.topic, message.topic);
  EXPECT_EQ(read.payload, message.payload);
  EXPECT_EQ(read.arrival, message.arrival);
}

TEST(Recording, WhatIsNotTextGoesInBase64) {
  const TempFolder folder;
  const auto line_of = [&](const std::string& bytes) {
    RecordingWriter writer(folder.file("out.jsonl"));
    writer.write({.topic = "a", .payload = bytes, .response_topic = "r", .correlation = bytes});
    writer.finish();
    const Message read = RecordingReader(InputFile(folder.file("out.jsonl"))).next().value();
    EXPECT_EQ(read.payload, bytes);
    EXPECT_EQ(read.correlation, bytes);
    EXPECT_EQ(read.response_topic, "r");
    return folder.read("out.jsonl");
  };
  EXPECT_THAT(line_of(std::string("\x08\0", 2)), HasSubstr(R"("payload_base64":"CAA=")"));
  EXPECT_THAT(line_of("\xff"), HasSubstr(R"("payload_base64":"/w==")"));
  EXPECT_THAT(line_of("21 °C\n"), HasSubstr(R"("payload":"21 °C)"));
  EXPECT_THAT(line_of(""), HasSubstr(R"("payload":"")"));
  RecordingReader bad{
      InputFile(folder.write("bad.jsonl", R"({"tst":1,"topic":"a","payload_base64":"*"})"))};
  EXPECT_THAT([&] { bad.next(); }, ThrowsMessage<InputError>(HasSubstr("not Base64")));
}

TEST(Recording, OnlyTheLastLineMayBeCutOff) {
  const TempFolder folder;
  const auto read_all = [&](const std::string& last_line) {
    RecordingReader reader{InputFile(folder.write("r.jsonl", std::string(kRecorded) + last_line))};
    while (reader.next()) {
    }
    return reader.warning();
  };
  const std::string cut = R"({"tst":"2026-12-25T13:13:47Z","topic":"a","payload":{"a":1})";
  EXPECT_THAT(read_all(cut), HasSubstr(":5: the last line is cut off"));
  EXPECT_EQ(read_all(cut + "}"), "");
  EXPECT_THAT([&] { read_all(cut + "\n"); }, ThrowsMessage<InputError>(HasSubstr(":5: ")));
  EXPECT_THAT([&] { read_all(R"({"topic":"a","payload":1})"); },
              ThrowsMessage<InputError>(HasSubstr(":5: the line has no 'tst'")));
}

}  // namespace
}  // namespace twind::ingest
