#include <thread>

#include "ingest/logs/recording.hpp"
#include "tests/end_to_end/live.hpp"

namespace twind {
namespace {

class RecordCommand : public Live {
 protected:
  /// Returns once it has recorded a retained message, and so is subscribed.
  void start_recording(const std::filesystem::path& output) {
    client().publish("plant/ready", "1", true);
    daemon_.emplace(
        Words{tested_twind(), "record", "plant/#", "plant/+", "--broker", broker_.url()},
        tools::ChildStreams{.output = output, .errors = folder_.file("log")});
    await_lines(output, 1);
  }

  static void await_lines(const std::filesystem::path& path, std::ptrdiff_t count) {
    const auto end = std::chrono::steady_clock::now() + kPatience;
    while (lines_with(read_file(path), "tst") < count && std::chrono::steady_clock::now() < end)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }

  static Words payloads_in(const std::string& path) {
    Words payloads;
    ingest::RecordingReader reader{ingest::InputFile(path)};
    while (const auto message = reader.next()) payloads.push_back(message->payload);
    return payloads;
  }
};

TEST_F(RecordCommand, EveryByteSurvivesRecordingAndReplay) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  const Words sent{bytes, std::string("\x08\0\x12\x01", 4), R"({"a": 1.10})", ""};
  const std::string path = folder_.file("run.jsonl");
  start_recording(path);
  for (const std::string& payload : sent) client().publish("plant/a", payload);
  await_lines(path, 5);
  daemon_->signal(SIGINT);
  EXPECT_EQ(daemon_->wait(kPatience), 0);

  Words expected = sent;
  expected.insert(expected.begin(), "1");
  EXPECT_EQ(payloads_in(path), expected);
  for (const std::string& line : split(read_file(path), '\n')) EXPECT_TRUE(Json::accept(line));
  EXPECT_EQ(run_twind({"replay", path, "--out", folder_.file("again.jsonl")}).status, 0);
  EXPECT_EQ(payloads_in(folder_.file("again.jsonl")), expected);
}

TEST_F(RecordCommand, EndsByItselfAndRefusesABadTopic) {
  client().publish("plant/a", "1", true);
  const RunResult result =
      run_twind({"record", "plant/{id}", "--for", "1s", "--broker", broker_.url()});
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(Json::parse(result.out).at("retain"), 1);
  EXPECT_TRUE(refused(run_twind({"record", "a/#/b", "--broker", broker_.url()}), {"TOPIC"}));
}

}  // namespace
}  // namespace twind
