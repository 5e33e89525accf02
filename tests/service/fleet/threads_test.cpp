// The number of threads changes no byte of what a fleet publishes, or of a pass over its log.

#include <absl/strings/str_replace.h>

#include "service/charts/estimate_chart.hpp"
#include "service/offline/log_alarms.hpp"
#include "service/offline/log_diagnoses.hpp"
#include "service/reports/estimate_report.hpp"
#include "service/reports/table.hpp"
#include "tests/service/fleet/subjects.hpp"

namespace twind::service {
namespace {

class ThreadedHost : public FakeHost {
 public:
  ThreadedHost(const std::shared_ptr<const TwinSpec>& spec, std::size_t threads)
      : FakeHost(TwinSpecs{spec}), pool_(threads) {}

  ThreadPool& pool() override { return pool_; }
  void enlisted(Twin& twin) override { twin.record_past(); }
  TimeSlice::Clock work_clock() const override {
    if (ThreadPool::owns_this_thread()) shared = true;
    return nullptr;
  }

  /// All that it has published, and the rows that a store would get.
  std::vector<std::string> results() {
    std::vector<std::string> all;
    all.reserve(published.size());
    for (const ingest::Message& message : published) all.push_back(message.topic + message.payload);
    for (const auto& [id, member] : service.fleet().members()) {
      if (PastRecorder* recorder = member.twin->recorder())
        all.push_back(Json(recorder->take_rows().values).dump());
    }
    return all;
  }

  mutable std::atomic<bool> shared = false;

 private:
  ThreadPool pool_;
};

/// Each second, every twin gets a batch of readings, and now and then a late one.
void send_to_all(ThreadedHost& host, const Subject& subject, const TwinSpec& spec) {
  Random random(1);
  for (int second = 1; second <= 6; ++second) {
    host.run_until(second);
    for (int twin = 0; twin < 40; ++twin) {
      const double lateness = random.chance(0.1) ? 0.51 : 0;
      Json batch;
      for (int k = -39; k <= 0; ++k) {
        const double time = second + k / 40.0 - lateness;
        Json& reading = batch.emplace_back(Json{{"timestamp", ingest::format_time(host.at(time))}});
        for (std::uint32_t signal = 0; signal < spec.sources.size(); ++signal)
          reading[spec.sources[signal].field] = subject.reading(signal, time + 1, random);
      }
      host.service.receive({.topic = fmt::format("plant/m{}", twin),
                            .payload = batch.dump(),
                            .arrival = host.clock});
    }
  }
  host.run_until(8.0);
}

TEST(Threads, ChangeNothingThatAFleetPublishes) {
  bool shared = false, each = false;
  for (const Subject& subject : subjects()) {
    SCOPED_TRACE(subject.name);
    const std::string twin = absl::StrReplaceAll(
        subject.twin, {{"id = 'm'\ntopic = 'plant/m'", "topic = 'plant/{id}'"},
                       {"id = \"m\"\ntopic = \"plant/m\"", "topic = 'plant/{id}'"}});
    const auto spec = FakeHost::load(
        twin + "\n[sync]\nrollback = 2\npublish = " + (std::exchange(each, !each) ? "'each'" : "1"),
        subject.model);
    ThreadedHost one(spec, 1), four(spec, 4);
    send_to_all(one, subject, *spec);
    send_to_all(four, subject, *spec);
    EXPECT_GE(one.on("twind/m39/state").size(), 6);
    EXPECT_TRUE(one.results() == four.results());
    shared = shared || four.shared;
  }
  EXPECT_TRUE(shared);
}

TEST(Threads, ChangeNothingInAPassOverAFleet) {
  const TempFolder folder;
  std::string log = "id,timestamp,voltage,speed\n";
  Random random(1);
  for (int row = 0; row < 6000; ++row) {
    const int twin = static_cast<int>(random.bits() % 5);
    const double steady = twin == 2 && row > 3000 ? 140 : 171.4;
    const double speed = steady * (1 - std::exp(-3.5 * row / 200)) + 2 * random.normal();
    log += fmt::format("m{},{},12,{}\n", twin, row / 200.0, speed);
  }
  const auto spec =
      parse_twin(absl::StrReplaceAll(kMotorTwin, {{"id = \"m\"", ""}, {"plant/m", "plant/{id}"}}) +
                     "[alarms]\nslow = { when = 'speed < 160', within = '1s', every = '10s' }",
                 folder.file("twin.toml"), TwinUse::csv);
  const auto history = read_history(*spec, ingest::InputFile(folder.write("log.csv", log)));
  const auto estimate = [&](std::size_t threads) {
    Table table(*spec, *history, folder.file("table.csv"), true);
    Scores scores(*spec);
    LogAlarms alarms(*spec, *history, [](Time) {});
    LogDiagnoses diagnoses(*history);
    EstimateChart chart(*spec, *history);
    const PassResult result =
        run_pass(*spec, *history, {&table, &scores, &alarms, &diagnoses, &chart}, threads);
    return folder.read("table.csv") + report_text(*spec, *history, result, scores) +
           plot::to_svg(chart.figure());
  };
  const std::string alone = estimate(1);
  EXPECT_NE(alone.find("\"diagnosis\""), std::string::npos);
  EXPECT_GT(std::ranges::count(alone, '\n'), 6000);
  EXPECT_TRUE(estimate(3) == alone);
}

}  // namespace
}  // namespace twind::service
