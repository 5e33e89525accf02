#include "estimation/identify/least_squares.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>

#include "estimation/identify/products.hpp"

namespace twind::estimation {
namespace {

constexpr double kNudge = 1e-5;           // of a value's size, for a derivative
constexpr double kLeastNudged = 1e-2;     // of the guess: the size of a value that is nearer to 0
constexpr double kToBound = 0.8;          // A step goes at most this share of the way to a bound,
constexpr double kLongestStride = 3;      // and this many times a value's size.
constexpr double kNegligibleGain = 1e-3;  // in misfit, where a move of one sd makes 1
constexpr double kFirstDamping = 1e-2, kLeastDamping = 1e-10, kMostDamping = 1e8;

std::optional<FitPoint> fit_point_at(const FitProblem& problem, Numbers values) {
  FitPoint point{std::move(values), {}, Numbers(problem.resolutions.size())};
  point.residuals = std::move(problem.residuals({&point.values, 1}).front());
  if (point.residuals.empty()) return std::nullopt;
  Numbers counts(point.sds.size());
  for (const ResidualSeries& series : problem.series) {
    const auto part = std::span(point.residuals).subspan(series.begin, series.size);
    point.sds[series.sensor] += sum_of_products(part, part);
    counts[series.sensor] += static_cast<double>(series.size);
  }
  for (std::size_t s = 0; s < counts.size(); ++s) {
    const double rms = std::sqrt(point.sds[s] / std::max(counts[s], 1.0));
    point.sds[s] = std::hypot(rms, problem.resolutions[s]);
    point.misfit += 2 * counts[s] * std::log(point.sds[s]);
  }
  if (!std::isfinite(point.misfit)) return std::nullopt;
  return point;
}

double nudge_for(const FreeParameter& parameter, double value) {
  const double usual = parameter.guess == 0 ? 1 : std::abs(parameter.guess);
  const double size = std::max(std::abs(value), kLeastNudged * usual);
  const double nudge = kNudge * std::min(size, parameter.max - parameter.min);
  return value + nudge <= parameter.max ? nudge : -nudge;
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
  const Numbers weighted = over_sds(problem, point, point.residuals);
  const Eigen::VectorXd zero = Eigen::VectorXd::Zero(std::ssize(slopes));
  QuadraticModel quadratic{products_of(slopes), zero, zero, zero, zero};
  for (std::size_t j = 0; j < slopes.size(); ++j) {
    if (lengths[j] == 0) continue;
    const auto& [guess, min, max] = problem.parameters[j];
    const double value = point.values[j];
    const double stride =
        guess == 0 ? HUGE_VAL : kLongestStride * std::max(std::abs(value), std::abs(guess));
    // However small a value is, it may move far enough to make a difference.
    const double reach = std::max(stride * lengths[j], 1.0);
    const auto i = static_cast<Eigen::Index>(j);
    quadratic.gradient[i] = sum_of_products(slopes[j], weighted);
    quadratic.units[i] = 1 / lengths[j];
    quadratic.lowest[i] = std::max(kToBound * (min - value) * lengths[j], -reach);
    quadratic.highest[i] = std::min(kToBound * (max - value) * lengths[j], reach);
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
  if (quadratic.gain(damped_step(quadratic, std::min(damping, 1e-6))) < kNegligibleGain)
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
      return growth == 2 || gain >= kNegligibleGain;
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
    optimum.on_bound.push_back(gap < std::min(kNear, std::abs(quadratic.gradient[i])));
    if (!optimum.on_bound.back()) continue;
    Numbers values = optimum.point.values;
    values[j] = bound;
    std::optional<FitPoint> trial = fit_point_at(problem, std::move(values));
    if (trial && trial->misfit < optimum.point.misfit + kNegligibleGain) {
      optimum.point = std::move(*trial);
    }
  }
}

}  // namespace

std::vector<Numbers> weighted_slopes(const FitProblem& problem, const FitPoint& point) {
  std::vector<Numbers> nudged(point.values.size(), point.values);
  for (std::size_t j = 0; j < nudged.size(); ++j) {
    nudged[j][j] += nudge_for(problem.parameters[j], point.values[j]);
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
        slope[i] = (series.wrap ? std::remainder(change, *series.wrap) : change) / nudge;
      }
    }
    slope = over_sds(problem, point, std::move(slope));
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
