#include "estimation/ensemble/member_plans.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "estimation/ensemble/gaussian_sampler.hpp"

namespace twind::estimation {
namespace {

// A series' error is drawn anew this often in its time constant, but no more often in all.
constexpr int kDrawsInATimeConstant = 4;
constexpr int kMostErrorDraws = 300;

constexpr std::uint64_t kLuckOfPlans = 0x706c616e;

}  // namespace

MemberPlans::MemberPlans(const FilterDesign& filter, const ForecastSpec& spec, Time start)
    : model_(&filter.model()),
      seed_(Random(spec.seed).fork(~kLuckOfPlans)),
      start_(start),
      is_mean_(spec.members == 1) {
  for (const InputFuture& input : spec.futures) {
    const auto planned = std::ranges::find(spec.plan, input.signal, &Sample::signal);
    const Time end = std::min(start + spec.horizon + Duration(1),
                              planned == spec.plan.end() ? kNever : planned->time);
    if (end <= start) continue;
    input.resampled ? add_resampled(input, spec.horizon, end)
                    : add_series(input, spec.horizon, end);
    is_uncertain_ = is_uncertain_ || input.resampled || input.error.sd > 0;
  }
  add_plan(filter, spec);
  std::ranges::stable_sort(changes_, {}, &Change::time);
}

// Each step of a noisy input has an error of its own, as each of its samples has in the filter.
void MemberPlans::add_plan(const FilterDesign& filter, const ForecastSpec& spec) {
  std::map<std::uint32_t, std::size_t> latest;  // The change of each variable.
  for (const PlanStep& step : spec.plan) {
    const double noise = filter.mentions[step.signal].input_noise.value_or(0);
    Change change{step.time, step.signal, step.value, std::hypot(step.sd, noise)};
    if (const auto found = latest.find(step.signal); found != latest.end()) {
      Change& before = changes_[found->second];
      change.ordinal = before.ordinal + 1;
      if (spec.for_backtest && model_->variable(step.signal).interpolated &&
          before.time < step.time)
        before.ramp = {step.time, step.value};
    }
    if (step.time > start_ + spec.horizon) continue;
    latest[step.signal] = changes_.size();
    changes_.push_back(change);
    is_uncertain_ = is_uncertain_ || step.sd > 0;
  }
}

void MemberPlans::add_resampled(const InputFuture& input, Duration horizon, Time end) {
  const BlockBootstrap& bootstrap =
      futures_.emplace_back().bootstrap.emplace(input.series, horizon);
  Change change{start_, input.signal, bootstrap.mean(), 0, 0, futures_.size() - 1};
  do {
    changes_.push_back(change);
    change.time += bootstrap.piece();
    ++change.ordinal;
  } while (change.time < end && !is_mean_);
}

void MemberPlans::add_series(const InputFuture& input, Duration horizon, Time end) {
  Future& future = futures_.emplace_back();
  const bool interpolated = model_->variable(input.signal).interpolated;
  Change change{start_, input.signal, 0, input.error.sd, 0, futures_.size() - 1};
  Duration lasts = horizon + Duration(1);
  if (const auto& over = input.error.over; over && change.sd > 0 && !is_mean_) {
    lasts = std::max({*over / kDrawsInATimeConstant, horizon / kMostErrorDraws, Duration(1)});
    const double fall = to_seconds(lasts) / to_seconds(*over);
    future.kept = std::exp(-fall);
    change.sd *=
        std::sqrt(2 / fall * std::tanh(fall / 2));  // Its integral then has the true spread.
  }
  while (change.time < end) {
    const std::size_t next = count_until(input.series, change.time);
    const bool has_next = next < input.series.size();
    change.value =
        value_at(input.series, change.time, interpolated).value_or(input.series[0].value);
    change.ordinal = static_cast<std::uint32_t>((change.time - start_) / lasts);
    change.ramp = interpolated && has_next ? std::optional(input.series[next]) : std::nullopt;
    changes_.push_back(change);
    change.time = std::min(start_ + lasts * (change.ordinal + 1),
                           has_next ? input.series[next].time : kNever);
  }
}

/// Neighbours have opposite draws (antithetic variates), so that the doubt does not move the mean.
double MemberPlans::normal(const Change& change, std::size_t luck) const {
  const std::uint64_t key = 2 * std::uint64_t{change.variable} + (change.future ? 1 : 0);
  const double draw = quick_normal(seed_.fork(luck / 2).fork(key).fork(change.ordinal));
  return luck % 2 == 0 ? draw : -draw;
}

double MemberPlans::value_of(const Change& change, std::size_t member, std::size_t luck) {
  if (is_mean_) return change.value;
  if (!change.future) return change.value + (change.sd > 0 ? change.sd * normal(change, luck) : 0);
  Future& future = futures_[*change.future];
  if (future.bootstrap) {
    if (member >= future.blocks.size()) future.blocks.resize(member + 1);
    return future.bootstrap->value(seed_.fork(~luck), change.ordinal, future.blocks[member]);
  }
  return change.value + (change.sd > 0 ? change.sd * future.errors[member] : 0);
}

void MemberPlans::rewind() {
  for (Future& future : futures_) {
    future.blocks.clear();
    future.errors.clear();
    future.drawn = 0;
  }
}

void MemberPlans::apply(const Change& change, std::span<EnsembleMember> members, bool paired) {
  const auto luck_of = [&](std::size_t member) { return paired ? member / 2 : member; };
  if (change.future && change.sd > 0 && futures_[*change.future].drawn <= change.ordinal) {
    Future& future = futures_[*change.future];
    const double fresh = future.drawn++ == 0 ? 1 : std::sqrt(1 - future.kept * future.kept);
    future.errors.resize(members.size());
    for (std::size_t m = 0; m < members.size(); ++m) {
      future.errors[m] = future.kept * future.errors[m] + fresh * normal(change, luck_of(m));
    }
  }
  const Variable& bounds = model_->variable(change.variable);
  for (std::size_t m = 0; m < members.size(); ++m) {
    if (members[m].status != EnsembleMember::Status::moving) continue;
    const double drawn = value_of(change, m, luck_of(m));
    double value = std::clamp(drawn, bounds.min, bounds.max);
    // A parameter's bound may be where the equations fail, so a draw is reflected there.
    if (bounds.role == Role::parameter && change.sd > 0)
      value = std::clamp(2 * value - drawn, bounds.min, bounds.max);
    members[m].context.set(change.variable, value);
    if (!change.ramp) continue;
    const double target = change.ramp->value + (drawn - change.value);
    members[m].context.ramp(change.variable, std::clamp(target, bounds.min, bounds.max),
                            change.ramp->time);
  }
}

}  // namespace twind::estimation
