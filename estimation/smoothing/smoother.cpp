#include "estimation/smoothing/smoother.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>

#include <fmt/core.h>

#include "estimation/health/spikes.hpp"

namespace twind::estimation {
namespace {

// A column of which others explain all but this share of the variance has nothing of its own.
constexpr double kLeastOwnShare = 1e-10;

// An sd that has grown by less than this factor has done so by rounding, or by a change of slope.
constexpr double kVaguer = 1.1;

// Looking for a wild first reading takes a pass over the log for each sensor.
constexpr std::size_t kMostSensorsLookedAt = 100;

/// Solves with a covariance that may be singular, by Cholesky's method with pivoting. Columns that
/// are exact, or follow from others, get no weight.
class PivotedCholesky {
 public:
  explicit PivotedCholesky(const Covariance& covariance) : size_(covariance.size()) {
    std::vector<double> left(size_, 1);
    while (true) {
      std::optional<std::size_t> pivot;
      for (std::size_t c = 0; c < size_; ++c) {
        const bool counts = std::isnormal(covariance(c, c)) && left[c] > kLeastOwnShare;
        if (counts && (!pivot || left[c] > left[*pivot])) pivot = c;
      }
      if (!pivot) return;
      const double root = std::sqrt(left[*pivot] * covariance(*pivot, *pivot));
      const std::size_t begin = factor_.size();
      for (std::size_t c = 0; c < size_; ++c) {
        double entry = covariance(c, *pivot);
        for (std::size_t at = 0; at < begin; at += size_)
          entry -= factor_[at + c] * factor_[at + *pivot];
        factor_.push_back(entry / root);
        left[c] -= std::pow(factor_.back(), 2) / covariance(c, c);
      }
      left[*pivot] = 0;
      pivots_.push_back(*pivot);
    }
  }

  void solve(std::span<double> vector) const {
    std::vector<double> half(pivots_.size());
    for (std::size_t k = 0; k < half.size(); ++k) {
      half[k] = vector[pivots_[k]];
      for (std::size_t j = 0; j < k; ++j) half[k] -= entry(k, j) * half[j];
      half[k] /= entry(k, k);
    }
    std::ranges::fill(vector, 0);
    for (std::size_t k = half.size(); k-- > 0;) {
      for (std::size_t j = k + 1; j < half.size(); ++j) half[k] -= entry(j, k) * half[j];
      vector[pivots_[k]] = half[k] /= entry(k, k);
    }
  }

 private:
  double entry(std::size_t row, std::size_t column) const {
    return factor_[column * size_ + pivots_[row]];
  }

  std::size_t size_;
  std::vector<std::size_t> pivots_;
  std::vector<double> factor_;  ///< A column for each pivot.
};

/// The filter can undo one only afterwards, which leaves it in the first rows.
std::set<std::size_t> wild_first_readings(const FilterDesign& design,
                                          std::span<const Sample> samples) {
  std::set<std::size_t> wild;
  for (std::size_t place = 0; place < std::min(design.fused.size(), kMostSensorsLookedAt);
       ++place) {
    const std::size_t signal = design.fused[place];
    if (!design.settings.signals[signal].gate || design.settings.signals[signal].wrap) continue;
    const auto first =
        std::ranges::find_if(samples, [&](const Sample& one) { return one.is_of(signal); });
    const std::vector<std::size_t> spikes = spikes_of(samples, signal);
    if (!spikes.empty() && &samples[spikes.front()] == &*first) wild.insert(spikes.front());
  }
  return wild;
}

std::span<const double> row_of(std::span<const double> matrix, std::size_t row, std::size_t width) {
  return matrix.subspan(row * width, width);
}

}  // namespace

Smoother::Smoother(const FilterDesign& design)
    : design_(design), kalman_([&design] { return std::make_unique<Kalman>(design); }) {}

// The filter runs twice, so that no context has to be kept, with the past that its delays need.
void Smoother::run(const LogSegment& log, const Visitor& visit,
                   const std::function<void(double)>& on_progress) const {
  std::deque<Link> links;
  std::size_t numbers = 0;
  filter(log, [&](FilterState& state, double share) {
    Belief& belief = state.belief_;
    if (!links.empty()) close_link(belief, links.back());
    const std::vector<double> entries(belief.covariance.entries().begin(),
                                      belief.covariance.entries().end());
    links.push_back({std::vector<double>(belief.size()), entries, {}});
    belief.hindsight = {links.back().shift, entries, entries};
    if (numbers += 2 * entries.size() + belief.size(); numbers > kMostNumbers) {
      throw InputError(
          fmt::format("smoothing {} uncertain variables can take about {} stamps; split the log",
                      belief.size(), links.size()));
    }
    on_progress(share / 2);
  });
  for (std::size_t next = links.size(); next-- > 1;) pass_back(links[next], links[next - 1]);

  FilterState smoothed(kalman_, log.asset);
  Report report, filtered;
  filter(log, [&](FilterState& state, double share) {
    smoothed = state;
    revise(links.front(), smoothed.belief_);
    links.pop_front();
    smoothed.report_values(report);
    // A start that was doubted only later may come back vaguer than its own readings left it.
    state.report_values(filtered);
    for (std::size_t q = 0; q < report.sd.size(); ++q) {
      if (!(report.sd[q] > kVaguer * filtered.sd[q])) continue;
      report.values[q] = filtered.values[q];
      report.sd[q] = filtered.sd[q];
    }
    visit(std::max(smoothed.belief_.context.time, log.samples.front().time), report);
    on_progress((1 + share) / 2);
  });
}

void Smoother::filter(const LogSegment& log,
                      const std::function<void(FilterState&, double)>& at_stamp) const {
  FilterState state(kalman_, log.asset);
  const std::span<const Sample> samples = log.samples;
  const std::set<std::size_t> wild = wild_first_readings(design_, samples);
  Notices ignored;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (!wild.contains(i)) state.feed_first(samples.subspan(i), ignored);
    if (i + 1 < samples.size() && samples[i + 1].time == samples[i].time) continue;
    settle(state, samples[i].time, ignored);
    ignored.clear();
    at_stamp(state, static_cast<double>(i) / static_cast<double>(samples.size()));
  }
}

// A belief that has no hindsight has started afresh, and says nothing of what went before.
void Smoother::close_link(const Belief& next, Link& link) {
  const Hindsight& hindsight = next.hindsight;
  if (hindsight.cross.empty()) return;
  Link closed{hindsight.shift, hindsight.covariance, hindsight.cross};
  const PivotedCholesky inverse(next.covariance);
  const std::size_t size = closed.shift.size(), width = next.size();
  double sum = 0;
  for (std::size_t i = 0; i < size; ++i) {
    inverse.solve(std::span(closed.gain).subspan(i * width, width));
    for (std::size_t j = 0; j < size; ++j) {
      sum += closed.covariance[i * size + j] -=
          dot(row_of(closed.gain, i, width), row_of(hindsight.cross, j, width));
    }
    sum += closed.shift[i];
  }
  if (std::isfinite(sum)) link = std::move(closed);
}

void Smoother::pass_back(const Link& next, Link& link) {
  if (link.gain.empty()) return;
  const std::size_t size = link.shift.size(), width = next.shift.size();
  std::vector<double> carried(width);
  for (std::size_t i = 0; i < size; ++i) {
    const std::span<const double> gain = row_of(link.gain, i, width);
    link.shift[i] += dot(gain, next.shift);
    for (std::size_t k = 0; k < width; ++k)
      carried[k] = dot(gain, row_of(next.covariance, k, width));
    for (std::size_t j = 0; j < size; ++j) {
      link.covariance[i * size + j] += dot(carried, row_of(link.gain, j, width));
    }
  }
}

void Smoother::revise(const Link& link, Belief& belief) const {
  for (std::size_t c = 0; c < belief.first_error(); ++c) {
    const Variable& variable = design_.model().variable(design_.augmented[c].variable);
    double& value = belief.context.values[design_.augmented[c].variable];
    value = std::clamp(value + link.shift[c], variable.min, variable.max);
  }
  for (std::size_t k = 0; k < belief.errors.size(); ++k) {
    belief.errors[k].value += link.shift[belief.first_error() + k];
  }
  std::ranges::copy(link.covariance, belief.covariance.entries().begin());
  belief.covariance.symmetrise();
}

}  // namespace twind::estimation
