#include "tools/demo/subject.hpp"

#include <array>
#include <cmath>

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"
#include "tools/demo/truth.hpp"

namespace twind::tools::demo {
namespace {

using namespace std::chrono_literals;
using Messages = std::vector<std::string>;

/// In the order of CMakeLists.txt.
constexpr Subject::File kExamples[] = {
#include "demo_twin.inc"
};

constexpr Duration kSlowTick = 100ms;

/// A sensor's error, in sd.
double sensor_error(Random& random, bool wild) { return wild ? 15 : random.normal(); }

TrueAsset true_motor(const Experiment& experiment, Random random) {
  return [truth = Truth(experiment), random](Duration time, bool wild) mutable -> Messages {
    const double speed = truth.speed(time);
    return {fmt::format(R"("voltage":{},"speed":{:.3f},"speed_true":{:.4f})", truth.voltage(time),
                        speed + kNoise * sensor_error(random, wild), speed)};
  };
}

/// The heater of tap_heater.toml, with half as much heat loss again as its twin expects.
class TrueHeater {
 public:
  explicit TrueHeater(Random random) : random_(random) {}

  Messages operator()(Duration time, bool wild) {
    const double draw = time % 30s >= 6s && time % 30s < 13s ? 0.04 : 0;  // kg/s
    Messages messages{
        fmt::format(R"("draw":{},"temperature":{:.3f},"temperature_true":{:.4f})", draw,
                    temperature_ + kThermometerNoise * sensor_error(random_, wild), temperature_)};
    for (Duration done{}; done < kSlowTick; done += kStep) {
      heating_ = temperature_ < (heating_ ? kSwitchOff : kSwitchOn);
      const double watts = (heating_ ? kPower : 0) - kLoss * (temperature_ - kRoom) -
                           draw * kSpecificHeat * (temperature_ - kInlet);
      temperature_ += to_seconds(kStep) * watts / (kMass * kSpecificHeat);
    }
    return messages;
  }

 private:
  static constexpr Duration kStep = 1ms;
  static constexpr double kMass = 2, kSpecificHeat = 4186, kPower = 3000, kLoss = 3;  // SI
  static constexpr double kRoom = 20, kInlet = 10, kSwitchOn = 55, kSwitchOff = 60;   // degC
  static constexpr double kThermometerNoise = 0.3;                                    // K

  Random random_;
  double temperature_ = 58.5;
  bool heating_ = true;
};

/// The failures and repairs of quick_line.toml. The first ones are set, so that they come soon.
class TrueLine {
 public:
  explicit TrueLine(Random random) : random_(random) {}

  Messages operator()(Duration time, bool /*wild*/) {
    Messages messages;
    for (Machine& machine : machines_) {
      if (time >= machine.next_change) {
        machine.failed = !machine.failed;
        machine.next_change = time + from_seconds(machine.failed ? repair() : uptime());
      } else if (time > 0s) {
        continue;
      }
      messages.push_back(fmt::format(R"("machine_id":"{}","new_status":"{}")", machine.name,
                                     machine.failed ? "failed" : "running"));
    }
    return messages;
  }

 private:
  struct Machine {
    std::string_view name;
    Duration next_change;
    bool failed = false;
  };

  double repair() { return random_.uniform(8, 14); }
  double uptime() { return -90 * std::log(random_.uniform()); }

  Random random_;
  std::array<Machine, 3> machines_{{{"M-02", 5s}, {"M-05", 18s}, {"M-03", 40s}}};
};

template <class Kind>
TrueAsset true_asset(const Experiment& /*experiment*/, Random random) {
  return Kind(random);
}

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
       .make_asset = true_asset<TrueHeater>},
      {.name = "line",
       .story = "Five machines make parts. Their twin is told only of failures and repairs, and\n"
                "works out the queues and the bottleneck. The first lathe fails after 5 s.\n",
       .id = "line1",
       .topic = "plant/line1/status",
       .files = {{"twin.toml", kExamples[2].text}, {"line.toml", kExamples[3].text}},
       .columns = {"M-02.status", "M-03.status", "M-05.status", "wip", "done.count", "bottleneck"},
       .tick = kSlowTick,
       .has_outages = false,
       .make_asset = true_asset<TrueLine>}};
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
