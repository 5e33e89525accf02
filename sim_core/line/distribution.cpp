#include "sim_core/line/distribution.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "sim_core/base/text.hpp"
#include "sim_core/base/time.hpp"

namespace twind::line {
namespace {

using Shape = Distribution::Shape;

struct Spelling {
  std::string_view name, usage;
  Shape shape;
};

constexpr std::array<Spelling, 5> kSpellings{
    {{"exponential", "mean", Shape::exponential},
     {"normal", "mean, sd", Shape::normal},
     {"lognormal", "mean, sd", Shape::lognormal},
     {"uniform", "low, high", Shape::uniform},
     {"triangular", "low, mode, high", Shape::triangular}}};

double normal_tail(double z) { return 0.5 * std::erfc(z / std::numbers::sqrt2); }

/// The mean and sd of the logarithm.
std::pair<double, double> log_moments(double mean, double sd) {
  const double variance = std::log1p(sd * sd / (mean * mean));
  return {std::log(mean) - variance / 2, std::sqrt(variance)};
}

Distribution parse_call(std::string_view text, const Place& place) {
  const std::size_t open = text.find('(');
  const std::string name = lower_case(trimmed(text.substr(0, open)));
  const auto* spelling = std::ranges::find(kSpellings, name, &Spelling::name);
  if (spelling == kSpellings.end()) {
    std::vector<std::string> names(kSpellings.size());
    std::ranges::transform(kSpellings, names.begin(), &Spelling::name);
    throw InputError(place, fmt::format("{} is no time; write seconds, or a distribution: {}",
                                        in_quotes(text), suggest(name, names)));
  }
  const InputError misuse(place,
                          fmt::format("{} cannot be used; write {}({}) in seconds, with none "
                                      "negative and any low before its high",
                                      in_quotes(text), name, spelling->usage));
  if (open == std::string_view::npos || !text.ends_with(')')) throw InputError(misuse);
  const std::vector<std::string> parts =
      absl::StrSplit(std::string(text.substr(open + 1, text.size() - open - 2)), ',');
  if (std::ssize(parts) != std::ranges::count(spelling->usage, ',') + 1) throw InputError(misuse);
  Distribution result{spelling->shape};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto argument = parse_duration(parts[i]);
    if (!argument) throw InputError(misuse);
    result.arguments[i] = to_seconds(*argument);
  }
  const auto given = std::span(result.arguments).first(parts.size());
  const bool range = result.shape == Shape::uniform || result.shape == Shape::triangular;
  if (range && !std::ranges::is_sorted(given)) throw InputError(misuse);
  const bool spreads = range ? given.front() < given.back() : given.back() > 0;
  if (!spreads) result = {Shape::fixed, {given.front()}};
  return result;
}

}  // namespace

Distribution Distribution::parse(std::string_view text, const Place& place) {
  const auto fixed = parse_duration(text);
  const Distribution result =
      fixed ? Distribution{Shape::fixed, {to_seconds(*fixed)}} : parse_call(trimmed(text), place);
  if (result.mean() >= kShortestMean && result.mean() <= kLongestMean) return result;
  throw InputError(place, fmt::format("{} has a mean of {} s; give one from {} to {:g}",
                                      in_quotes(text), result.mean(), kShortestMean, kLongestMean));
}

double Distribution::mean() const {
  const auto [a, b, c] = arguments;
  if (shape == Shape::uniform) return (a + b) / 2;
  if (shape == Shape::triangular) return (a + b + c) / 3;
  if (shape != Shape::normal) return a;
  const double density = std::exp(-0.5 * a * a / (b * b)) / std::sqrt(2 * std::numbers::pi);
  return a + b * density / normal_tail(-a / b);
}

double Distribution::draw(Random& random) const {
  const auto [a, b, c] = arguments;
  if (shape == Shape::fixed) return a;
  if (shape == Shape::exponential) return -a * std::log(random.uniform());
  if (shape == Shape::uniform) return random.uniform(a, b);
  if (shape == Shape::lognormal) {
    const auto [centre, spread] = log_moments(a, b);
    return std::exp(centre + spread * random.normal());
  }
  if (shape == Shape::triangular) {
    const double u = random.uniform();
    return u < (b - a) / (c - a) ? a + std::sqrt(u * (c - a) * (b - a))
                                 : c - std::sqrt((1 - u) * (c - a) * (c - b));
  }
  double seconds = 0;
  while (seconds <= 0) seconds = a + b * random.normal();  // Each try has at least an even chance.
  return seconds;
}

double Distribution::survival(double seconds) const {
  const auto [a, b, c] = arguments;
  if (seconds <= 0) return 1;
  if (shape == Shape::fixed) return seconds < a ? 1 : 0;
  if (shape == Shape::exponential) return std::exp(-seconds / a);
  if (shape == Shape::uniform) return std::clamp((b - seconds) / (b - a), 0.0, 1.0);
  if (shape == Shape::normal) return normal_tail((seconds - a) / b) / normal_tail(-a / b);
  if (shape == Shape::lognormal) {
    const auto [centre, spread] = log_moments(a, b);
    return normal_tail((std::log(seconds) - centre) / spread);
  }
  if (seconds <= a || seconds >= c) return seconds <= a ? 1 : 0;
  return seconds < b ? 1 - std::pow(seconds - a, 2) / ((c - a) * (b - a))
                     : std::pow(c - seconds, 2) / ((c - a) * (c - b));
}

double Distribution::draw_rest(double elapsed, Random& random) const {
  const double level = survival(elapsed) * random.uniform();
  if (shape == Shape::exponential || !std::isnormal(level)) return draw(random);
  if (shape == Shape::fixed) return arguments[0] - elapsed;
  double low = 0, high = mean();
  while (survival(elapsed + high) > level && high < kLongestMean) high *= 2;
  for (int halving = 0; halving < 40; ++halving) {
    const double middle = (low + high) / 2;
    (survival(elapsed + middle) > level ? low : high) = middle;
  }
  return high;
}

Distribution Distribution::with_mean(double seconds) const {
  Distribution scaled = *this;
  for (double& argument : scaled.arguments) argument *= seconds / mean();
  return scaled;
}

}  // namespace twind::line
