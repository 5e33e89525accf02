#include "estimation/identify/uncertainty.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Eigenvalues>

#include "estimation/identify/connected_sets.hpp"
#include "estimation/identify/products.hpp"

namespace twind::estimation {
namespace {

constexpr std::size_t kLongestMemory = 200;  // readings
constexpr std::size_t kReadingsPerLag = 10;

// A joint move counts as having no effect if it has under 1/10,000 of its parts' effects.
constexpr double kFlatCurvature = 1e-8;
constexpr double kPartOfFlat = 1e-4;  // The least squared share in such a move that counts.

// Two values are also unidentifiable if they are this correlated, and both sds are this share of
// them.
constexpr double kUnidentifiableCorrelation = 0.99, kVagueShare = 0.5;

constexpr double kMostAbsorbed = 0.9;

/// Each residual is a weighted sum of those before it, plus a fresh shock.
struct Autoregression {
  Numbers weights;   ///< The latest first.
  double shock = 0;  ///< Its variance.
};

/// By Levinson's recursion, of the order that Akaike's criterion prefers.
Autoregression autoregression_of(std::span<const double> series) {
  const auto count = static_cast<double>(series.size());
  Numbers lagged(std::min(kLongestMemory, series.size() / kReadingsPerLag) + 1);
  for (std::size_t lag = 0; lag < lagged.size(); ++lag) {
    lagged[lag] = sum_of_products(series.subspan(lag), series) / count;
  }
  const auto criterion = [&](const Autoregression& process) {
    return count * std::log(process.shock) + 2 * static_cast<double>(process.weights.size());
  };
  Autoregression latest{{}, lagged[0]};
  Autoregression best = latest;
  for (std::size_t order = 1; order < lagged.size() && latest.shock > 0; ++order) {
    const Numbers reversed(latest.weights.rbegin(), latest.weights.rend());
    const double reflection =
        (lagged[order] - sum_of_products(reversed, std::span(lagged).subspan(1))) / latest.shock;
    for (std::size_t k = 0; k < reversed.size(); ++k) latest.weights[k] -= reflection * reversed[k];
    latest.weights.push_back(reflection);
    latest.shock *= 1 - reflection * reflection;
    if (criterion(latest) < criterion(best)) best = latest;
  }
  return best;
}

/// The covariance of the products of `slopes` with the residuals.
Eigen::MatrixXd gradient_covariance(const FitProblem& problem, const FitPoint& point,
                                    std::vector<Numbers> slopes) {
  std::vector<Numbers> before(slopes.size());
  for (const ResidualSeries& series : problem.series) {
    if (series.size == 0) continue;
    const auto [weights, shock] =
        autoregression_of(std::span(point.weighted).subspan(series.begin, series.size));
    // A slope becomes the effect of each shock on the product, also of those before the log.
    const std::size_t lead = weights.empty() ? 0 : series.size / 2;
    for (std::size_t j = 0; j < slopes.size(); ++j) {
      const auto slope = std::span(slopes[j]).subspan(series.begin, series.size);
      Numbers effects(lead + series.size + weights.size());
      std::ranges::copy(slope, std::span(effects).subspan(lead).begin());
      for (std::size_t i = lead + series.size; i-- > 0;) {
        const double later = sum_of_products(weights, std::span(effects).subspan(i + 1));
        if (std::abs(later) > 1e-100) effects[i] += later;  // Subnormal numbers are slow.
      }
      for (double& effect : effects) effect *= std::sqrt(shock);
      std::copy_n(effects.begin(), lead, std::back_inserter(before[j]));
      std::ranges::copy(std::span(effects).subspan(lead, series.size), slope.begin());
    }
  }
  return products_of(slopes) + products_of(before);
}

double entry_of(const Eigen::MatrixXd& matrix, std::size_t row, std::size_t column) {
  return matrix(static_cast<Eigen::Index>(row), static_cast<Eigen::Index>(column));
}

}  // namespace

void FitUncertainty::keep_first(std::size_t count) {
  const auto is_later = [&](std::size_t j) { return j >= count; };
  sds.resize(count);
  std::erase_if(idle, is_later);
  for (std::vector<std::size_t>& set : unidentifiable_sets) std::erase_if(set, is_later);
  std::erase_if(unidentifiable_sets, [](const auto& set) { return set.size() < 2; });
}

FitUncertainty uncertainty_of(const FitProblem& problem, const FitPoint& point, bool white) {
  std::vector<Numbers> slopes = weighted_slopes(problem, point);
  const Numbers lengths = normalise_columns(slopes);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> axes(products_of(slopes));
  Eigen::MatrixXd inverse = Eigen::MatrixXd::Zero(std::ssize(slopes), std::ssize(slopes));
  Eigen::MatrixXd flat = inverse;
  for (Eigen::Index k = 0; k < inverse.rows(); ++k) {
    const Eigen::VectorXd axis = axes.eigenvectors().col(k);
    const double curvature = axes.eigenvalues()[k];
    const bool is_flat = curvature < kFlatCurvature;
    (is_flat ? flat : inverse) += axis.lazyProduct(axis.transpose()) / (is_flat ? 1 : curvature);
  }
  const Eigen::MatrixXd of_gradient =
      white ? products_of(slopes) : gradient_covariance(problem, point, std::move(slopes));
  const Eigen::MatrixXd half = inverse.lazyProduct(of_gradient);
  // The fit has absorbed this share of the errors, so the residuals understate them.
  const double absorbed = half.trace() / static_cast<double>(point.residuals.size());
  const Eigen::MatrixXd covariance =
      half.lazyProduct(inverse) / (1 - std::min(absorbed, kMostAbsorbed));

  FitUncertainty result;
  result.sds.reserve(lengths.size());
  for (std::size_t j = 0; j < lengths.size(); ++j) {
    const double sd = std::sqrt(std::max(entry_of(covariance, j, j), 0.0)) / lengths[j];
    result.sds.push_back(entry_of(flat, j, j) > kPartOfFlat ? HUGE_VAL : sd);
    if (lengths[j] == 0) result.idle.push_back(j);
  }
  const auto vague = [&](std::size_t j) {
    return lengths[j] > 0 && result.sds[j] > kVagueShare * std::abs(point.values[j]);
  };
  result.unidentifiable_sets = connected_sets(lengths.size(), [&](std::size_t a, std::size_t b) {
    if (!vague(a) || !vague(b)) return false;
    const bool unbounded = std::isinf(result.sds[a]) && std::isinf(result.sds[b]);
    if (unbounded) return std::abs(entry_of(flat, a, b)) > kPartOfFlat;
    const double spread = std::sqrt(entry_of(covariance, a, a) * entry_of(covariance, b, b));
    return std::abs(entry_of(covariance, a, b)) > kUnidentifiableCorrelation * spread;
  });
  std::erase_if(result.unidentifiable_sets, [](const auto& set) { return set.size() == 1; });
  return result;
}

}  // namespace twind::estimation
