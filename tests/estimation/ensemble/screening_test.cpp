// An alarm's verdicts beside those of all members. Each round of --gtest_repeat draws new cases.

#include <functional>
#include <iostream>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "sim_core/base/random.hpp"
#include "sim_core/kernel/sampling_plan.hpp"
#include "tests/estimation/ensemble/forecasts.hpp"
#include "tests/service/fake_host.hpp"
#include "tests/support/test_fmu.hpp"

namespace twind::estimation {
namespace {

using namespace std::chrono_literals;

constexpr int kLines = 4;

/// A twin, and a condition with `{0}` for a line that runs from `far` to `over`.
struct Hazard {
  std::string name;
  std::function<BenchTwin(Random&)> make;
  std::string condition;
  double far, over;
  std::vector<InputFuture> futures{};
};

BenchTwin tuned(const std::string& model, const std::map<std::string, Tuning>& tunings) {
  BenchTwin twin(model);
  for (const auto& [name, tuning] : tunings) twin.tune(name, tuning);
  started(twin);
  return twin;
}

auto of_model(const std::string& model, const std::map<std::string, Tuning>& tunings) {
  return [=](Random& /*random*/) { return tuned(model, tunings); };
}

/// After half a minute to five minutes of readings, of a speed that wanders by `wander`.
auto running_motor(bool tunes_itself, double wander) {
  return [=](Random& random) {
    BenchTwin twin("dc_motor");
    twin.tune(
        "b",
        {.value = 5.5e-4, .sd = 1e-4, .drift = tunes_itself ? std::nullopt : std::optional(1e-7)});
    if (!tunes_itself) {
      twin.tune("current", {.value = 1.7, .sd = 0.1, .drift = 0});
      twin.tune("speed", {.value = 171.4, .sd = 5, .drift = 0.1});
    }
    twin.input("voltage").sensor("speed", 2);
    const auto readings = static_cast<int>(random.uniform(300, 3000));
    double off = 0;
    for (int i = 0; i < readings; ++i) {
      off = 0.98 * off + 0.2 * wander * random.normal();
      twin.take(0.1 * i, 0, 12);
      twin.take(0.1 * i, 1, 1200.0 / 7 + off + 2 * random.normal());
    }
    return twin;
  };
}

BenchTwin fmu_lag(Random& /*random*/) {
  const TempFolder folder;
  return tuned(folder.write("lag.fmu", test_fmu(2, "lag")),
               {{"gain", {.sd = 0.1}}, {"x", {.drift = 0.05}}});
}

Series spiky_past() {
  Series past;
  Random random(1);
  for (int i = -200; i <= 0; ++i)
    past.push_back({Time(i * 500ms), random.chance(0.01) ? 8 : random.normal()});
  return past;
}

// `n` is noise of sd 1 that lasts 50 ms, and `c` a clock that the model does not know for one.
const std::string kJitter = "states.n = { rate = '-20*n' }\nstates.c = { rate = '1' }\n";
const Tuning kJitters{.sd = 1, .drift = std::sqrt(40)};
const std::string kFed = "inputs.u = 0\nstates.x = { rate = '2*(u - x)' }";

std::vector<Hazard> steady_hazards() {
  return {{"Motor", running_motor(false, 0), "speed > {0}", 173, 171.2},
          {"SelfTuningMotor", running_motor(true, 0), "speed > {0}", 174, 171.2},
          {"WanderingMotor", running_motor(true, 2), "speed < {0}", 150, 172},
          {"Compound", running_motor(false, 0), "(speed > {0} and torque < 0.09) or b > 6e-4", 173,
           171.2},
          {"FastNoise", of_model(kJitter, {{"n", kJitters}}), "n > {0}", 6, 2},
          {"NarrowBand", of_model("states.x = 0", {{"x", {.drift = 0.2}}}), "abs(x - {0}) < 0.02",
           5, 0.2},
          {"HiddenThreshold",
           of_model(kJitter + "states.y = { rate = '1e3*max(n - 2.5, 0)' }", {{"n", kJitters}}),
           "y > {0}", 60, 0.1},
          {"Dwelling",
           of_model(kJitter + "states.y = { rate = 'if(abs(n) < 0.5, 1, 0)' }", {{"n", kJitters}}),
           "y > {0}", 30, 22},
          {"RareTail",
           of_model("parameters.k = 0\nstates.x = { rate = 'exp(2*k) - x' }",
                    {{"k", {.sd = 1}}, {"x", {.drift = 0.1}}}),
           "log(abs(x) + 1) > {0}", 9, 0.5},
          {"RareResonance",
           of_model("parameters.k = 0\nstates.x = { rate = '1/(0.1 + (20*k - 20)^2) - x' }",
                    {{"k", {.sd = 1}}, {"x", {.drift = 0.01}}}),
           "x > {0}", 12, 0.01},
          {"UncertainInput",
           of_model(kFed, {{"x", {.drift = 0.1}}}),
           "abs(x) > {0}",
           6,
           1,
           {{.series = {{Time(), 0}}, .error = {1, 20s}}}},
          {"SpikyInput",
           of_model(kFed, {{"x", {.drift = 0.1}}}),
           "x > {0}",
           8,
           1,
           {{.series = spiky_past(), .resampled = true}}},
          {"BriefInput",
           of_model(kFed, {{"x", {.sd = 0.5, .drift = 1}}}),
           "x > {0}",
           9,
           4,
           {{.series = {{Time(), 0}, {Time(17s), 10}, {Time(17400ms), 0}}}}}};
}

std::vector<Hazard> moving_hazards() {
  const std::string thermostat = R"(states.on = 1
states.T = { value = 20, rate = "2*on - (T - 15)/5" }
events.hot = { when = "T > 21", set = { on = 0 } }
events.cold = { when = "T < 19", set = { on = 1 } })";
  return {
      {"NarrowPeak",
       of_model(kJitter + "outputs.y = { equals = '10*exp(-((c - 17)/0.1)^2) + n' }",
                {{"n", kJitters}, {"c", {.sd = 0.01}}}),
       "y > {0}", 16, 8},
      {"GateOfAState", of_model(kJitter, {{"n", kJitters}}), "c > 17 and c < 17.5 and n > {0}", 5,
       0},
      {"GateOfTheClock", of_model(kJitter, {{"n", kJitters}}), "t > 17 and t < 17.5 and n > {0}", 5,
       0},
      {"GateOfAnOutput",
       of_model(kJitter + "outputs.y = { equals = 'if(abs(t - 17) < 0.3, n, 0)' }",
                {{"n", kJitters}}),
       "y > {0}", 5, 0.1},
      {"UnstableGrowth",
       of_model("states.x = { rate = '0.4*x' }", {{"x", {.sd = 1e-5, .drift = 1e-5}}}), "x > {0}",
       10, -0.1},
      {"BlowUp", of_model("states.x = { rate = 'x^2' }", {{"x", {.sd = 0.02, .drift = 0.002}}}),
       "x > {0}", 0.5, 0},
      {"TwoWells",
       of_model("states.x = { value = -1, rate = 'x - x^3' }", {{"x", {.sd = 0.1, .drift = 0.4}}}),
       "x > {0}", 2, -0.5},
      {"TwoClusters",
       of_model("parameters.k = 0\nstates.x = { rate = 'tanh(1e3*k)' }\n"
                "outputs.y = { equals = 'exp(-((abs(x) - 17)/0.05)^2)' }",
                {{"k", {.sd = 1}}, {"x", {.drift = 1e-3}}}),
       "y > {0}", 1.3, 0.2},
      {"Oscillator",
       of_model("states.x = { rate = 'v' }\nstates.v = { rate = '-30*x - 0.1*v' }",
                {{"v", {.drift = 1}}}),
       "x > {0}", 2.5, 0.4},
      {"FastOscillator",
       of_model("states.x = { rate = '40*v' }\nstates.v = { rate = '-40*x - 0.1*v' }",
                {{"v", {.drift = 1}}}),
       "x > {0}", 14, 2},
      {"Thermostat", of_model(thermostat, {{"T", {.drift = 0.3}}}), "T > {0}", 21.6, 21},
      {"Fmu", fmu_lag, "x > {0}", 2.8, 1.8}};
}

std::vector<Hazard> all_hazards() {
  std::vector<Hazard> hazards = steady_hazards();
  std::ranges::move(moving_hazards(), std::back_inserter(hazards));
  return hazards;
}

double chance_in(const EnsembleResult& result) {
  const Numbers& first = result.first.front();
  const auto known = std::ranges::count_if(first, [](double t) { return !std::isnan(t); });
  const auto hits = std::ranges::count_if(first, [](double t) { return std::isfinite(t); });
  return static_cast<double>(hits) / static_cast<double>(known);
}

struct Tally {
  int verdicts = 0, raised = 0, screened = 0;
};

void compare_verdicts(const State& state, ForecastSpec asked, Tally& tally) {
  const EnsembleResult all = state.branch(asked)->run(kGoOn);
  asked.for_alarm = true;
  for (const double chance : {0.9, 0.5, 0.1, 0.01}) {
    SCOPED_TRACE(fmt::format("{}, seed {}: {} beside {}", asked.watches[0].condition, asked.seed,
                             chance_in(all), chance));
    asked.chance_of_interest = chance;
    const EnsembleResult quick = state.branch(asked)->run(kGoOn);
    const bool is_raised = chance_in(all) >= chance;
    EXPECT_EQ(chance_in(quick) >= chance, is_raised);
    const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    EXPECT_TRUE(!is_raised || std::ranges::equal(quick.first[0], all.first[0], same));
    ++tally.verdicts;
    tally.raised += is_raised ? 1 : 0;
    tally.screened += !is_raised && quick.work < all.work / 2 ? 1 : 0;
  }
}

/// Puts a line in each of kLines even parts of the way from `far` to `over`.
void compare_along(const Hazard& hazard, const std::function<const State&(Random&)>& make,
                   Duration horizon) {
  static std::map<std::string, std::uint64_t> rounds;
  Random random = Random(stable_hash(hazard.name)).fork(rounds[hazard.name]++);
  const State& state = make(random);
  Tally tally;
  for (int line = 0; line < kLines; ++line) {
    const double level = std::lerp(hazard.far, hazard.over, (line + random.uniform()) / kLines);
    ForecastSpec asked = spec(horizon, 1, 200);
    asked.seed = line % 2 == 0 ? 1 : random.bits();
    asked.futures = hazard.futures;
    asked.watches = {{"when", fmt::format(fmt::runtime(hazard.condition), level)}};
    compare_verdicts(state, asked, tally);
  }
  std::cout << fmt::format("{}: {} verdicts, {} raised, {} screened\n", hazard.name, tally.verdicts,
                           tally.raised, tally.screened);
  EXPECT_GT(tally.raised, 0);
  EXPECT_GT(tally.screened, 0);
}

class Screening : public testing::TestWithParam<std::size_t> {};

TEST_P(Screening, VerdictsAreThoseOfAllMembers) {
  const Hazard hazard = all_hazards()[GetParam()];
  std::optional<BenchTwin> twin;
  compare_along(
      hazard, [&](Random& random) -> State& { return twin.emplace(hazard.make(random)).state(); },
      30s);
}
INSTANTIATE_TEST_SUITE_P(Hazards, Screening, testing::Range<std::size_t>(0, all_hazards().size()),
                         [](const auto& each) { return all_hazards()[each.param].name; });

TEST(ScreeningOfALine, VerdictsAreThoseOfAllMembers) {
  const auto twin = service::FakeHost::load("model = 'model.toml'\nid = 'l'\ntopic = 'l'", R"(
kind = 'line'
sources.orders = { every = 'exponential(10)', to = 'inbox' }
queues.inbox = {}
machines.M = { from = 'inbox', to = 'done', cycle = 'exponential(8)' }
sinks.done = {})");
  const auto state = twin->blueprint->make_state({"l"});
  Notices notices;
  feed(*state, twin->blueprint->reset({}), notices);
  compare_along(
      {"Line", {}, "inbox.length > {0}", 40, 4}, [&](Random&) -> State& { return *state; }, 30min);
}

TEST(ScreeningOfAMotor, OneFarFromItsLineTakesFewSteps) {
  for (const bool tunes_itself : {false, true}) {
    Random random(1);
    BenchTwin twin = running_motor(tunes_itself, 0)(random);
    ForecastSpec asked = spec(30s, 1, 200);
    asked.watches = {{"when", "speed > 180"}};
    const double all = forecast(twin, asked).work;
    asked.for_alarm = true;
    asked.chance_of_interest = 0.5;
    EXPECT_LT(forecast(twin, asked).work, all / 50);
  }
}

TEST(ScreeningOfAnActiveAlarm, LeavesItsChanceThatOfAllMembers) {
  service::FakeHost tank(R"(
model = 'model.toml'
id = 'm'
topic = 'plant/m'
inputs.flow = { timeout = false }
states.level = { sd = 10, drift = 0 }
alarms.full = { when = 'level > 25', within = 30, every = 1, clear = 'flow < 0' })",
                         "inputs.flow = 0\nstates.level = { rate = 'flow' }");
  tank.send(0, 0, {{"flow", 1}});
  tank.send(2, 2, {{"flow", 0}});
  tank.run_until(10);
  const auto shown = tank.ask("get")["alarms"]["full"];
  const auto all = tank.ask("forecast", R"({"horizon": 30, "watch": {"w": "level > 25"}})");
  EXPECT_EQ(shown["active"], true);
  EXPECT_GT(shown["probability"], 0);
  EXPECT_EQ(shown["probability"], all["watch"]["w"]["probability"]);
}

/// The chance of at most `most` hits in a sample, draw by draw.
double chance_of_acceptance(std::size_t members, std::size_t hits, const SamplingStage& stage) {
  Numbers chances{1};
  for (std::size_t drawn = 0; drawn < stage.members; ++drawn) {
    chances.push_back(0);
    for (std::size_t k = std::min(drawn + 1, hits); k-- > 0;) {
      const double moved =
          chances[k] * static_cast<double>(hits - k) / static_cast<double>(members - drawn);
      chances[k + 1] += moved;
      chances[k] -= moved;
    }
  }
  return std::accumulate(chances.begin(),
                         chances.begin() + static_cast<std::ptrdiff_t>(stage.most_hits) + 1, 0.0);
}

TEST(SamplingPlan, EachStageAcceptsAsManyHitsAsItsRiskAllows) {
  for (const std::size_t members : {1U, 20U, 200U, 3000U}) {
    for (const double share : {1e-300, 0.01, 0.1, 0.5, 0.9, 1.0}) {
      const auto hits = static_cast<std::size_t>(std::ceil(share * static_cast<double>(members)));
      for (const auto& [size, most] : sampling_plan(members, share)) {
        SCOPED_TRACE(fmt::format("{} in {} of {}, for {}", most, size, members, share));
        EXPECT_LE(chance_of_acceptance(members, hits, {size, most}), kSamplingRisk);
        EXPECT_LT(static_cast<double>(most), share * static_cast<double>(size));
        if (size == members) continue;
        EXPECT_GT(chance_of_acceptance(members, hits, {size, most + 1}), kSamplingRisk);
      }
    }
  }
  EXPECT_TRUE(sampling_plan(200, 0).empty());
}

}  // namespace
}  // namespace twind::estimation
