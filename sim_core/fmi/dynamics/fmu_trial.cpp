#include "sim_core/fmi/dynamics/fmu_trial.hpp"

#include <algorithm>

#include "sim_core/dynamics/solvers/rodas4_tableau.hpp"

namespace twind::fmi {
namespace {

/// Where the FMU is exact to rounding, and where it is not.
struct Shares {
  double of_step;     ///< For the difference in time.
  double of_nominal;  ///< A state is not resolved relative to itself below this.
};
constexpr Shares kExact{1e-5, 1e-4}, kNoisy{1e-3, 1e-1};

// The difference in time is at least this share of the time.
constexpr double kShareOfTime = 1e-12;

const Shares& shares_for(const Fmu& fmu) { return fmu.traits.repeats ? kExact : kNoisy; }

}  // namespace

FmuTrial::FmuTrial(FmuSystem& system, Method method)
    : system_(system),
      method_(method),
      size_(system.model().state_count()),
      stages_(rodas4::kStages * size_),
      jacobian_(system.dynamics().lu().slot_count()) {
  for (auto* each : {&from_, &to_, &first_rates_, &last_rates_, &time_slopes_, &point_, &rates_,
                     &moved_rates_}) {
    each->resize(size_);
  }
}

/// Calls `use` with each place in the pattern and its derivative, and leaves the system elsewhere.
template <class Use>
void FmuTrial::difference_states(std::span<const double> rates, const Use& use) {
  const std::size_t first_state = system_.model().first_state();
  here_.assign(system_.states().begin(), system_.states().end());
  for (const FmuDynamics::ColumnGroup& group : system_.dynamics().groups()) {
    point_ = here_;
    for (const std::size_t s : group.states)
      point_[s] += system_.increment(first_state + s, here_[s], FmuSystem::Difference::forward);
    system_.move(ahead_, point_);
    system_.rates(moved_rates_);
    for (const std::size_t entry : group.entries) {
      const auto [row, column] = system_.dynamics().pattern()[entry];
      const double slope = (moved_rates_[row] - rates[row]) / (point_[column] - here_[column]);
      use(entry, std::isfinite(slope) ? slope : 0);
    }
  }
}

void FmuTrial::begin(Duration length) {
  ahead_ = 0;
  std::ranges::copy(system_.states(), from_.begin());
  system_.rates(first_rates_);
  if (method_ != Method::automatic) return;
  const double now = system_.point().time;
  const std::span<const std::uint32_t> slots = system_.dynamics().lu().slots();
  difference_states(first_rates_,
                    [&](std::size_t entry, double slope) { jacobian_[slots[entry]] = slope; });
  std::ranges::fill(time_slopes_, 0);
  if (!system_.uses_time() || size_ == 0) return;
  const double ahead = (now + std::max(shares_for(system_.fmu()).of_step * to_seconds(length),
                                       kShareOfTime * std::abs(now))) -
                       now;
  system_.move(ahead, from_);
  system_.rates(moved_rates_);
  for (std::size_t s = 0; s < size_; ++s)
    time_slopes_[s] = (moved_rates_[s] - first_rates_[s]) / ahead;
}

void FmuTrial::rosenbrock_stages(double seconds) {
  const SparseLu& lu = system_.dynamics().lu();
  matrix_.resize(jacobian_.size());
  std::ranges::transform(jacobian_, matrix_.begin(), std::negate());
  for (std::size_t s = 0; s < size_; ++s) matrix_[s] += 1 / (rodas4::kGamma * seconds);
  lu.factorise<1>(matrix_.data());
  for (std::size_t i = 0; i < rodas4::kStages; ++i) {
    const auto combined = [&](const rodas4::Weights& weights, std::size_t s) {
      double sum = 0;
      for (std::size_t j = 0; j < i; ++j) sum += weights[j] * stage(j, s);
      return sum;
    };
    for (std::size_t s = 0; s < size_; ++s) to_[s] = from_[s] + combined(rodas4::kPoint[i], s);
    if (i > 0) {
      system_.move(rodas4::kFraction[i] * seconds, to_);
      system_.rates(rates_);
    }
    for (std::size_t s = 0; s < size_; ++s) {
      stage(i)[s] = (i > 0 ? rates_ : first_rates_)[s] +
                    combined(rodas4::kCoupling[i], s) / seconds +
                    rodas4::kTimeWeight[i] * seconds * time_slopes_[s];
    }
    lu.solve<1>(matrix_.data(), stage(i).data());
  }
  for (std::size_t s = 0; s < size_; ++s) to_[s] += stage(rodas4::kStages - 1, s);
}

void FmuTrial::explicit_stages(double seconds) {
  std::ranges::copy(first_rates_, stage(0).begin());
  for (std::size_t i = 1; i < stage_count(method_); ++i) {
    const double ahead = seconds * (i < 3 ? 0.5 : 1);
    for (std::size_t s = 0; s < size_; ++s) point_[s] = from_[s] + ahead * stage(i - 1, s);
    system_.move(ahead, point_);
    system_.rates(stage(i));
  }
  states_at(1, to_);
}

void FmuTrial::attempt(Duration length) {
  length_ = length;
  const double seconds = to_seconds(length);
  if (size_ > 0)
    method_ == Method::automatic ? rosenbrock_stages(seconds) : explicit_stages(seconds);
  system_.move(ahead_ = seconds, to_);
  system_.rates(last_rates_);
}

std::pair<double, std::size_t> FmuTrial::error(const Tolerance& tolerance) const {
  const Fmu& fmu = system_.fmu();
  const double relative = std::max(tolerance.relative, fmu.traits.noise() / 10);
  std::pair<double, std::size_t> worst{0, 0};
  for (std::size_t s = 0; s < size_; ++s) {
    if (!std::isfinite(to_[s]) || !std::isfinite(last_rates_[s])) return {std::nan(""), s};
    if (method_ != Method::automatic) continue;
    const double nominal = fmu.package.scalar_of(system_.model().first_state() + s).nominal;
    const double size =
        std::max({std::abs(from_[s]), std::abs(to_[s]), shares_for(fmu).of_nominal * nominal});
    const double ratio =
        std::abs(stage(rodas4::kStages - 1, s)) / (tolerance.floor(s) + relative * size);
    if (ratio > worst.first) worst = {ratio, s};
  }
  return worst;
}

bool FmuTrial::outgrown(std::size_t state) const {
  return size_ > 0 && jacobian_[state] * to_seconds(length_) > 1 && std::abs(from_[state]) > 1;
}

double FmuTrial::state_at(double fraction, std::size_t state) const {
  if (method_ != Method::automatic) {
    const std::array rates{stage(0, state), stage(1, state), stage(2, state), stage(3, state)};
    return from_[state] + to_seconds(length_) * dense_rise(method_, fraction, rates);
  }
  if (fraction == 1) return to_[state];
  double bend = 0;
  for (std::size_t j = 0; j < rodas4::kBend.size(); ++j)
    bend += (rodas4::kBend[j] + fraction * rodas4::kSkew[j]) * stage(j, state);
  return from_[state] + fraction * (to_[state] - from_[state] + (1 - fraction) * bend);
}

void FmuTrial::states_at(double fraction, std::span<double> states) const {
  for (std::size_t s = 0; s < size_; ++s) states[s] = state_at(fraction, s);
}

void FmuTrial::visit(Duration ahead) {
  states_after(ahead, point_);
  system_.move(ahead_ = to_seconds(ahead), point_);
}

void FmuTrial::jacobian(std::span<double> jacobian) {
  const std::size_t width = system_.dynamics().columns().size();
  std::ranges::fill(jacobian, 0);
  system_.rates(rates_);
  system_.differentiate([&](std::span<double> rates) { system_.rates(rates); }, rates_,
                        FmuSystem::Difference::forward, jacobian, size_);
  difference_states(rates_, [&](std::size_t entry, double slope) {
    const auto [row, column] = system_.dynamics().pattern()[entry];
    jacobian[row * width + column] = slope;
  });
}

}  // namespace twind::fmi
