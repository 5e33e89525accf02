#include "tools/demo/subject.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"
#include "tools/demo/experiment.hpp"
#include "tools/demo/true_assets.hpp"

namespace twind::tools::demo {
namespace {

/// In the order of CMakeLists.txt.
constexpr Subject::File kExamples[] = {
#include "demo_twin.inc"
};

std::vector<Subject> all_subjects() {
  return {
      {.name = "motor",
       .story = "A DC motor is driven through voltage steps. Its twin is told the voltage and a\n"
                "noisy speed, and starts with the wrong friction.\n",
       .id = "motor1",
       .topic = "plant/motor1/telemetry",
       .files = {{"motor.toml", kExamples[0].text}},
       .columns = {},
       .tick = kSamplePeriod,
       .has_outages = true,
       .make_asset = true_motor},
      {.name = "water_heater",
       .story = "Hot water is drawn from a small heater twice a minute. Its twin is told the flow\n"
                "and a noisy temperature. It works out when the power is on, and learns the heat\n"
                "loss h, which is truly 3 W/K.\n",
       .id = "heater1",
       .topic = "home/heater1/telemetry",
       .files = {{"water_heater.toml", kExamples[1].text}},
       .columns = {"outflow", "T", "power", "h"},
       .tick = kSlowTick,
       .has_outages = true,
       .make_asset = true_heater},
      {.name = "line",
       .story = "Five machines make parts. Their twin is told only of failures and repairs, and\n"
                "works out the queues and the bottleneck. The first lathe fails after 5 s.\n",
       .id = "line1",
       .topic = "plant/line1/status",
       .files = {{"twin.toml", kExamples[2].text}, {"line.toml", kExamples[3].text}},
       .columns = {"M-02.status", "M-03.status", "M-05.status", "wip", "done.count", "bottleneck"},
       .tick = kSlowTick,
       .has_outages = false,
       .make_asset = true_line},
      {.name = "battery",
       .story =
           "A cell is drained in bursts and then charged, a minute to the second. Its twin is\n"
           "told the current and a noisy voltage and temperature. It finds the charge, learns\n"
           "the ageing, which is about 1.4, and warns on the page before the charge is low.\n",
       .id = "cell1",
       .topic = "pack/cell1/telemetry",
       .files = {{"battery.toml", kExamples[4].text}},
       .columns = {"current", "voltage", "T", "soc", "ageing"},
       .tick = kSlowTick,
       .has_outages = true,
       .make_asset = true_battery},
      {.name = "building",
       .story = "A house goes through winter days, an hour to the second. Its twin is told the\n"
                "weather, the heating and a noisy temperature. After 24 s a window is left open:\n"
                "the heat loss H_air goes from 80 to 240 W/K, and the page shows an alarm.\n",
       .id = "zone1",
       .topic = "building/zone1/telemetry",
       .files = {{"building.toml", kExamples[5].text}},
       .columns = {"outdoors", "sun", "heating", "T", "T_wall", "H_air"},
       .tick = kSlowTick,
       .has_outages = false,  // The twin would miss hours of weather.
       .make_asset = true_building}};
}

}  // namespace

const Subject& subject_named(std::string_view name) {
  static const std::vector<Subject> subjects = all_subjects();
  const std::string wanted = absl::StrReplaceAll(std::string(name), {{"-", "_"}});
  std::vector<std::string> names;
  for (const Subject& subject : subjects) {
    if (subject.name == wanted) return subject;
    names.emplace_back(subject.name);
  }
  throw InputError(fmt::format("there is no demo {}; {}", in_quotes(name), suggest(name, names)));
}

}  // namespace twind::tools::demo
