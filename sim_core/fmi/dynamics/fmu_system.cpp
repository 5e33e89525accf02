#include "sim_core/fmi/dynamics/fmu_system.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "sim_core/dynamics/solvers/step_control.hpp"

namespace twind::fmi {
namespace {

// Shares of a variable's size, for an FMU that is exact to rounding and for one that is not.
constexpr double kForwardShare = 1e-7, kCentralShare = 4e-6, kNoisyShare = 1e-4;

// A variable that is near zero has at least this share of its nominal value as its size.
constexpr double kLeastSize = 1e-2;

}  // namespace

std::vector<std::size_t> outputs_read_by(const FmuModel& model,
                                         std::span<const std::size_t> variables) {
  const std::vector<bool> read =
      model.equations()->influence().upstream(variables, Influence::never);
  std::vector<std::size_t> outputs;
  for (std::size_t i = 0; i < model.own_outputs().size(); ++i) {
    if (read[model.first_output() + i]) outputs.push_back(model.first_output() + i);
  }
  return outputs;
}

FmuSystem::FmuSystem(std::shared_ptr<const FmuDynamics> dynamics)
    : dynamics_(std::move(dynamics)), model_(dynamics_->model()), rules_(*dynamics_) {
  const EquationModel& equations = dynamics_->equations()->model();
  frame_.values = equations.default_values();
  if (equations.output_count() == 0) return;
  expressions_.emplace(dynamics_->equations());
  std::vector<std::size_t> all(equations.output_count());
  std::iota(all.begin(), all.end(), equations.first_output());
  expression_reads_ = outputs_read_by(model_, all);
}

void FmuSystem::load(const Context& context, bool left_pending) {
  pool_ = &fmu().pool();
  values_ = context.values;
  disturbance_ = context.disturbance;
  frame_.start = context.start;
  frame_.time = time_ = context.time;
  frame_.ramps = context.ramps;
  ahead_ = 0;
  state_ = context.discrete;
  place();
  state_ = pool_->adapted(state_, point_);
  if (!left_pending && pool_->needs_event(state_.get(), point_))
    state_ = pool_->fire(state_, point_).state;
  loaded_ = state_;
  rebind();
}

void FmuSystem::place() {
  const double seconds = to_seconds(time_ - frame_.start) + ahead_;
  point_.time = fmu().package.description.start_time + seconds;
  if (state_) point_.time = std::max(std::min(point_.time, state_->next_event), state_->time);
  point_.values = values_;
  for (const Ramp& ramp : frame_.ramps)
    point_.values[ramp.variable] += ramp.slope * (to_seconds(time_ - ramp.since) + ahead_);
}

void FmuSystem::apply_rules() {
  read_.resize(rules_.reads().size());
  instance_->get(rules_.reads(), read_);
  std::ranges::copy(values_, frame_.values.begin());
  frame_.time = time_;
  rules_.load(frame_);
  rules_.drive(frame_, ahead_, read_, point_.values);
  pool_->move(*instance_, point_);
}

void FmuSystem::rebind() {
  place();
  instance_ = &pool_->bind(state_.get(), point_);
  if (!rules_.idle()) apply_rules();
}

void FmuSystem::move(double ahead, std::span<const double> states) {
  ahead_ = ahead;
  std::copy(states.begin(), states.end(), values_.data() + model_.first_state());
  place();
  pool_->move(*instance_, point_);
  if (!rules_.idle()) apply_rules();
}

void FmuSystem::assign(std::size_t variable, double value) {
  values_[variable] = value;
  if (variable >= model_.first_state() || fmu().change(variable) == Change::anytime)
    return move(ahead_, {});
  place();
  state_ = pool_->adapted(loaded_, point_);
  if (pool_->needs_event(state_.get(), point_)) state_ = pool_->fire(state_, point_).state;
  rebind();
}

void FmuSystem::rates(std::span<double> rates) {
  instance_->get_derivatives(rates);
  for (std::size_t s = 0; s < disturbance_.size(); ++s) {
    if (fmu().traits.states[s].has_own_rate) rates[s] += disturbance_[s];
  }
}

const Context& FmuSystem::frame(std::span<const std::size_t> wanted) {
  std::ranges::copy(values_, frame_.values.begin());
  frame_.time = time_ + from_seconds(ahead_);
  for (const std::size_t output : wanted) {
    instance_->get(model_.own_outputs().subspan(output - model_.first_output(), 1),
                   {&frame_.values[output], 1});
  }
  return frame_;
}

void FmuSystem::outputs(std::size_t first, std::span<double> values) {
  const std::span<const std::size_t> own = model_.own_outputs();
  const std::size_t row = std::min(first - model_.first_output(), own.size());
  const std::size_t count = std::min(own.size() - row, values.size());
  instance_->get(own.subspan(row, count), values);
  if (count == values.size() || !expressions_) return;
  const Context& here = frame(expression_reads_);
  for (std::size_t i = count; i < values.size(); ++i)
    values[i] = expressions_->read(here, first + i, {});
}

double FmuSystem::increment(std::size_t variable, double value, Difference difference) const {
  const Scalar& scalar = fmu().package.scalar_of(variable);
  const bool is_parameter = variable < model_.first_input() && scalar.start.value_or(0) != 0;
  const double size = std::max(
      std::abs(value), kLeastSize * (is_parameter ? std::abs(*scalar.start) : scalar.nominal));
  const bool is_noisy = !fmu().traits.repeats || scalar.type == Type::float32;
  const double share = is_noisy                            ? kNoisyShare
                       : difference == Difference::forward ? kForwardShare
                                                           : kCentralShare;
  const double step = value + share * size <= scalar.max ? share * size : -share * size;
  return (value + step) - value;
}

void FmuSystem::differentiate(Function function, std::span<const double> values,
                              Difference difference, std::span<double> matrix,
                              std::size_t first_column) {
  const std::span<const std::size_t> columns = dynamics_->columns();
  const std::size_t width = values.empty() ? 0 : matrix.size() / values.size();
  above_.resize(values.size());
  for (std::size_t c = first_column; c < columns.size() && width > 0; ++c) {
    const std::size_t variable = columns[c];
    const Scalar& scalar = fmu().package.scalar_of(variable);
    const double here = values_[variable], up = here + increment(variable, here, difference);
    double down = here - (up - here);
    if (difference == Difference::forward || down < scalar.min || down > scalar.max) down = here;
    below_.assign(values.begin(), values.end());
    above_ = below_;
    if (scalar.is_real()) {
      assign(variable, up);
      function(above_);
      if (down != here) {
        assign(variable, down);
        function(below_);
      }
      assign(variable, here);
    }
    // As for equations, a slope that is not finite counts as 0.
    for (std::size_t row = 0; row < values.size(); ++row) {
      const double slope = (above_[row] - below_[row]) / (up - down);
      matrix[row * width + c] = std::isfinite(slope) ? slope : 0;
    }
  }
}

Duration FmuSystem::until_time_event() const {
  if (!state_ || !std::isfinite(state_->next_event)) return kLongestDuration;
  const Duration due = from_seconds(state_->next_event - fmu().package.description.start_time);
  return due - (time_ - frame_.start);
}

bool FmuSystem::is_time_event_due() const { return until_time_event() <= Duration::zero(); }

Duration FmuSystem::room(Duration wanted) {
  wanted = std::max(std::min(wanted, until_time_event()), kShortestStep);
  frame_.time = time_;
  return rules_.idle() ? wanted : rules_.room(frame_, wanted);
}

bool FmuSystem::uses_time() const {
  return fmu().traits.rates_use_time || fmu().traits.has_memory || !frame_.ramps.empty() ||
         !rules_.idle();
}

Failure FmuSystem::failure(const Context& context, std::string_view what,
                           Failure::Kind kind) const {
  return {kind, model_.state_count() > 0 ? model_.first_state() : 0,
          fmu().package.place.say(fmt::format("at t = {:g} s the FMU {}",
                                              to_seconds(context.time - context.start), what))};
}

}  // namespace twind::fmi
