// A line's forecast: replications from the present floor, each with its own luck.

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "sim_core/base/hour_of_day.hpp"
#include "sim_core/equations/graph/formula.hpp"
#include "sim_core/kernel/branch.hpp"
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

class LineBranch : public Branch {
 public:
  LineBranch(const LineBlueprint& blueprint, Floor floor, ForecastSpec spec)
      : blueprint_(blueprint), present_(std::move(floor)), spec_(std::move(spec)) {
    std::vector<std::string> names(blueprint.quantities.size());
    std::ranges::transform(blueprint.quantities, names.begin(), &Quantity::name);
    names.insert(names.end(), {"t", "hour"});
    for (const Watch& watch : spec_.watches) {
      watches_.emplace_back(watch.condition, names, Place{"watch " + watch.name});
    }
    values_.resize(names.size());
    check_size();
  }

  EnsembleResult run(const std::atomic<bool>& cancelled) override {
    for (const Quantity& quantity : blueprint_.quantities) {
      result_.values.emplace_back(quantity.estimated ? spec_.after.size() * spec_.members : 0);
    }
    const std::vector<double> never(spec_.members, std::numeric_limits<double>::infinity());
    result_.first.assign(watches_.size(), never);
    result_.at_end = result_.first;
    for (std::size_t member = 0; member < spec_.members && !cancelled; ++member) {
      replicate(member, cancelled);
    }
    return std::move(result_);
  }

 private:
  void check_size() const {
    const auto members = static_cast<double>(spec_.members);
    double per_second = 0;
    for (const auto& inlet : present_.inlets()) per_second += 1 / inlet.every.mean();
    for (const auto& station : present_.stations()) per_second += 1 / station.cycle.mean();
    if (members * per_second * to_seconds(spec_.horizon) > kMostEvents) refuse_work();
    if (members * static_cast<double>(values_.size() * spec_.after.size()) > kMostValues) {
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
    std::span<const Sample> plan = spec_.plan;
    for (std::uint32_t m = 0; m < floor.stations().size(); ++m) leave_repair_to(plan, m, floor);
    for (std::size_t row = 0; row < spec_.after.size() && !cancelled; ++row) {
      const Time time = present_.now() + spec_.after[row];
      for (; !plan.empty() && plan[0].time <= time && !cancelled; plan = plan.subspan(1)) {
        floor.run(plan[0].time, go_on);
        blueprint_.apply(plan[0], floor);
        const Handle& handle = blueprint_.handle(plan[0]);
        if (handle.kind == Handle::Kind::mode)
          leave_repair_to(plan.subspan(1), handle.index, floor);
        watch(floor, member);
      }
      floor.run(time, go_on);
      watch(floor, member);
      for (std::size_t q = 0; q < result_.values.size(); ++q) {
        if (result_.values[q].empty()) continue;
        result_.values[q][row * spec_.members + member] = blueprint_.gauges()[q].read(floor);
      }
    }
    for (std::size_t w = 0; w < watches_.size(); ++w) {
      result_.at_end[w][member] = holds(watches_[w], floor) ? 1 : 0;
    }
  }

  /// If the plan's next word on a machine that is down starts it, chance does not repair it first.
  void leave_repair_to(std::span<const Sample> plan, std::uint32_t machine, Floor& floor) const {
    const auto next = std::ranges::find_if(plan, [&](const Sample& step) {
      const Handle& handle = blueprint_.handle(step);
      return handle.kind == Handle::Kind::mode && handle.index == machine;
    });
    if (next != plan.end() && next->value == static_cast<double>(Mode::running))
      floor.postpone_repair(machine);
  }

  /// The quantities, and then `t` and `hour`.
  double value_of(std::size_t name, const Floor& floor) const {
    const std::vector<Gauge>& gauges = blueprint_.gauges();
    if (name < gauges.size()) return gauges[name].read(floor);
    if (name == gauges.size()) return to_seconds(floor.now() - floor.start());
    return hour_of_day(floor.now(), blueprint_.zone);
  }

  bool holds(const Formula& condition, const Floor& floor) {
    for (const std::size_t q : condition.uses()) values_[q] = value_of(q, floor);
    return std::abs(condition(values_)) > 0;
  }

  void watch(const Floor& floor, std::size_t member) {
    for (std::size_t w = 0; w < watches_.size(); ++w) {
      double& first = result_.first[w][member];
      if (std::isinf(first) && holds(watches_[w], floor)) {
        first = to_seconds(floor.now() - present_.now());
      }
    }
  }

  const LineBlueprint& blueprint_;
  Floor present_;
  ForecastSpec spec_;
  std::vector<Formula> watches_;
  std::vector<double> values_;
  EnsembleResult result_;
  double events_ = 0;
};

}  // namespace

std::unique_ptr<Branch> LineState::branch(const ForecastSpec& spec) const {
  return std::make_unique<LineBranch>(*blueprint_, floor_, spec);
}

}  // namespace twind::line
