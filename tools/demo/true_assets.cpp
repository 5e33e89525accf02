#include "tools/demo/true_assets.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include "tools/demo/truth.hpp"

namespace twind::tools::demo {
namespace {

using namespace std::chrono_literals;
using Messages = std::vector<std::string>;

/// A sensor's error, in sd.
double sensor_error(Random& random, bool wild) { return wild ? 15 : random.normal(); }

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

/// The cell of quick_battery.toml, with 40% more resistance than its twin expects. Each minute, it
/// is drained in bursts and then given the same charge back. It lives at 60 times the real pace.
class TrueBattery {
 public:
  explicit TrueBattery(Random random) : random_(random) {}

  Messages operator()(Duration time, bool wild) {
    const double amps = current(time % 1min);
    const double volts = open_circuit() + amps * resistance() + polarisation_;
    Messages messages{fmt::format(R"("current":{},"voltage":{:.4f},"T":{:.2f},"soc_true":{:.4f})",
                                  amps, volts + kVoltmeterNoise * sensor_error(random_, wild),
                                  temperature_ + kThermometerNoise * random_.normal(), charge_)};
    const double step = kPace * to_seconds(kStep);
    for (Duration done{}; done < kSlowTick; done += kStep) {
      const double watts = amps * (amps * resistance() + polarisation_);
      temperature_ += step * (watts - kCooling * (temperature_ - kRoom)) / kHeatCapacity;
      polarisation_ += step * (amps - polarisation_ / kPairResistance) / kPairCapacitance;
      charge_ += step * amps / kCoulombs;
    }
    return messages;
  }

 private:
  static constexpr Duration kStep = 1ms;
  static constexpr double kPace = 60, kRoom = 25;
  static constexpr double kCoulombs = 10800, kHeatCapacity = 45, kCooling = 0.1;  // SI
  static constexpr double kPairResistance = 0.015, kPairCapacitance = 2000;       // SI
  static constexpr double kVoltmeterNoise = 0.005, kThermometerNoise = 0.2;       // V and K

  /// Its mean is 0, and it does not change during the outage.
  static double current(Duration into_round) {
    if (into_round >= 24s) return 3.2;
    if (into_round >= 12s) return -4.8;
    return into_round % 4s < 2s ? -6.8 : -2.8;
  }

  double open_circuit() const {
    constexpr std::array<std::array<double, 2>, 6> kCurve{
        {{0.1, 3.42}, {0.2, 3.52}, {0.4, 3.64}, {0.6, 3.8}, {0.8, 3.99}, {1, 4.2}}};
    std::size_t above = 1;
    while (above + 1 < kCurve.size() && kCurve[above][0] < charge_) ++above;
    const auto &low = kCurve[above - 1], &high = kCurve[above];
    return std::lerp(low[1], high[1], (charge_ - low[0]) / (high[0] - low[0]));
  }

  /// A smooth law, which the model's table only comes near.
  double resistance() const {
    return 1.4 * (0.028 + 0.022 * std::exp(-charge_ / 0.2)) *
           std::exp(-0.013 * (temperature_ - kRoom));
  }

  Random random_;
  double charge_ = 0.82, polarisation_ = 0, temperature_ = kRoom;
};

/// The house of quick_building.toml, under a thermostat. It starts at midnight, and on every other
/// day a window is open for 14 hours. A real hour passes in a second.
class TrueBuilding {
 public:
  explicit TrueBuilding(Random random) : random_(random) {}

  Messages operator()(Duration time, bool wild) {
    const double hours = to_seconds(time % 48s);
    const double angle = 2 * std::numbers::pi / 24;
    const double outdoors = 2 + 4 * std::cos(angle * (hours - 15));
    const double sun = std::max(0.0, 600 * std::cos(angle * (hours - 12)) - 250);
    const double heating = std::clamp(2000 * (21.5 - air_), 0.0, kBoiler);
    const double leak = hours >= 24 && hours < 38 ? 240 : 80;  // W/K
    Messages messages{fmt::format(
        R"("outdoors":{:.2f},"sun":{:.0f},"heating":{:.0f},"T":{:.2f},"T_wall_true":{:.3f})",
        outdoors, sun, heating, air_ + kThermometerNoise * sensor_error(random_, wild), wall_)};
    const double step = to_seconds(kStep);  // h
    for (Duration done{}; done < kSlowTick; done += kStep) {
      const double into_wall = kInner * (air_ - wall_);
      const double gains = heating + kPeople + kWindows * sun;
      air_ += step * (gains - leak * (air_ - outdoors) - into_wall) / kAirCapacity;
      wall_ += step * (into_wall - kOuter * (wall_ - outdoors)) / kWallCapacity;
    }
    return messages;
  }

 private:
  static constexpr Duration kStep = 1ms;
  static constexpr double kBoiler = 3500, kPeople = 200;             // W
  static constexpr double kInner = 900, kOuter = 100;                // W/K
  static constexpr double kAirCapacity = 600, kWallCapacity = 6000;  // W h/K
  static constexpr double kWindows = 4, kThermometerNoise = 0.1;     // m2 and K

  Random random_;
  double air_ = 20, wall_ = 18;
};

}  // namespace

TrueAsset true_motor(const Experiment& experiment, Random random) {
  return [truth = Truth(experiment), random](Duration time, bool wild) mutable -> Messages {
    const double speed = truth.speed(time);
    return {fmt::format(R"("voltage":{},"speed":{:.3f},"speed_true":{:.4f})", truth.voltage(time),
                        speed + kNoise * sensor_error(random, wild), speed)};
  };
}

TrueAsset true_heater(const Experiment& /*experiment*/, Random random) {
  return TrueHeater(random);
}

TrueAsset true_line(const Experiment& /*experiment*/, Random random) { return TrueLine(random); }

TrueAsset true_battery(const Experiment& /*experiment*/, Random random) {
  return TrueBattery(random);
}

TrueAsset true_building(const Experiment& /*experiment*/, Random random) {
  return TrueBuilding(random);
}

}  // namespace twind::tools::demo
