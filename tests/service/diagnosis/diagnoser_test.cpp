#include <deque>

#include "service/store/codec.hpp"
#include "sim_core/base/input_error.hpp"
#include "tests/service/diagnosis/faulty_motor.hpp"

namespace twind::service {
namespace {

const std::vector<FaultyMotor::Message>& worn_motor() {
  static const auto kMessages = FaultyMotor().messages(12, 8.53, wear_bearing);
  return kMessages;
}

/// Its jobs wait until the test has them done.
struct HostWithAQueue : FakeHost {
  using FakeHost::FakeHost;

  bool submit(const Job& job) override {
    jobs.push_back(job);
    return true;
  }
  void work() {
    for (; !jobs.empty(); jobs.pop_front()) FakeHost::submit(jobs.front());
  }

  std::deque<Job> jobs;
};

TEST(Diagnoser, ItFollowsTheMismatchAndIsRetainedStoredAndRemembered) {
  FakeHost host(kBothSensors);
  play(host, worn_motor());
  ASSERT_THAT(host.events(), testing::Contains("diagnosis b"));
  EXPECT_THAT(host.events().front(), testing::StartsWith("mismatch"));
  EXPECT_TRUE(
      std::ranges::find(host.published, "twind/m/diagnosis", &ingest::Message::topic)->retained);
  EXPECT_NEAR(seconds_of(latest_diagnosis(host)["causes"][0]["since"]), 8.53, 0.1);

  const Twin& twin = *host.service.find("m");
  const Notice& latest = *twin.diagnoser().latest();
  EXPECT_EQ(decode_event(encode_event(latest)), latest);
  Counts counts;
  Twin heir(twin.spec(), {"m"}, counts);
  EXPECT_THAT(heir.recall(twin.remember(host.clock)), testing::IsEmpty());
  ASSERT_NE(heir.diagnoser().latest(), nullptr);
  EXPECT_EQ(*heir.diagnoser().latest(), latest);
}

TEST(Diagnoser, NeitherTheOrderOfArrivalNorASlowWorkerChangesTheVerdictOrTheTwin) {
  FakeHost prompt(kBothSensors);
  play(prompt, worn_motor());
  prompt.run_until(14);

  HostWithAQueue late(kBothSensors);
  Random random(3);
  std::multimap<double, const FaultyMotor::Message*> arrivals;
  for (const auto& message : worn_motor()) {
    arrivals.emplace(
        message.time + (message.time > 1 && random.chance(0.3) ? random.uniform(0, 1.5) : 0),
        &message);
  }
  for (const auto& [arrival, message] : arrivals) {
    late.send(arrival, message->time, message->fields);
    if (random.chance(0.05)) late.work();
  }
  late.run_until(14);
  EXPECT_EQ(late.ask("get")["values"], prompt.ask("get")["values"]);
  for (int turn = 15; turn < 18; ++turn) {
    late.work();
    late.run_until(turn);
  }
  EXPECT_EQ(late.on("twind/m/diagnosis").back(), latest_diagnosis(prompt));
}

TEST(Diagnoser, ALateInputThatUndoesTheMismatchRetractsIt) {
  FakeHost host(kSpeedOnly.substr(0, kSpeedOnly.find("inputs")) +
                "inputs.voltage.timeout = false\nsensors.speed.noise = 2");
  for (auto [time, fields] : FaultyMotor().messages(8, 9, wear_bearing)) {
    if (time > 0) fields.erase("voltage");
    host.send(time, time, fields);
  }
  ASSERT_FALSE(diagnosis_events(host).empty());
  host.send(8.05, 5, {{"voltage", 6}});
  host.run_until(9.1);
  EXPECT_THAT(host.events(),
              testing::Contains("retracted " + diagnosis_events(host).back().value("subject", "")));
  const auto last = std::ranges::find(host.published.rbegin(), host.published.rend(),
                                      "twind/m/diagnosis", &ingest::Message::topic);
  EXPECT_EQ(last->payload, "");
}

TEST(Diagnoser, BadFaultsAreRefusedWithTheRemedy) {
  for (const auto& [entry, words] : std::map<std::string, std::string>{
           {"x = 'b'", "must be a table such as"},
           {"x = { signal = 'speed' }", "must be a table such as"},
           {"x = { parameter = 'loda' }", "did you mean 'load'"},
           {"x = { parameter = 'speed' }", "no parameter of the model"},
           {"x = { parameter = 'voltage' }", "is fed by a signal"},
           {"x = { signal = 'sped', kind = 'gain' }", "did you mean 'speed'"},
           {"x = { signal = 'speed', kind = 'drift' }", R"("offset" or "gain")"},
           {"x = { parameter = 'b', direction = 'higher' }", R"("up" or "down")"},
           {"unknown = { parameter = 'b' }", "rename it"}}) {
    const std::string text = (kSpeedOnly + "[faults]\n").append(entry);
    EXPECT_THAT([&text] { FakeHost::load(text); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(words)));
  }
}

TEST(Diagnoser, AlarmsReadASensorsReadingResidualAndNis) {
  FakeHost host(kSpeedOnly + R"([alarms]
wild.when = "speed.reading > 900"
off.when = "abs(speed.residual) > 500"
quiet = { when = "speed.nis < 3", for = "1s" })");
  auto messages = FaultyMotor().messages(4, 9, wear_bearing);
  messages[30].fields["speed"] = 1000;
  play(host, messages);
  EXPECT_THAT(host.events(), testing::ElementsAre("alarm quiet", "alarm wild", "alarm off"));
  EXPECT_THAT(host.on("twind/m/events")[1].value("message", ""),
              testing::HasSubstr("speed.reading is 1000"));
  host.run_until(20);
  EXPECT_EQ(host.ask("get")["alarms"]["wild"]["judged"], false);
}

}  // namespace
}  // namespace twind::service
