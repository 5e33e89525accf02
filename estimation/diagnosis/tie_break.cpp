#include "estimation/diagnosis/tie_break.hpp"

#include <algorithm>
#include <cmath>

#include "estimation/diagnosis/hypotheses.hpp"

namespace twind::estimation {
namespace {

// An input is tried with a step of this share of its value. Faults are apart by this many sd.
constexpr double kShareOfAStep = 0.5;
constexpr double kSdApart = 3;
constexpr std::size_t kMostInputsTried = 16;

struct Rival {
  const Fault& fault;
  FaultReplay::Point end;
};

/// How far apart the readings come, in sd, beyond what they would anyway.
double apart_by_input(FaultReplay& replay, const Rival& a, const Rival& b, std::size_t input) {
  const std::size_t index = replay.design().settings.signals[input].variable;
  const double value = a.end.belief.context.values[index];
  const double step = value == 0 ? std::min(replay.design().model().variable(index).max, 1.0)
                                 : -kShareOfAStep * value;
  const std::vector<double> a0 = replay.foretell(a.fault, a.end, input, 0),
                            b0 = replay.foretell(b.fault, b.end, input, 0),
                            a1 = replay.foretell(a.fault, a.end, input, step),
                            b1 = replay.foretell(b.fault, b.end, input, step);
  double square = 0;
  for (std::size_t i = 0; i < std::min({a0.size(), b0.size(), a1.size(), b1.size()}); ++i) {
    square += std::pow(a1[i] - a0[i] - b1[i] + b0[i], 2);
  }
  return std::sqrt(square);
}

/// Of the choices that set the first rival apart from any other, the one that does so from most.
template <class Apart>
std::optional<std::size_t> best_choice(std::span<const std::size_t> choices,
                                       std::span<const Rival> rivals, const Apart& apart) {
  std::optional<std::size_t> best;
  double most = 0;
  for (const std::size_t choice : choices) {
    double score = 0;
    for (const Rival& other : rivals.subspan(1)) {
      const double sds = apart(rivals.front(), other, choice);
      if (sds > kSdApart) score += 2 - kSdApart / sds;
    }
    if (score > most) best = choice;
    most = std::max(most, score);
  }
  return best;
}

}  // namespace

std::vector<std::string> tie_breaks(FaultReplay& replay, std::span<const Fault> faults) {
  const FilterDesign& design = replay.design();
  const Model& model = design.model();
  std::vector<Rival> rivals;
  std::vector<double> residuals;
  for (const Fault& fault : faults) {
    if (auto end = replay.run(fault, residuals)) rivals.push_back({fault, std::move(*end)});
  }
  std::vector<std::size_t> inputs, unmeasured;
  for (std::size_t i = 0; i < design.settings.signals.size() && inputs.size() < kMostInputsTried;
       ++i) {
    if (design.settings.signals[i].kind == SampleKind::input) inputs.push_back(i);
  }
  for (std::size_t v = model.first_state(); v < model.variables().size(); ++v) {
    if (design.mentions[v].sensors == 0) unmeasured.push_back(v);
  }
  std::vector<std::string> ways;
  if (rivals.size() > 1) {
    const auto by_input = [&](const Rival& a, const Rival& b, std::size_t input) {
      return apart_by_input(replay, a, b, input);
    };
    if (const auto input = best_choice(inputs, rivals, by_input)) {
      ways.push_back("a change of " + design.settings.signals[*input].name);
    }
    const auto by_sensor = [&](const Rival& a, const Rival& b, std::size_t variable) {
      constexpr double kUsualNoise = 0.01;
      const double one = replay.kalman().value_of(a.end.belief, variable);
      const double other = replay.kalman().value_of(b.end.belief, variable);
      return std::abs(one - other) / (kUsualNoise * std::max(std::abs(one), std::abs(other)));
    };
    if (const auto variable = best_choice(unmeasured, rivals, by_sensor)) {
      ways.push_back("a sensor of " + model.variable(*variable).name);
    }
  }
  const auto of_signal = std::ranges::find_if(
      faults, [&](const Fault& fault) { return signal_of(design, fault.hypothesis); });
  if (of_signal != faults.end()) {
    ways.push_back("a check of the signal " + signal_of(design, of_signal->hypothesis)->name);
  } else if (ways.empty()) {
    ways.push_back("a measurement of " + model.variable(faults.front().hypothesis.subject).name);
  }
  return ways;
}

}  // namespace twind::estimation
