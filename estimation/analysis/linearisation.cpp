#include "estimation/analysis/linearisation.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <functional>

#include "estimation/identify/connected_sets.hpp"
#include "estimation/kalman/covariance.hpp"
#include "sim_core/base/random.hpp"

namespace twind::estimation {
namespace {

constexpr std::size_t kKrylovSize = 80;
constexpr std::size_t kSlowestKept = 6;
constexpr int kMostNewtonSteps = 40;
constexpr double kConverged = 1e-10;

using Vector = std::vector<double>;

double size_of(Eigenvalue value) { return std::abs(value); }

/// Arnoldi's estimates of the outermost eigenvalues of a linear map, largest first.
std::vector<Eigenvalue> outermost(std::size_t size, const std::function<Vector(Vector)>& map) {
  Random random;
  Vector next(size), projected(kKrylovSize * kKrylovSize);
  for (double& x : next) x = random.normal();
  std::vector<Vector> basis;
  for (std::size_t k = 0; k < kKrylovSize; ++k) {
    const double length = std::sqrt(dot(next, next));
    if (!std::isnormal(length)) break;
    if (k > 0) projected[k * kKrylovSize + k - 1] = length;
    for (double& x : next) x /= length;
    basis.push_back(next);
    next = map(next);
    for (std::size_t pass = 0; pass < 2 * basis.size(); ++pass) {  // twice, against rounding
      const std::size_t j = pass % basis.size();
      const double share = dot(basis[j], next);
      if (!std::isfinite(share)) return {0};
      projected[j * kKrylovSize + k] += share;
      for (std::size_t i = 0; i < size; ++i) next[i] -= share * basis[j][i];
    }
  }
  std::vector<Eigenvalue> values = eigenvalues(std::move(projected), kKrylovSize);
  std::ranges::sort(values, std::greater(), size_of);
  return values;
}

}  // namespace

double Modes::fastest() const { return values.empty() ? 0 : std::abs(values.back()); }

double Modes::slowest() const {
  const auto found = std::ranges::find_if(values, [](Eigenvalue value) { return value != 0.0; });
  return found == values.end() ? 0 : std::abs(*found);
}

bool Modes::grow() const {
  return std::ranges::any_of(values, [](Eigenvalue value) { return value.real() > 0; });
}

Linearisation::Linearisation(const Dynamics& dynamics)
    : dynamics_(dynamics),
      evaluator_(dynamics.make_evaluator()),
      pattern_(dynamics.structure().state_jacobian),
      lu_(dynamics.model().state_count(), pattern_),
      rates_(dynamics.model().state_count()),
      dense_(rates_.size() * dynamics.columns().size()) {}

bool Linearisation::move_to(const Context& context) {
  evaluator_->rates(context, rates_, dense_);
  Vector slopes;
  for (const Entry& entry : pattern_) {
    const double slope = dense_[entry.row * dynamics_.columns().size() + entry.column];
    slopes.push_back(std::isfinite(slope) ? slope : 0);
  }
  slopes.swap(slopes_);
  return slopes != slopes_;
}

void Linearisation::drop_states_near_bounds(const Context& context) {
  const Model& model = dynamics_.model();
  std::vector<bool> dropped(rates_.size());
  for (std::size_t i = 0; i < pattern_.size(); ++i) {
    const std::size_t state = pattern_[i].row;
    if (pattern_[i].column != state || slopes_[i] >= 0) continue;
    const std::size_t index = model.first_state() + state;
    const double ahead = context.values[index] - 0.75 * rates_[state] / slopes_[i];
    dropped[state] = ahead < model.variable(index).min || ahead > model.variable(index).max;
  }
  for (std::size_t i = 0; i < pattern_.size(); ++i) {
    if (dropped[pattern_[i].row]) slopes_[i] = 0;
  }
}

/// The groups of states that all act on each other. Taken group by group, a chain of equal lags
/// has exact eigenvalues, where the whole matrix would scatter them.
std::vector<std::vector<std::size_t>> Linearisation::loops() const {
  const std::size_t size = rates_.size();
  std::vector<std::bitset<kMostStates>> reads(size);
  for (std::size_t i = 0; i < pattern_.size(); ++i) {
    if (slopes_[i] != 0) reads[pattern_[i].row].set(pattern_[i].column);
  }
  for (std::size_t via = 0; via < size; ++via) {
    for (auto& row : reads) {
      if (row[via]) row |= reads[via];
    }
  }
  return connected_sets(size,
                        [&](std::size_t a, std::size_t b) { return reads[a][b] && reads[b][a]; });
}

Modes Linearisation::modes() const {
  Modes modes;
  for (const std::vector<std::size_t>& loop : loops()) {
    if (loop.size() > kMostStatesInFull) {
      modes = {extreme_eigenvalues(), false};
      break;
    }
    std::vector<std::size_t> position(rates_.size(), loop.size());
    for (std::size_t i = 0; i < loop.size(); ++i) position[loop[i]] = i;
    Vector block(loop.size() * loop.size());
    for (std::size_t i = 0; i < pattern_.size(); ++i) {
      const std::size_t row = position[pattern_[i].row], column = position[pattern_[i].column];
      if (std::max(row, column) < loop.size()) block[row * loop.size() + column] = slopes_[i];
    }
    std::ranges::copy(eigenvalues(std::move(block), loop.size()), std::back_inserter(modes.values));
  }
  std::erase_if(modes.values, [](Eigenvalue value) { return value.imag() < 0; });
  std::ranges::sort(modes.values, {}, size_of);
  return modes;
}

/// Of `shift` times the identity, less the slopes.
Vector Linearisation::factors(double shift) const {
  Vector matrix(lu_.slot_count());
  std::fill_n(matrix.begin(), rates_.size(), shift);
  for (std::size_t i = 0; i < slopes_.size(); ++i) matrix[lu_.slots()[i]] -= slopes_[i];
  lu_.factorise<1>(matrix.data());
  return matrix;
}

std::vector<Eigenvalue> Linearisation::extreme_eigenvalues() const {
  const auto multiply = [this](const Vector& x) {
    Vector product(x.size());
    for (std::size_t i = 0; i < pattern_.size(); ++i) {
      product[pattern_[i].row] += slopes_[i] * x[pattern_[i].column];
    }
    return product;
  };
  const Eigenvalue fastest = outermost(rates_.size(), multiply).front();
  const double shift = 1e-8 * std::abs(fastest);
  const auto divide = [this, matrix = factors(shift)](Vector x) {
    lu_.solve<1>(matrix.data(), x.data());
    return x;
  };
  std::vector<Eigenvalue> values{fastest, std::conj(fastest)};
  if (fastest.imag() == 0) values.pop_back();
  for (const Eigenvalue inverse : outermost(rates_.size(), divide)) {
    if (inverse == 0.0 || values.size() > kSlowestKept) break;
    const Eigenvalue value = shift - 1.0 / inverse;
    values.emplace_back(std::abs(value.real()) < 1e-4 * shift ? 0 : value.real(), value.imag());
  }
  return values;
}

bool Linearisation::find_rest(Context& context, const Vector& sizes) {
  const Model& model = dynamics_.model();
  move_to(context);
  // Without a shift, a model that conserves something would have a singular matrix.
  const double slowest = modes().slowest();
  const double shift = 1e-3 * (slowest > 0 ? slowest : 1);
  for (int step = 0; step < kMostNewtonSteps; ++step) {
    Vector change = rates_;
    lu_.solve<1>(factors(shift).data(), change.data());
    bool converged = true;
    for (std::size_t i = 0; i < change.size(); ++i) {
      if (!std::isfinite(change[i])) return false;
      const Variable& state = model.variable(model.first_state() + i);
      double& value = context.values[model.first_state() + i];
      value = std::clamp(value + change[i], state.min, state.max);
      // The rounding of a stiff model's rates, over the shift, can be far above kConverged.
      const double allowed = step + 1 < kMostNewtonSteps ? kConverged : 1e3 * kConverged;
      converged = converged && std::abs(change[i]) <= allowed * (sizes[i] + std::abs(value));
    }
    if (converged) return true;
    move_to(context);
  }
  return false;
}

}  // namespace twind::estimation
