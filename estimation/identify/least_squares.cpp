#include "estimation/identify/least_squares.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <Eigen/Cholesky>

#include "estimation/identify/products.hpp"

namespace twind::estimation {
namespace {

constexpr double kLeastNudged = 1e-2;  // of the guess: the size of a value that is nearer to 0
constexpr double kToBound = 0.8;       // A step goes at most this share of the way to a bound,
constexpr double kLongestStride = 3;   // and this many times a value's size.
constexpr double kFirstDamping = 1e-2, kLeastDamping = 1e-10, kMostDamping = 1e8;

// Of a size: its nudge; the factor by which a step may change it, and may raise one that has had
// next to no effect; and the share of its standard error at which it stops shrinking.
constexpr double kNudgeOfASize = 1e-2;
constexpr double kStrideOfASize = 50, kLeapOfASize = 1e4;
constexpr double kBarelySeen = 0.5;

// Beyond this many sd, the cost of an innovation grows only as its logarithm. One jump of the asset
// would otherwise outweigh a whole log. Misses that are more common than 1 in 100 count in full.
constexpr double kFarMiss = 10;

void weigh_errors(const FitProblem& problem, FitPoint& point) {
  Numbers counts(point.sds.size());
  for (const ResidualSeries& series : problem.series) {
    if (series.kind != ResidualSeries::Kind::errors) continue;
    const auto part = std::span(point.residuals).subspan(series.begin, series.size);
    point.sds[series.sensor] += sum_of_products(part, part);
    counts[series.sensor] += static_cast<double>(series.size);
  }
  for (std::size_t s = 0; s < counts.size(); ++s) {
    const double rms = std::sqrt(point.sds[s] / std::max(counts[s], 1.0));
    point.sds[s] = std::hypot(rms, problem.resolutions[s]);
    point.misfit += 2 * counts[s] * std::log(point.sds[s]);
  }
  for (const ResidualSeries& series : problem.series) {
    if (series.kind != ResidualSeries::Kind::errors) continue;
    for (std::size_t i = series.begin; i < series.begin + series.size; ++i) {
      point.weights[i] = 1 / point.sds[series.sensor];
      point.weighted[i] = point.residuals[i] * point.weights[i];
    }
  }
}

// A log's first reading may be where a state starts, and would then reward a noise of 0.
void weigh_innovations(const ResidualSeries& series, FitPoint& point) {
  const double root = std::sqrt(series.weight);
  for (std::size_t i = series.begin; i < series.begin + series.size; ++i) {
    const std::size_t own_variance = i + series.size;
    const double per_sd = std::exp(-point.residuals[own_variance] / 2);
    const double z = point.residuals[i] * per_sd;
    const double excess = std::max(z * z / (kFarMiss * kFarMiss), 1.0);
    const double square = z * z / excess, counted = i > series.begin ? 1 : 0;
    point.misfit += series.weight * (counted * point.residuals[own_variance] +
                                     square * (excess > 1 ? 1 + std::log(excess) : 1));
    point.weights[i] = root * per_sd / std::sqrt(excess);
    point.weighted[i] = point.residuals[i] * point.weights[i];
    point.weights[own_variance] = counted * root / std::numbers::sqrt2;
    point.weighted[own_variance] = (1 - square) * point.weights[own_variance];
  }
}

double nudge_for(const FitProblem& problem, std::size_t j, double value) {
  const FreeParameter& parameter = problem.parameters[j];
  if (parameter.min == parameter.max) return 0;
  const double usual = parameter.guess == 0 ? 1 : std::abs(parameter.guess);
  const double size = std::max(std::abs(value), kLeastNudged * usual);
  const double nudge = parameter.is_a_size
                           ? kNudgeOfASize * value
                           : problem.nudge * std::min(size, parameter.max - parameter.min);
  return value + nudge <= parameter.max ? nudge : -nudge;
}

/// The lowest and the highest that one step may add to a value whose standard error is `unit`.
/// However small a value is, it may move far enough to make a difference.
std::pair<double, double> reach_of(const FreeParameter& parameter, double value, double unit) {
  const auto& [guess, min, max, is_a_size] = parameter;
  if (is_a_size) {
    const double lowest = std::max({min, value / kStrideOfASize, kBarelySeen * unit});
    const double highest = std::clamp(value + unit, kStrideOfASize * value, kLeapOfASize * value);
    return {std::min(lowest - value, 0.0), std::max(std::min(highest, max) - value, 0.0)};
  }
  const double stride =
      guess == 0 ? HUGE_VAL : kLongestStride * std::max(std::abs(value), std::abs(guess));
  const double reach = std::max(stride, unit);
  return {std::max(kToBound * (min - value), -reach), std::min(kToBound * (max - value), reach)};
}

/// The misfit near a point is about misfit + 2 gradient·step + step·curvature·step. Steps are in
/// `units`, which make the curvature's diagonal 1.
struct QuadraticModel {
  Eigen::MatrixXd curvature;
  Eigen::VectorXd gradient, units;
  Eigen::VectorXd lowest, highest;  ///< Of a step.

  double gain(const Eigen::VectorXd& step) const {
    return -step.dot(2 * gradient + curvature.lazyProduct(step));
  }
};

QuadraticModel quadratic_model_at(const FitProblem& problem, const FitPoint& point) {
  std::vector<Numbers> slopes = weighted_slopes(problem, point);
  const Numbers lengths = normalise_columns(slopes);
  const Eigen::VectorXd zero = Eigen::VectorXd::Zero(std::ssize(slopes));
  QuadraticModel quadratic{products_of(slopes), zero, zero, zero, zero};
  for (std::size_t j = 0; j < slopes.size(); ++j) {
    if (lengths[j] == 0) continue;
    const auto [lowest, highest] = reach_of(problem.parameters[j], point.values[j], 1 / lengths[j]);
    const auto i = static_cast<Eigen::Index>(j);
    quadratic.gradient[i] = sum_of_products(slopes[j], point.weighted);
    quadratic.units[i] = 1 / lengths[j];
    quadratic.lowest[i] = lowest * lengths[j];
    quadratic.highest[i] = highest * lengths[j];
  }
  return quadratic;
}

/// Heads for the bottom of the damped quadratic model. A value that meets its limit is held there,
/// and the others go on without it.
Eigen::VectorXd damped_step(const QuadraticModel& quadratic, double damping) {
  Eigen::MatrixXd damped = quadratic.curvature;
  damped.diagonal().array() += damping;
  Eigen::MatrixXd system = damped;
  Eigen::VectorXd step = Eigen::VectorXd::Zero(quadratic.gradient.size());
  Eigen::VectorXd moving = Eigen::VectorXd::Ones(step.size());
  for (Eigen::Index round = 0; round < step.size(); ++round) {
    const Eigen::VectorXd downhill = -(quadratic.gradient + damped.lazyProduct(step));
    const Eigen::VectorXd rest = system.ldlt().solve(downhill.cwiseProduct(moving).eval());
    double share = 1;
    Eigen::Index held = -1;
    for (Eigen::Index i = 0; i < step.size(); ++i) {
      const double room = (rest[i] < 0 ? quadratic.lowest[i] : quadratic.highest[i]) - step[i];
      if (rest[i] == 0 || room / rest[i] >= share) continue;
      share = std::max(room / rest[i], 0.0);
      held = i;
    }
    step += share * rest;
    if (held < 0) break;
    moving[held] = 0;
    system.row(held).setZero();
    system.col(held).setZero();
    system(held, held) = 1;
  }
  return step;
}

/// Moves to a better point, damping the step more after each bad trial. False if there is none
/// worth having.
bool descend(const FitProblem& problem, const QuadraticModel& quadratic, double& damping,
             FitPoint& point) {
  // Damping may hide a long shallow valley, so the end is judged with next to none.
  if (quadratic.gain(damped_step(quadratic, std::min(damping, 1e-6))) < problem.settled)
    return false;
  for (double growth = 2; damping < kMostDamping; growth *= 2) {
    const Eigen::VectorXd step = damped_step(quadratic, damping);
    Numbers values = point.values;
    Eigen::Map<Eigen::VectorXd>(values.data(), step.size()) += step.cwiseProduct(quadratic.units);
    std::optional<FitPoint> trial = fit_point_at(problem, std::move(values));
    if (trial && trial->misfit < point.misfit) {
      const double gain = point.misfit - trial->misfit;
      const double change = std::max(1 - std::pow(2 * gain / quadratic.gain(step) - 1, 3), 0.1);
      damping = std::max(damping * change, kLeastDamping);
      point = std::move(*trial);
      return growth == 2 || gain >= problem.settled;
    }
    damping *= growth;
  }
  return false;
}

/// Steps only approach a bound. A value that is pressed against one is put on it, if the model
/// works there.
void settle_on_bounds(const FitProblem& problem, const QuadraticModel& quadratic,
                      FitOptimum& optimum) {
  constexpr double kNear = 0.1;  // in units
  for (std::size_t j = 0; j < problem.parameters.size(); ++j) {
    const auto i = static_cast<Eigen::Index>(j);
    const double bound =
        quadratic.gradient[i] > 0 ? problem.parameters[j].min : problem.parameters[j].max;
    const double gap = std::abs(optimum.point.values[j] - bound) / quadratic.units[i];
    optimum.information.push_back(quadratic.units[i] > 0 ? std::pow(quadratic.units[i], -2) : 0);
    optimum.on_bound.push_back(!problem.parameters[j].is_a_size &&
                               gap < std::min(kNear, std::abs(quadratic.gradient[i])));
    if (!optimum.on_bound.back()) continue;
    Numbers values = optimum.point.values;
    values[j] = bound;
    std::optional<FitPoint> trial = fit_point_at(problem, std::move(values));
    if (trial && trial->misfit < optimum.point.misfit + problem.settled) {
      optimum.point = std::move(*trial);
    }
  }
}

}  // namespace

std::optional<FitPoint> fit_point_at(const FitProblem& problem, Numbers values) {
  FitPoint point{std::move(values), {}, Numbers(problem.resolutions.size())};
  point.residuals = std::move(problem.residuals({&point.values, 1}).front());
  if (point.residuals.empty()) return std::nullopt;
  point.weights = point.weighted = Numbers(point.residuals.size());
  weigh_errors(problem, point);
  for (const ResidualSeries& series : problem.series) {
    if (series.kind == ResidualSeries::Kind::innovations) weigh_innovations(series, point);
  }
  if (!std::isfinite(point.misfit)) return std::nullopt;
  return point;
}

std::vector<Numbers> weighted_slopes(const FitProblem& problem, const FitPoint& point) {
  std::vector<Numbers> nudged(point.values.size(), point.values);
  for (std::size_t j = 0; j < nudged.size(); ++j) {
    nudged[j][j] += nudge_for(problem, j, point.values[j]);
  }
  std::vector<Numbers> slopes = problem.residuals(nudged);
  for (std::size_t j = 0; j < nudged.size(); ++j) {
    Numbers& slope = slopes[j];
    if (slope.empty()) {
      const FreeParameter& parameter = problem.parameters[j];
      nudged[j][j] = std::clamp(2 * point.values[j] - nudged[j][j], parameter.min, parameter.max);
      slope = std::move(problem.residuals({&nudged[j], 1}).front());
    }
    const double nudge = nudged[j][j] - point.values[j];
    if (slope.empty() || nudge == 0) {
      slope.assign(point.residuals.size(), 0);
      continue;
    }
    for (const ResidualSeries& series : problem.series) {
      for (std::size_t i = series.begin; i < series.begin + series.size; ++i) {
        const double change = slope[i] - point.residuals[i];
        slope[i] = (series.wrap ? std::remainder(change, *series.wrap) : change) / nudge *
                   point.weights[i];
      }
    }
  }
  return slopes;
}

std::optional<FitOptimum> minimise_misfit(const FitProblem& problem, Numbers start,
                                          int most_steps) {
  std::optional<FitPoint> first = fit_point_at(problem, std::move(start));
  if (!first) return std::nullopt;
  FitOptimum optimum{std::move(*first), {}};
  double damping = kFirstDamping;
  QuadraticModel quadratic;
  do {
    quadratic = quadratic_model_at(problem, optimum.point);
    optimum.converged = !descend(problem, quadratic, damping, optimum.point);
  } while (!optimum.converged && ++optimum.steps < most_steps);
  settle_on_bounds(problem, quadratic, optimum);
  return optimum;
}

}  // namespace twind::estimation
