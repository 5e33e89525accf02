// A line's forecast: replications from the present floor, each with its own luck.

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include <fmt/core.h>

#include "sim_core/base/local_clock.hpp"
#include "sim_core/base/text.hpp"
#include "sim_core/equations/graph/formula.hpp"
#include "sim_core/kernel/margin_rows.hpp"
#include "sim_core/kernel/sampling_plan.hpp"
#include "sim_core/line/line_state.hpp"

namespace twind::line {
namespace {

constexpr double kMostEvents = 2e8;
constexpr double kMostValues = 2e7;

[[noreturn]] void refuse_work() {
  throw InputError(
      fmt::format("that is more than {:g} events of the line; ask for fewer members "
                  "or a shorter horizon",
                  kMostEvents));
}

/// What an event costs, in the operations of a WorkBudget.
constexpr double kOperationsOfAnEvent = 60;

/// An uncertain time is at least this share of the planned one.
constexpr double kLeastShare = 0.01;

class LineBranch : public Branch {
 public:
  LineBranch(const LineBlueprint& blueprint, Floor floor, ForecastSpec spec)
      : blueprint_(blueprint), present_(std::move(floor)), spec_(std::move(spec)) {
    std::vector<std::string> names(blueprint.quantities.size());
    std::ranges::transform(blueprint.quantities, names.begin(), &Quantity::name);
    for (const Handle& handle : blueprint.settings()) {
      using enum Handle::Kind;
      if (handle.kind != cycle && handle.kind != gap && handle.kind != capacity) continue;
      names.push_back(handle.name);
      dials_.push_back(&handle);
    }
    names.insert(names.end(), kClockNames.begin(), kClockNames.end());
    for (const Watch& watch : spec_.watches) {
      watches_.emplace_back(watch.condition, names, Place{"watch " + watch.name});
    }
    stops_ = spec_.after;
    stops_.push_back(spec_.horizon);
    for (const auto& [name, condition, checks] : spec_.requirements) {
      requirements_.push_back(Formula::margins(condition, names, {"require " + in_quotes(name)},
                                               blueprint.quantities.size()));
      stops_.insert(stops_.end(), checks.begin(), checks.end());
    }
    std::ranges::sort(stops_);
    stops_.erase(std::ranges::unique(stops_).begin(), stops_.end());
    if (!spec_.objective.empty())
      objective_.emplace(spec_.objective, names, Place{"the objective"});
    values_.resize(names.size());
    check_plan();
    check_size();
  }

  EnsembleResult run(const std::atomic<bool>& cancelled) override {
    for (const Quantity& quantity : blueprint_.quantities) {
      result_.values.emplace_back(quantity.estimated ? spec_.after.size() * spec_.members : 0);
    }
    const std::vector<double> never(spec_.members, std::numeric_limits<double>::infinity());
    result_.first.assign(watches_.size(), never);
    result_.at_end = result_.first;
    result_.margins.resize(requirements_.size());
    const std::vector<SamplingStage> stages =
        sampling_plan(spec_.members, spec_.chance_of_interest);
    for (std::size_t member = 0; member < spec_.members && !cancelled; ++member) {
      replicate(member, cancelled);
      const auto stage = std::ranges::find(stages, member + 1, &SamplingStage::members);
      if (stage != stages.end() && settles(*stage)) break;
    }
    result_.work = kOperationsOfAnEvent * events_;
    return std::move(result_);
  }

  double least_work() const override { return kOperationsOfAnEvent * expected_events(); }

 private:
  double expected_events() const {
    double per_second = 0;
    for (const auto& inlet : present_.inlets()) per_second += 1 / inlet.every.mean();
    for (const auto& station : present_.stations()) per_second += 1 / station.cycle.mean();
    return static_cast<double>(spec_.members) *
           (per_second * to_seconds(spec_.horizon) +
            static_cast<double>(spec_.plan.size() + stops_.size()));
  }

  /// If the members so far do, the result is cut down to them.
  bool settles(const SamplingStage& stage) {
    const auto hits =
        std::ranges::count_if(result_.first.front(), [](double t) { return std::isfinite(t); });
    if (static_cast<std::size_t>(hits) > stage.most_hits) return false;
    for (std::vector<double>& row : result_.first) row.resize(stage.members);
    for (std::vector<double>& row : result_.at_end) row.resize(stage.members);
    result_.values.clear();
    return true;
  }

  void check_plan() const {
    for (const PlanStep& step : spec_.plan) {
      const Handle& handle = blueprint_.handle(step);
      if (step.sd == 0 || handle.kind != Handle::Kind::mode) continue;
      throw InputError(fmt::format("{} is a status, and takes no sd", in_quotes(handle.name)));
    }
  }

  void check_size() const {
    const auto members = static_cast<double>(spec_.members);
    if (expected_events() > kMostEvents) refuse_work();
    if (members * static_cast<double>(blueprint_.quantities.size() * spec_.after.size()) >
        kMostValues) {
      throw InputError(fmt::format(
          "that is more than {:g} values; ask for fewer members or a longer step", kMostValues));
    }
  }

  void replicate(std::size_t member, const std::atomic<bool>& cancelled) {
    Floor floor = present_;
    floor.imagine(Random(spec_.seed).fork(member), spec_.members == 1);
    const auto go_on = [&] {
      if (++events_ > kMostEvents) refuse_work();
      watch(floor, member);
      return !cancelled;
    };
    std::span<const PlanStep> plan = spec_.plan;
    for (std::uint32_t m = 0; m < floor.stations().size(); ++m) leave_repair_to(plan, m, floor);
    least_.assign(requirements_.size(), {});
    std::map<std::uint32_t, Random> luck;  // Of each setting that is uncertain.
    for (const Duration after : stops_) {
      const Time time = present_.now() + after;
      for (; !plan.empty() && plan[0].time <= time && !cancelled; plan = plan.subspan(1)) {
        floor.run(plan[0].time, go_on);
        const Random stream = Random(~spec_.seed).fork(member).fork(plan[0].signal);
        blueprint_.apply(drawn(plan[0], luck.try_emplace(plan[0].signal, stream).first->second),
                         floor);
        const Handle& handle = blueprint_.handle(plan[0]);
        if (handle.kind == Handle::Kind::mode)
          leave_repair_to(plan.subspan(1), handle.index, floor);
        watch(floor, member);
      }
      floor.run(time, go_on);
      go_on();
      record(floor, after, member);
    }
    for (std::size_t w = 0; w < watches_.size(); ++w) {
      result_.at_end[w][member] = holds(watches_[w], floor) ? 1 : 0;
    }
    if (objective_) result_.objective.push_back((*objective_)(read(*objective_, floor)));
  }

  Sample drawn(const PlanStep& step, Random& luck) const {
    Sample sample = step;
    if (step.sd == 0 || spec_.members == 1) return sample;
    const double value = step.value + step.sd * luck.normal();
    sample.value = blueprint_.handle(step).kind == Handle::Kind::capacity
                       ? std::clamp<double>(std::round(value), 0, kMostQueued)
                       : std::clamp(value, kLeastShare * step.value, step.value / kLeastShare);
    return sample;
  }

  void record(const Floor& floor, Duration after, std::size_t member) {
    const auto wanted = std::ranges::equal_range(spec_.after, after);
    for (auto at = wanted.begin(); at != wanted.end(); ++at) {
      const auto row = static_cast<std::size_t>(at - spec_.after.begin());
      for (std::size_t q = 0; q < result_.values.size(); ++q) {
        if (result_.values[q].empty()) continue;
        result_.values[q][row * spec_.members + member] = blueprint_.gauges()[q].read(floor);
      }
    }
    for (std::size_t r = 0; r < requirements_.size(); ++r) {
      const std::vector<Duration>& checks = spec_.requirements[r].checks;
      const auto check = std::ranges::lower_bound(checks, after);
      if (check == checks.end() || *check != after) continue;
      requirements_[r].evaluate_parts(read(requirements_[r], floor), parts_);
      record_margins(
          result_.margins[r],
          {checks.size(), static_cast<std::size_t>(check - checks.begin()), spec_.members, member},
          parts_, least_[r]);
    }
  }

  /// If the plan's next word on a machine that is down starts it, chance does not repair it first.
  void leave_repair_to(std::span<const PlanStep> plan, std::uint32_t machine, Floor& floor) const {
    const auto next = std::ranges::find_if(plan, [&](const Sample& step) {
      const Handle& handle = blueprint_.handle(step);
      return handle.kind == Handle::Kind::mode && handle.index == machine;
    });
    if (next != plan.end() && next->value == static_cast<double>(Mode::running))
      floor.postpone_repair(machine);
  }

  /// The quantities, the dials, and then the clocks.
  double value_of(std::size_t name, const Floor& floor) const {
    const std::vector<Gauge>& gauges = blueprint_.gauges();
    if (name < gauges.size()) return gauges[name].read(floor);
    name -= gauges.size();
    if (name >= dials_.size()) {
      return clock_values(floor.now(), floor.start(), blueprint_.zone)[name - dials_.size()];
    }
    return dials_[name]->value_on(floor);
  }

  std::span<const double> read(const Formula& formula, const Floor& floor) {
    for (const std::size_t q : formula.uses()) values_[q] = value_of(q, floor);
    return values_;
  }

  bool holds(const Formula& condition, const Floor& floor) {
    return std::abs(condition(read(condition, floor))) > 0;
  }

  void watch(const Floor& floor, std::size_t member) {
    for (std::size_t w = 0; w < watches_.size(); ++w) {
      double& first = result_.first[w][member];
      if (std::isinf(first) && holds(watches_[w], floor)) {
        first = to_seconds(floor.now() - present_.now());
      }
    }
    for (std::size_t r = 0; r < requirements_.size(); ++r) {
      if (least_[r].empty()) continue;
      requirements_[r].evaluate_parts(read(requirements_[r], floor), parts_);
      std::ranges::transform(least_[r], parts_, least_[r].begin(), std::ranges::min);
    }
  }

  const LineBlueprint& blueprint_;
  Floor present_;
  ForecastSpec spec_;
  std::vector<const Handle*> dials_;  ///< The settings that an expression can read.
  std::vector<Duration> stops_;       ///< All times at which something is recorded.
  std::vector<Formula> watches_, requirements_;
  std::optional<Formula> objective_;
  std::vector<double> values_, parts_;
  std::vector<std::vector<double>> least_;  ///< Of the member under way, as in EnsembleMember.
  EnsembleResult result_;
  double events_ = 0;
};

}  // namespace

std::unique_ptr<Branch> LineState::branch(const ForecastSpec& spec) const {
  return std::make_unique<LineBranch>(*blueprint_, floor_, spec);
}

}  // namespace twind::line
