#pragma once

/// Twins of each kind, and a seeded life for them to lead, be remembered from and go on with.

#include <cmath>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "sim_core/base/random.hpp"
#include "tests/service/fake_host.hpp"

namespace twind::service {

using namespace std::chrono_literals;

/// A twin file, its model, and what each signal reads at a time in seconds.
struct Plant {
  std::string twin, model;
  std::function<double(const std::string&, double, Random&)> read;
  std::pair<std::string, double> setting;  ///< Made at 6 s.
};

inline Plant motor_plant() {
  return {
      kMotorTwin +
          "[sync]\nrollback = '2s'\n[alarms]\nfast = { when = 'speed > 100 + load', for = '1s' }\n",
      "",
      [](const std::string& name, double t, Random& random) {
        if (name == "voltage") return 12.0;
        if (t > 12 && t < 13) return 17.0;
        return 171 * (1 - std::exp(-3.5 * t)) - (t > 16 ? 30 : 0) + 2 * random.normal();
      },
      {"load", 0.002}};
}

inline Plant thermostat_plant() {
  return {
      "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\nsync.rollback = '2s'\n"
      "parameters.loss = { sd = 0.1 }\nstates.T = { sd = 1, drift = 0.1 }\ninputs.air = {}\n"
      "sensors.probe = { measures = 'felt', noise = 0.5 }\nalarms.warm.when = 'T > top - 1'\n",
      "parameters = { loss = 0.3, top = 6 }\ninputs.air = 0\noutputs.felt = 'T(t - 1.5)'\n"
      "states.T = { value = 5, rate = '4*on - loss*(T(t - 0.4) - air)' }\nstates.on = 1\n"
      "events.hot = { when = 'T > top', set = { on = '0' } }\n"
      "events.cold = { when = 'T < 4', set = { on = '1' } }\n",
      [](const std::string& name, double t, Random& random) {
        return name == "air" ? std::sin(t) : 5 + 0.5 * random.normal();
      },
      {"top", 6.5}};
}

/// More states than a filter carries step by step.
inline Plant chain_plant() {
  Plant plant{
      "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\nsync.rollback = '2s'\n"
      "inputs.x0 = { noise = 0.1 }\nsensors.x9 = { noise = 0.1 }\n",
      "parameters.k = 3\ninputs.x0 = 0\n",
      [](const std::string&, double, Random& random) { return 1 + 0.1 * random.normal(); },
      {"k", 4}};
  for (int i = 1; i < 10; ++i)
    plant.model += fmt::format("states.x{0}.rate = 'k*(x{1} - x{0})'\n", i, i - 1);
  return plant;
}

inline Plant line_plant() {
  return {
      "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\nsync.rollback = '2s'\n"
      "sensors.made = { measures = 'B.count' }\nalarms.full.when = 'middle.length >= 2'\n",
      "kind = 'line'\nsources.orders = { every = 'exponential(0.2)', to = 'inbox' }\n"
      "queues = { inbox = { capacity = 4 }, middle = { capacity = 2 } }\n"
      "sinks = { done = {}, scrap = {} }\n"
      "machines.A = { from = 'inbox', to = 'middle', cycle = 'uniform(0.1, 0.3)' }\n"
      "machines.B = { from = 'middle', to = { done = 0.9, scrap = 0.1 }, cycle = 'lognormal(0.25, "
      "0.1)' }\n",
      [](const std::string& name, double t, Random&) {
        if (name == "made") return std::floor(3.5 * t);
        return name == "A" && std::fmod(t, 7) > 5 ? 1.0 : 0.0;
      },
      {"A.cycle", 0.15}};
}

inline Plant edited(Plant plant, const std::string& from, const std::string& to) {
  std::string& text = plant.twin.find(from) != std::string::npos ? plant.twin : plant.model;
  text.replace(text.find(from), from.size(), to);
  return plant;
}

inline constexpr int kTurns = 250;  // Of 0.1 s.

/// One twin on a link that is late, repeats itself and falls silent, a turn at a time.
struct Life {
  explicit Life(const Plant& from, bool on_uptime = false)
      : plant(from), uptime(on_uptime), spec(FakeHost::load(from.twin, from.model)) {}

  static Time time_of(int turn) { return FakeHost::kStart + turn * 100ms; }

  void deliver(int sent, Time arrival) {
    Random random(static_cast<std::uint64_t>(sent));
    const ingest::Stamp stamp{uptime ? Time(1000s + sent * 100ms) : time_of(sent), uptime};
    std::vector<ingest::Reading> readings;
    readings.reserve(spec->sources.size());
    for (std::uint32_t i = 0; i < spec->sources.size(); ++i) {
      readings.push_back(
          {{}, i, stamp, plant.read(spec->blueprint->channels[i].name, sent * 0.1, random)});
    }
    twin.receive(readings, {arrival}, entered);
  }

  /// Returns the report, as exact text.
  std::string turn(int turn) {
    const Time now = time_of(turn) + 50ms;
    if (const auto launch = spec->blueprint->launch(time_of(turn)); launch && !twin.launched()) {
      twin.launch(entered.emplace_back(*launch));
    }
    if (turn == 60) {
      const auto& [name, value] = plant.setting;
      twin.set({&entered.emplace_back(spec->blueprint->setting(name, value, now)), 1});
    }
    const auto heard = [](int sent) { return sent >= 0 && (sent < 80 || sent >= 105); };
    if (heard(turn) && turn % 9 != 4) deliver(turn, now - (turn > 40 ? 30ms : 10ms));
    if (heard(turn - 7) && (turn - 7) % 9 >= 4 && (turn - 7) % 9 <= 5) deliver(turn - 7, now);
    twin.present(now, now - 100ms, report);
    for (Notice& notice : std::exchange(twin.news(), {})) told.push_back(std::move(notice));
    std::string text =
        fmt::format("{:a} {:a}", fmt::join(report.values, " "), fmt::join(report.sd, " "));
    for (const SignalReport& s : report.signals)
      text += fmt::format(" {} {} {}", s.silent, s.faulty, s.refused);
    for (const AlarmReport& alarm : report.alarms)
      text += fmt::format(" {} {} {:a}", alarm.active, alarm.judged, alarm.in);
    return text;
  }

  Snapshot live(int turns) {
    for (int i = 0; i < turns; ++i) turn(i);
    return twin.remember(time_of(turns));
  }

  /// Value and sd, at the start of this turn.
  std::pair<double, double> shown(const std::string& name, int turn = kTurns) {
    twin.present(time_of(turn), time_of(turn), report);
    const auto& all = spec->blueprint->quantities;
    const auto i =
        static_cast<std::size_t>(std::ranges::find(all, name, &Quantity::name) - all.begin());
    return {report.values.at(i), report.sd.at(i)};
  }

  Plant plant;
  bool uptime;
  std::shared_ptr<const TwinSpec> spec;
  Counts counts;
  Twin twin{*spec, spec->assets.at(0), counts};
  Report report;
  std::vector<Sample> entered;
  Notices told;
};

template <class Item>
std::vector<Item> between(const std::vector<Item>& items, std::size_t from, std::size_t to) {
  return {items.begin() + static_cast<std::ptrdiff_t>(from),
          items.begin() + static_cast<std::ptrdiff_t>(to)};
}

}  // namespace twind::service
