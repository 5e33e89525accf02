#include "estimation/ensemble/ensemble.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "sim_core/kernel/margin_rows.hpp"

namespace twind::estimation {
namespace {

using Status = EnsembleMember::Status;

// A step's error may be this share of a state's spread, which is the interquartile range of this
// many members: one that runs away must not loosen the rest.
constexpr double kShareOfSpread = 1e-3;
constexpr std::size_t kPolled = 32;

// An error that does not add up may be this many times as large.
constexpr double kNegligibleScale = 10;

// In a stride, a step's error may be this share of a kick. The loud pilot adds far more than that.
constexpr double kShareOfKick = 0.1;

// Strides are given up if they would not make the kicks this many times fewer.
constexpr std::size_t kLeastGainOfStrides = 5;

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

std::size_t pieces_of(const Context& context) {
  std::size_t pieces = 0;
  for (const DelayBuffer& buffer : context.past.buffers) pieces += buffer.size();
  return pieces;
}

}  // namespace

Ensemble::Ensemble(EnsembleDesign& design, const std::atomic<bool>& cancelled,
                   std::optional<Pilot> pilot)
    : design_(design),
      filter_(design.filter),
      pilot_(std::move(pilot)),
      budget_(cancelled, pilot_ && pilot_->stride ? design.least_work()
                                                  : most_operations(design.spec.plan.size())),
      batch_(*design.batch),
      evaluator_(filter_.dynamics->make_evaluator()),
      projection_(*filter_.dynamics, *evaluator_),
      coupling_(filter_, *evaluator_),
      members_(pilot_ ? pilot_->members : design.spec.members,
               {design.belief.context, std::vector(design.spec.watches.size(), kNever)}),
      errors_(members_.size(), design.belief.errors),
      planned_(design.belief.errors.size()),
      now_(design.belief.context.time),
      plan_(design.plans.changes()),
      absolute_(filter_.model().state_count()),
      kicks_(absolute_.size()) {
  design.plans.rewind();
  if (design.drifts) noise_.emplace(filter_, design.belief, batch_.step_cost());
  for (EnsembleMember& member : members_) member.least.resize(design.spec.requirements.size());
  const auto is_widened = [&](Duration after) {
    return design.track.widening(to_seconds(after)) != 1;
  };
  paired_ = design.plans.is_uncertain() && noise_ && filter_.sources.tunes_itself &&
            std::ranges::any_of(std::span(design.cells).subspan(1), is_widened);
}

std::optional<EnsembleResult> Ensemble::run() {
  EnsembleResult result = blank_result();
  if (members_.size() > 1) perturb(design_.belief.covariance, 0);
  const ForecastSpec& spec = design_.spec;
  std::size_t recorded = 0;
  for (std::size_t from = 0, cell = 0; cell < design_.cells.size() && !budget_.cancelled();
       from = std::exchange(cell, next_cell(cell))) {
    if (cell > 0 && !cross(from, cell)) return std::nullopt;
    follow_plan(design_.belief.context.time + design_.cells[cell]);
    check_memory();
    if (fails_as_pilot()) return std::nullopt;
    if (spec.for_alarm) {
      if (has_answered_alarm()) break;
      continue;
    }
    while (recorded < spec.after.size() && spec.after[recorded] <= design_.cells[cell])
      record(recorded++, result);
    check_requirements(design_.cells[cell], result);
    if (spec.for_backtest && recorded == spec.after.size() && !stop_the_answered()) break;
  }
  conclude(result);
  return result;
}

EnsembleResult Ensemble::blank_result() const {
  EnsembleResult result;
  const std::size_t size = design_.spec.for_alarm ? 0 : design_.spec.after.size() * members_.size();
  for (const std::size_t variable : filter_.shown)
    result.values.emplace_back(filter_.role_of(variable) != Role::input ? size : 0, kNoValue);
  for (const SignalSettings& signal : filter_.settings.signals) {
    if (!design_.spec.for_backtest) break;
    result.readings.emplace_back(signal.kind == SampleKind::sensor ? size : 0, kNoValue);
  }
  result.margins.resize(design_.spec.requirements.size());
  return result;
}

/// A stride ends at the horizon, and short of the cell in which the plan next changes something.
std::size_t Ensemble::next_cell(std::size_t cell) const {
  if (!pilot_ || !pilot_->stride) return cell + 1;
  std::size_t next = std::min(cell + pilot_->stride->cells(), design_.cells.size() - 1);
  while (next > cell && !plan_.empty() &&
         plan_.front().time <= design_.belief.context.time + design_.cells[next])
    --next;
  return std::max(next, cell + 1);
}

/// From the end of one cell to that of a later one, with its kick. False if a stride fails.
bool Ensemble::cross(std::size_t from, std::size_t to) {
  Stride* stride = pilot_ && pilot_->stride ? &*pilot_->stride : nullptr;
  if (stride) stride->begin(members_);
  const Time end = design_.belief.context.time + design_.cells[to];
  const bool has_change = !plan_.empty() && plan_.front().time <= end;
  while (!plan_.empty() && plan_.front().time < end && !budget_.cancelled()) {
    const Time change = plan_.front().time;
    advance(change);
    follow_plan(change);
  }
  advance(end);
  if (stride) {
    if (!stride->end(members_, to - from)) return false;
    if (++crossings_ * kLeastGainOfStrides > design_.cells.size()) return false;
    if (has_change) stride->restart();
  }
  if (!noise_) return true;
  if (filter_.sources.tunes_itself) inflate(design_.track.widening(to_seconds(design_.cells[to])));
  const Covariance& noise = noise_->collect();
  perturb(noise, to);
  for (std::size_t state = 0; stride && state < kicks_.size(); ++state)
    kicks_[state] = widening_ * pilot_->loudness * noise.sd(state);
  return true;
}

bool Ensemble::fails_as_pilot() const {
  if (!pilot_) return false;
  std::size_t hits = 0;
  for (const EnsembleMember& member : members_) {
    if (member.status == Status::diverged) return true;
    if (member.first.front() != kNever) ++hits;
  }
  return hits > pilot_->most_hits;
}

/// Whether all members have met the first watch. The others are not followed beyond the start.
bool Ensemble::has_answered_alarm() {
  bool answered = true;
  for (EnsembleMember& member : members_) {
    answered = answered && member.first.front() != kNever;
    std::replace(member.first.begin() + 1, member.first.end(), kNever,
                 design_.belief.context.time + design_.spec.horizon);
  }
  return answered;
}

void Ensemble::advance(Time until) {
  const Duration length = until - std::exchange(now_, until);
  if (!planned_.empty()) disturb(length);
  batch_.advance(members_, until, tolerance(length), budget_);
  if (noise_) noise_->advance(until, budget_);
}

/// Gives each member the mean of its errors over the stretch ahead, and lets them decay through it.
void Ensemble::disturb(Duration length) {
  std::vector<double> mean(planned_.size()), kept(planned_.size());
  for (std::size_t k = 0; k < planned_.size(); ++k) {
    if (planned_[k]) continue;
    const double fall = design_.belief.decay[design_.belief.first_error() + k] * to_seconds(length);
    kept[k] = std::exp(-fall);
    mean[k] = fall > 0 ? -std::expm1(-fall) / fall : 1;
  }
  const bool acts = std::ranges::any_of(design_.belief.errors, &SlowError::moves_states);
  std::vector<SlowError> held;
  for (std::size_t m = 0; m < members_.size(); ++m) {
    if (members_[m].status != Status::moving) continue;
    if (acts) {
      held = errors_[m];
      for (std::size_t k = 0; k < held.size(); ++k) held[k].value *= mean[k];
      coupling_.disturb(members_[m].context, held);
    }
    for (std::size_t k = 0; k < kept.size(); ++k) errors_[m][k].value *= kept[k];
  }
}

/// Multiplicative inflation: the members move away from their mean until their spread has had this
/// factor in all. The noise that is still to come gets it too.
void Ensemble::inflate(double factor) {
  const double growth = factor / std::exchange(widening_, factor);
  if (growth == 1) return;
  const std::size_t group = paired_ ? 2 : members_.size();
  const auto spread = [&](const auto& value_of, double low, double high) {
    for (std::size_t first = 0; first < members_.size(); first += group) {
      const std::size_t end = std::min(first + group, members_.size());
      double sum = 0, count = 0;
      for (std::size_t m = first; m < end; ++m) {
        if (members_[m].status != Status::moving) continue;
        sum += value_of(m);
        ++count;
      }
      for (std::size_t m = first; m < end; ++m) {
        if (members_[m].status != Status::moving) continue;
        value_of(m) = std::clamp(std::lerp(sum / count, value_of(m), growth), low, high);
      }
    }
  };
  for (const Part& part : filter_.sources.parts) {
    for (std::size_t s = part.first; s < part.first + part.count; ++s) {
      const std::size_t v = filter_.augmented[s].variable;
      if (design_.belief.drift[s] == 0) continue;
      spread([&](std::size_t m) -> double& { return members_[m].context.values[v]; },
             filter_.model().variable(v).min, filter_.model().variable(v).max);
    }
  }
  for (std::size_t k = 0; k < planned_.size(); ++k) {
    spread([&](std::size_t m) -> double& { return errors_[m][k].value; }, -kLargestSize,
           kLargestSize);
  }
}

// Each kick sets off a transient in the stiff states. An error in following that is soon forgotten,
// so the solver may step over it.
Tolerance Ensemble::tolerance(Duration length) {
  std::vector<const double*> polled;
  for (const EnsembleMember& member : members_) {
    if (member.status != Status::moving) continue;
    polled.push_back(member.context.values.data() + filter_.model().first_state());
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
    const double forgotten = noise_ ? noise_->relaxation(state) * to_seconds(length) : 0;
    if (forgotten > 1) absolute_[state] *= std::min(forgotten, kNegligibleScale);
    medians[state] = values[values.size() / 2];
  }
  Tolerance tolerance = peaks_(medians);
  for (std::size_t state = 0; state < absolute_.size(); ++state) {
    absolute_[state] =
        std::max({absolute_[state], tolerance.floor(state), kShareOfKick * kicks_[state]});
  }
  tolerance.absolute = absolute_;
  if (members_.size() > 1) tolerance.negligible = kNegligibleScale;
  return tolerance;
}

void Ensemble::perturb(const Covariance& covariance, std::size_t cell) {
  sampler_.factorise(covariance);
  std::vector<std::uint64_t> keys;
  keys.reserve(covariance.size());
  for (const AugmentedState& column : filter_.augmented)
    keys.push_back(cell * kMostVariables + column.variable);
  for (const SlowError& error : design_.belief.errors) {
    const auto kind = static_cast<std::uint64_t>(error.of) + 1;
    keys.push_back((kind << 56U) + cell * kMostVariables + error.subject);
  }
  std::vector<double> offsets(keys.size()), values(keys.size());
  const std::size_t variables = filter_.augmented.size();
  const Random seed(design_.spec.seed);
  for (std::size_t m = 0; m < members_.size() && !budget_.cancelled(); ++m) {
    if (members_[m].status != Status::moving) continue;
    sampler_.draw(seed.fork(paired_ ? m / 2 : m), keys, offsets);
    if (paired_ && m % 2 == 1) std::ranges::transform(offsets, offsets.begin(), std::negate());
    Context& context = members_[m].context;
    const auto own = [&](std::size_t c) -> double& {
      return c < variables ? context.values[filter_.augmented[c].variable]
                           : errors_[m][c - variables].value;
    };
    for (std::size_t c = 0; c < offsets.size(); ++c) {
      if (pilot_ && cell > 0) offsets[c] *= pilot_->loudness;
      if (c >= variables || !filter_.augmented[c].learned) offsets[c] *= widening_;
      values[c] = own(c) + offsets[c];
    }
    if (cell > 0 && projection_.project(context, covariance, design_.belief.drift, values)) {
      for (std::size_t c = 0; c < offsets.size(); ++c) offsets[c] = values[c] - own(c);
    }
    for (std::size_t c = 0; c < variables; ++c) {
      const AugmentedState& column = filter_.augmented[c];
      own(c) = moved(filter_.model().variable(column.variable), column.learned, own(c), offsets[c]);
    }
    for (std::size_t c = variables; c < offsets.size(); ++c) own(c) += offsets[c];
  }
}

/// Makes the changes that are due, and then lets the model's events answer them.
void Ensemble::follow_plan(Time now) {
  for (; !plan_.empty() && plan_.front().time <= now; plan_ = plan_.subspan(1)) {
    const MemberPlans::Change& change = plan_.front();
    if (noise_) noise_->set(change.variable, change.value);
    for (std::size_t k = 0; k < planned_.size(); ++k) {
      const SlowError& error = design_.belief.errors[k];
      if (error.of != SlowError::Of::input ||
          filter_.settings.signals[error.subject].variable != change.variable) {
        continue;
      }
      planned_[k] = true;
      if (noise_) noise_->quieten(design_.belief.first_error() + k);
    }
    design_.plans.apply(change, members_, paired_);
  }
  batch_.fire_events(members_);
}

/// Stops the members whose watches have all come true. False if none is left.
bool Ensemble::stop_the_answered() {
  for (EnsembleMember& member : members_) {
    const bool answered = std::ranges::count(member.first, kNever) == 0;
    if (answered && member.status == Status::moving) member.status = Status::stopped;
  }
  return std::ranges::count(members_, Status::moving, &EnsembleMember::status) > 0;
}

void Ensemble::check_memory() const {
  if (!filter_.model().has_delays()) return;
  std::size_t pieces = 0;
  for (const EnsembleMember& member : members_) pieces += pieces_of(member.context);
  if (pieces <= members_.size() * pieces_of(design_.belief.context) + kMostAddedPieces) return;
  throw InputError(
      fmt::format("the members' delays need more than {} pieces of history; ask for fewer members",
                  kMostAddedPieces));
}

void Ensemble::record(std::size_t output, EnsembleResult& result) {
  const Model& model = filter_.model();
  std::vector<double> variables(model.variables().size());
  for (std::size_t m = 0; m < members_.size(); ++m) {
    if (members_[m].status == Status::diverged) continue;
    std::ranges::copy(members_[m].context.values, variables.begin());
    evaluator_->outputs(members_[m].context, std::span(variables).subspan(model.first_output()),
                        {});
    for (std::size_t q = 0; q < filter_.shown.size(); ++q) {
      const double value = variables[filter_.shown[q]];
      if (result.values[q].empty() || !std::isfinite(value)) continue;
      result.values[q][output * members_.size() + m] = value;
    }
    for (std::size_t signal = 0; signal < result.readings.size(); ++signal) {
      if (result.readings[signal].empty()) continue;
      const double value = variables[filter_.settings.signals[signal].variable];
      result.readings[signal][output * members_.size() + m] = reading(m, signal, output, value);
    }
  }
}

void Ensemble::check_requirements(Duration after, EnsembleResult& result) {
  for (std::size_t r = 0; r < result.margins.size(); ++r) {
    const std::vector<Duration>& checks = design_.spec.requirements[r].checks;
    const auto check = std::ranges::lower_bound(checks, after);
    if (check == checks.end() || *check != after) continue;
    MarginPlace place{checks.size(), static_cast<std::size_t>(check - checks.begin()),
                      members_.size()};
    for (; place.member < members_.size(); ++place.member) {
      EnsembleMember& member = members_[place.member];
      if (member.status == Status::diverged) continue;
      record_margins(result.margins[r], place, batch_.margins(r, member.context), member.least[r]);
    }
  }
}

double Ensemble::reading(std::size_t member, std::size_t signal, std::size_t output,
                         double value) const {
  const SignalSettings& sensor = filter_.settings.signals[signal];
  for (const SlowError& error : errors_[member])
    value += error.is_of_sensor(signal) ? error.value : 0;
  Random random = Random(~design_.spec.seed).fork(member).fork(signal).fork(output);
  value +=
      std::sqrt(filter_.sources.white_noise(filter_, design_.belief, signal)) * random.normal();
  return sensor.range ? std::clamp(value, sensor.range->low, sensor.range->high) : value;
}

void Ensemble::conclude(EnsembleResult& result) {
  const std::size_t watches = design_.spec.watches.size();
  result.first.assign(watches, std::vector(members_.size(), kNoValue));
  result.at_end = result.first;
  for (std::size_t m = 0; m < members_.size(); ++m) {
    const auto& [context, first, status, least] = members_[m];
    if (status == Status::diverged) ++result.diverged;
    if (!design_.spec.objective.empty())
      result.objective.push_back(status == Status::diverged ? kNoValue : batch_.objective(context));
    for (std::size_t watch = 0; watch < watches; ++watch) {
      if (status != Status::diverged) {
        result.first[watch][m] = std::numeric_limits<double>::infinity();
        result.at_end[watch][m] = batch_.holds(watch, context) ? 1 : 0;
      }
      if (first[watch] == kNever) continue;
      result.first[watch][m] = to_seconds(first[watch] - design_.belief.context.time);
    }
  }
  result.work = budget_.spent();
  result.divergence = batch_.divergence();
}

}  // namespace twind::estimation
