#include "estimation/analysis/step_limits.hpp"

#include <cmath>
#include <stdexcept>

#include <fmt/core.h>

#include "estimation/analysis/linearisation.hpp"

namespace twind::estimation {
namespace {

constexpr double kSlack = 1 + 1e-9;  // A step exactly at a limit is within it.
constexpr double kMostWork = 3e7;    // Summed over the points examined: the cube of the states.
constexpr std::size_t kFewestExamined = 4;

// A swing that is damped on one part of its path and grows on another passes through no damping
// at all, which sets no real limit. It is judged as if it had at least this damping ratio.
constexpr double kDampingInPassing = 0.05;

double stable_rk4_step(Eigenvalue mode) {
  double stable = 2, unstable = 3;  // In the left half-plane, RK4's border lies between these.
  while (unstable - stable > 1e-12) {
    const double middle = (stable + unstable) / 2;
    const Eigenvalue z = middle * mode / std::abs(mode);
    const Eigenvalue gain = 1.0 + z * (1.0 + z * (0.5 + z * (1.0 / 6 + z / 24.0)));
    (std::abs(gain) <= 1 ? stable : unstable) = middle;
  }
  return stable / std::abs(mode);
}

/// The longest step at which the method does not make this mode grow.
double stable_step(Method method, Eigenvalue mode) {
  switch (method) {
    case Method::euler:
      return 2 * std::abs(mode.real()) / std::norm(mode);
    case Method::rk4:
      return stable_rk4_step(mode);
    case Method::automatic:
      break;
  }
  throw std::logic_error("this method has no fixed step to limit");
}

/// Seconds for people, rounded down so that a limit stays safe when it is typed back in.
std::string describe_limit(double seconds) {
  if (seconds < 1e-9) return "under 1 ns";
  using Scale = std::pair<double, const char*>;
  Scale unit{1e-3, "ms"};
  for (const Scale& larger :
       {Scale{1, "s"}, Scale{60, "min"}, Scale{3600, "h"}, Scale{86400, "d"}}) {
    if (seconds * kSlack >= larger.first) unit = larger;
  }
  const double count = seconds * kSlack / unit.first;
  const double digit = std::pow(10.0, std::floor(std::log10(count)) - 2);
  return fmt::format("{:g} {}", std::floor(count / digit) * digit, unit.second);
}

struct Sighting {
  double seconds;
  Modes modes;
};

void tighten(StepLimits& limits, const Sighting& sighting, double least_damping) {
  for (Eigenvalue mode : sighting.modes.values) {
    if (mode == 0.0 || mode.real() > 0) continue;
    mode.real(std::min(mode.real(), -least_damping * std::abs(mode)));
    const double before = limits.safe();
    limits.stable = std::min(limits.stable, stable_step(limits.method, mode));
    if (limits.method == Method::euler) {
      limits.smooth = std::min(limits.smooth, 1 / std::abs(mode.real()));
    }
    if (limits.safe() * kSlack < before) limits.seconds = sighting.seconds;
  }
}

/// The modes of the point of rest that the trajectory circles, if there is one.
std::optional<Modes> modes_at_centre(const Model& model, Linearisation& linear,
                                     std::span<const Context> trajectory) {
  Context centre = trajectory.back();
  std::vector<double> middles, ranges;
  for (std::size_t index = model.first_state(); index < model.first_output(); ++index) {
    const auto value = [index](const Context& context) { return context.values[index]; };
    const auto [low, high] = std::ranges::minmax_element(trajectory, {}, value);
    middles.push_back(centre.values[index] = (value(*low) + value(*high)) / 2);
    ranges.push_back(value(*high) - value(*low));
  }
  if (!linear.find_rest(centre, ranges)) return std::nullopt;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (std::abs(centre.values[model.first_state() + i] - middles[i]) > ranges[i] / 2) return {};
  }
  return linear.modes();
}

}  // namespace

bool StepLimits::invents_instability(Duration step) const {
  return to_seconds(step) > stable * kSlack;
}

bool StepLimits::invents_oscillation(Duration step) const {
  return to_seconds(step) > smooth * kSlack;
}

std::string StepLimits::verdict(Duration step) const {
  const std::string who = fmt::format("{} at a step of {}", name_of(method), describe(step));
  if (stable == 0) {
    return who +
           " invents instability: it makes an undamped swing grow, so no step is safe; use "
           "--solver rk4 or auto";
  }
  if (std::isinf(safe())) return who + " is safe: nothing in this run limits the step";
  const char* what = invents_instability(step) ? "invents instability that is not in the equations"
                     : invents_oscillation(step)
                         ? "invents oscillation that is not in the equations"
                         : "is safe";
  return fmt::format("{} {}; the largest safe step is {}{}", who, what, describe_limit(safe()),
                     seconds > 0 ? ", set at t = " + describe(from_seconds(seconds)) : "");
}

StepLimits find_step_limits(const Dynamics& dynamics, std::span<const Context> trajectory,
                            Method method) {
  const Model& model = dynamics.model();
  const double work =
      std::pow(std::clamp<double>(static_cast<double>(model.state_count()), 1, 1e3), 3);
  const std::size_t count = std::min(
      trajectory.size(), std::max(kFewestExamined, static_cast<std::size_t>(kMostWork / work)));
  Linearisation linear(dynamics);
  std::vector<Sighting> sightings;
  for (std::size_t i = 0; i < count; ++i) {
    const Context& context = trajectory[i == 0 ? 0 : i * (trajectory.size() - 1) / (count - 1)];
    if (!linear.move_to(context)) continue;
    linear.drop_states_near_bounds(context);
    sightings.push_back({to_seconds(context.time - context.start), linear.modes()});
  }
  const auto any_mode = [&](bool (*test)(Eigenvalue)) {
    return std::ranges::any_of(sightings, [test](const Sighting& sighting) {
      return std::ranges::any_of(sighting.modes.values, test);
    });
  };
  const bool passing = any_mode([](Eigenvalue mode) { return mode.imag() > 0 && mode.real() > 0; });
  StepLimits limits{method};
  for (const Sighting& sighting : sightings) {
    tighten(limits, sighting, passing ? kDampingInPassing : 0);
  }
  if (passing) {
    if (auto modes = modes_at_centre(model, linear, trajectory)) tighten(limits, {0, *modes}, 0);
  }
  return limits;
}

}  // namespace twind::estimation
