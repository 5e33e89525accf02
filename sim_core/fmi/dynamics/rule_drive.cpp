#include "sim_core/fmi/dynamics/rule_drive.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"
#include "sim_core/dynamics/events/bisection.hpp"
#include "sim_core/dynamics/events/cubic.hpp"
#include "sim_core/dynamics/solvers/step_control.hpp"

namespace twind::fmi {
namespace {

// The boundary layer's width: this share of the values that are compared, and at least so much.
constexpr double kLayerShare = 1e-5, kThinnestLayer = 1e-5;

constexpr Duration kLongestByTheHour = std::chrono::minutes(15);

/// How true it is that a < b.
double softly_less(double a, double b) {
  const double width = kLayerShare * (std::abs(a) + std::abs(b)) + kThinnestLayer;
  return std::clamp(0.5 + (b - a) / width, 0.0, 1.0);
}

}  // namespace

RuleDrive::RuleDrive(const FmuDynamics& dynamics)
    : equations_(*dynamics.equations()),
      first_state_(dynamics.model().first_state()),
      first_output_(dynamics.model().first_output()) {
  const EquationModel& model = equations_.model();
  if (model.source().rules.empty()) return;
  std::vector<NodeId> roots, moving(model.state_count());
  for (const auto& [name, rules] : model.source().rules) {
    driven_.push_back(model.find(name).value());
    roots.push_back(model.node_of(driven_.back()));
  }
  const Graph& graph = model.graph();
  std::iota(moving.begin(), moving.end(), static_cast<NodeId>(first_state_));
  on_states_ = graph.affected_by(moving);
  for (const NodeId id : graph.needed_for(roots)) {
    const Operation operation = graph[id].operation;
    const bool jumps =
        is_comparison(operation) || operation == Operation::floor || operation == Operation::sign;
    if (jumps && !on_states_[id]) jumps_.push_back(id);
    uses_hour_ = uses_hour_ || id == model.hour_node();
    if (id < first_output_ || id >= model.value_count()) continue;
    outputs_.push_back(id);
    scalars_.push_back(dynamics.model().own_outputs()[id - first_output_]);
    const bool is_on_an_input = std::ranges::any_of(
        dynamics.model().causes(id - first_state_),
        [&](std::size_t cause) { return std::ranges::count(driven_, cause) > 0; });
    if (!is_on_an_input) continue;
    throw InputError(
        fmt::format("a rule reads {}, which follows at once from what the rules drive; "
                    "read a state instead",
                    in_quotes(model.variable(id).name)));
  }
  program_ = compile(graph, roots);
  registers_ = make_registers(equations_.graph());
}

void RuleDrive::load(const Context& frame) { equations_.load(frame, registers_, uses_hour_); }

void RuleDrive::run_softly() {
  for (const Instruction& step : program_) {
    const double a = registers_[step.a], b = registers_[step.b], c = registers_[step.c];
    const Operation operation = step.operation;
    double& result = registers_[step.result];
    if (is_lookup(operation)) {
      result = look_up(operation, a, b, c, program_.tables, nullptr);
      continue;
    }
    with_arithmetic(operation, [&](auto arithmetic) { result = arithmetic(a, b, c); });
    if (!on_states_[step.result]) continue;
    using enum Operation;
    const Operation source = equations_.graph()[step.a].operation;
    const bool is_half_true = a > 0 && a < 1 && (is_comparison(source) || source == select);
    if (operation == less || operation == less_equal) result = softly_less(a, b);
    if (operation == sign) result = 2 * softly_less(0, a) - 1;
    if (is_half_true && operation == select) result = std::lerp(c, b, a);
    if (is_half_true && b == 0 && operation == not_equal) result = a;
    if (is_half_true && b == 0 && operation == equal) result = 1 - a;
  }
}

void RuleDrive::drive(const Context& frame, double ahead, std::span<const double> outputs,
                      std::span<double> values) {
  equations_.load_time(frame, registers_, uses_hour_, from_seconds(ahead));
  std::ranges::copy(values.subspan(first_state_), registers_.data() + first_state_);
  for (std::size_t i = 0; i < outputs_.size(); ++i) registers_[outputs_[i]] = outputs[i];
  run_softly();
  for (const std::size_t variable : driven_)
    values[variable] = registers_[equations_.model().node_of(variable)];
}

// Stops a nanosecond short of a jump, which is then crossed in a step of kShortestStep.
Duration RuleDrive::room(const Context& frame, Duration wanted) {
  if (jumps_.empty()) return wanted;
  if (uses_hour_) wanted = std::min(wanted, kLongestByTheHour);
  const auto has_jumped = [&](Duration ahead) {
    equations_.load_time(frame, registers_, uses_hour_, ahead);
    run_softly();
    return !std::ranges::equal(jumps_, before_, {}, [&](NodeId id) { return registers_[id]; });
  };
  has_jumped({});
  before_.clear();
  for (const NodeId id : jumps_) before_.push_back(registers_[id]);
  Duration low{};
  for (const double fraction : Cubic::kFractions) {
    const Duration high = fraction < 1 ? from_seconds(fraction * to_seconds(wanted)) : wanted;
    if (high > low && has_jumped(high))
      return std::max(bisect(low, high, has_jumped) - kShortestStep, kShortestStep);
    low = high;
  }
  return wanted;
}

}  // namespace twind::fmi
