// One verdict of an alarm on a motor's future, from question to summary (docs/performance.md).

#include <fstream>

#include <benchmark/benchmark.h>

#include "service/files/twin_file.hpp"
#include "service/forecast/forecast_scheduler.hpp"
#include "service/forecast/inquiry.hpp"
#include "sim_core/base/random.hpp"
#include "sim_core/base/temp_folder.hpp"

namespace twind::tools {
namespace {

using namespace std::chrono_literals;

/// After a minute of readings, far from the line. The argument is 0 to run all members regardless.
void verdict(benchmark::State& timer) {
  std::ifstream file(TWIND_SOURCE_DIR "/tools/benchmarks/motor.toml");
  const std::string motor(std::istreambuf_iterator<char>(file), {});
  const TempFolder folder;
  const auto spec = service::load_twin(
      folder.write("twin.toml", motor + "[alarms]\nfast = { when = 'speed > 180', within = 30 }"),
      service::TwinUse::broker);
  const std::vector<Channel>& channels = spec->blueprint->channels;
  const auto state = spec->blueprint->make_state({"m"});
  Random random(1);
  Notices notices;
  const Time now(60s);
  for (Time time; time <= now; time += 100ms) {
    for (std::uint32_t i = 0; i < channels.size(); ++i) {
      const double value = channels[i].name == "speed" ? 1200.0 / 7 + 2 * random.normal() : 12;
      feed(*state, {time, channels[i].kind, i, value}, notices);
    }
  }
  const service::ForecastScheduler scheduler(*spec, "m");
  const service::Bulletins bulletins(*spec);
  const std::atomic<bool> cancelled{false};
  for ([[maybe_unused]] const auto round : timer) {
    service::Question question = scheduler.question(0, "m", now, {});
    if (timer.range(0) == 0) question.forecast_spec.chance_of_interest = 0;
    const service::Forecast forecast =
        service::Inquiry(std::move(question), *spec, *state, bulletins).run(cancelled);
    if (!forecast.error.empty() || forecast.crossings[0].probability != 0)
      timer.SkipWithError("the motor was not judged clear");
  }
}
BENCHMARK(verdict)->Arg(1)->Arg(0)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace twind::tools
