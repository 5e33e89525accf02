#include "estimation/ensemble/ensemble.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace twind {
namespace {

using Fate = EnsembleMember::Fate;

// A step's error may be this share of a state's spread, which is the interquartile range of this
// many members: one that runs away must not loosen the rest.
constexpr double kShareOfSpread = 1e-3;
constexpr std::size_t kPolled = 32;

// An error that does not add up may be this many times as large.
constexpr double kNegligibleScale = 10;

// The most pieces of delay history that all members may add: about 250 MB.
constexpr std::size_t kMostAddedPieces = 5'000'000;

/// A learned parameter is reflected at a bound, so that it stays strictly inside.
double moved(const Variable& variable, bool strictly, double from, double offset) {
  const double to = from + offset;
  if (to > variable.min && to < variable.max) return to;
  const double bound = std::clamp(to, variable.min, variable.max);
  if (!strictly) return bound;
  const double reflected = bound - (to - bound);
  return reflected > variable.min && reflected < variable.max ? reflected : from;
}

std::size_t pieces_of(const Motion& motion) {
  std::size_t pieces = 0;
  for (const Track& track : motion.past.tracks) pieces += track.size();
  return pieces;
}

}  // namespace

Ensemble::Ensemble(EnsembleDesign& design, const std::atomic<bool>& cancelled)
    : design_(design),
      filter_(design.filter),
      effort_(cancelled),
      crew_(filter_.compiled, design.lookout, effort_, design.step_cost),
      evaluator_(filter_.compiled),
      sticking_(filter_),
      members_(design.outlook.members,
               {design.belief.motion, std::vector(design.outlook.watches.size(), kNever)}),
      plan_(design.outlook.plan),
      absolute_(filter_.model().state_count()) {
  if (design.drifts) noise_.emplace(filter_, design.belief.motion, design.step_cost);
}

Futures Ensemble::run() {
  Futures futures;
  for (const std::size_t variable : filter_.shown) {
    const bool estimated = filter_.role_of(variable) != Role::input;
    futures.values.emplace_back(estimated ? design_.outlook.after.size() * members_.size() : 0,
                                kNoValue);
  }
  if (members_.size() > 1) scatter(design_.belief.covariance, 0);
  std::size_t recorded = 0;
  for (std::size_t cell = 0; cell < design_.cells.size() && !effort_.cancelled(); ++cell) {
    const Time end = design_.belief.motion.time + design_.cells[cell].after;
    if (cell > 0) {
      while (!plan_.empty() && plan_.front().time < end && !effort_.cancelled()) {
        const Time change = plan_.front().time;
        advance(change);
        follow_plan(change);
      }
      advance(end);
      if (noise_) scatter(noise_->collect(), cell);
    }
    follow_plan(end);
    check_memory();
    while (recorded < design_.cells[cell].outputs) record(recorded++, futures);
  }
  conclude(futures);
  return futures;
}

void Ensemble::advance(Time until) {
  crew_.advance(members_, until, tolerance());
  if (noise_) noise_->advance(until, effort_);
}

Tolerance Ensemble::tolerance() {
  std::vector<const double*> polled;
  for (const EnsembleMember& member : members_) {
    if (member.fate != Fate::moving) continue;
    polled.push_back(member.motion.values.data() + filter_.model().first_state());
    if (polled.size() == kPolled) break;
  }
  if (polled.empty()) return {};
  std::vector<double> values(polled.size()), medians(absolute_.size());
  for (std::size_t state = 0; state < absolute_.size(); ++state) {
    for (std::size_t i = 0; i < polled.size(); ++i) values[i] = polled[i][state];
    std::ranges::sort(values, [](double a, double b) { return std::strong_order(a, b) < 0; });
    const std::size_t quarter = values.size() / 4;
    const double spread = values[values.size() - 1 - quarter] - values[quarter];
    absolute_[state] = std::isfinite(spread) ? kShareOfSpread * spread : 0;
    medians[state] = values[values.size() / 2];
  }
  Tolerance tolerance = peaks_(medians);
  for (std::size_t state = 0; state < absolute_.size(); ++state) {
    absolute_[state] = std::max(absolute_[state], tolerance.floor(state));
  }
  tolerance.absolute = absolute_;
  if (members_.size() > 1) tolerance.negligible = kNegligibleScale;
  return tolerance;
}

void Ensemble::scatter(const Covariance& covariance, std::size_t cell) {
  scatter_.factorise(covariance);
  std::vector<std::uint64_t> keys;
  keys.reserve(filter_.columns.size());
  for (const Column& column : filter_.columns)
    keys.push_back(cell * kMostVariables + column.variable);
  std::vector<double> offsets(keys.size()), values(keys.size());
  const Random seed(design_.outlook.seed);
  for (std::size_t m = 0; m < members_.size() && !effort_.cancelled(); ++m) {
    if (members_[m].fate != Fate::moving) continue;
    scatter_.draw(seed.fork(m), keys, offsets);
    Motion& motion = members_[m].motion;
    for (std::size_t c = 0; c < offsets.size(); ++c) {
      values[c] = motion.values[filter_.columns[c].variable] + offsets[c];
    }
    if (cell > 0 && sticking_.project(motion, covariance, values)) {
      for (std::size_t c = 0; c < offsets.size(); ++c) {
        offsets[c] = values[c] - motion.values[filter_.columns[c].variable];
      }
    }
    for (std::size_t c = 0; c < offsets.size(); ++c) {
      const Column& column = filter_.columns[c];
      double& value = motion.values[column.variable];
      value = moved(filter_.model().variable(column.variable), column.learned, value, offsets[c]);
    }
  }
}

/// Makes the changes that are due, and then lets the model's events answer them.
void Ensemble::follow_plan(Time now) {
  for (; !plan_.empty() && plan_.front().time <= now; plan_ = plan_.subspan(1)) {
    const Sample& change = plan_.front();
    if (noise_) noise_->set(change.signal, change.value);
    for (EnsembleMember& member : members_) {
      if (member.fate == Fate::moving) member.motion.values[change.signal] = change.value;
    }
  }
  for (EnsembleMember& member : members_) crew_.settle(member);
}

void Ensemble::check_memory() const {
  if (filter_.model().remembered().empty()) return;
  std::size_t pieces = 0;
  for (const EnsembleMember& member : members_) pieces += pieces_of(member.motion);
  if (pieces <= members_.size() * pieces_of(design_.belief.motion) + kMostAddedPieces) return;
  throw InputError(
      fmt::format("the members' delays need more than {} pieces of history; ask for fewer members",
                  kMostAddedPieces));
}

void Ensemble::record(std::size_t output, Futures& futures) {
  const Model& model = filter_.model();
  std::vector<double> variables(model.variables().size());
  for (std::size_t m = 0; m < members_.size(); ++m) {
    if (members_[m].fate == Fate::diverged) continue;
    std::ranges::copy(members_[m].motion.values, variables.begin());
    evaluator_.outputs(members_[m].motion, std::span(variables).subspan(model.first_output()));
    for (std::size_t q = 0; q < filter_.shown.size(); ++q) {
      const double value = variables[filter_.shown[q]];
      if (futures.values[q].empty() || !std::isfinite(value)) continue;
      futures.values[q][output * members_.size() + m] = value;
    }
  }
}

void Ensemble::conclude(Futures& futures) {
  const std::size_t watches = design_.outlook.watches.size();
  futures.first.assign(watches, std::vector(members_.size(), kNoValue));
  futures.at_end = futures.first;
  for (std::size_t m = 0; m < members_.size(); ++m) {
    const auto& [motion, first, fate] = members_[m];
    if (fate == Fate::diverged) ++futures.diverged;
    for (std::size_t watch = 0; watch < watches; ++watch) {
      if (fate != Fate::diverged) {
        futures.first[watch][m] = std::numeric_limits<double>::infinity();
        futures.at_end[watch][m] = design_.lookout.holds(watch, motion) ? 1 : 0;
      }
      if (first[watch] == kNever) continue;
      futures.first[watch][m] = to_seconds(first[watch] - design_.belief.motion.time);
    }
  }
  futures.divergence = crew_.divergence();
}

}  // namespace twind
