#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <absl/functional/function_ref.h>

#include "sim_core/equations/compiled/equation_evaluator.hpp"
#include "sim_core/fmi/dynamics/rule_drive.hpp"
#include "sim_core/fmi/runtime/instance_pool.hpp"

namespace twind::fmi {

/// An FMU as a system of differential equations, in the mode of one context. A workspace.
///
/// Its calls throw FmuError. Any other use of the FMU on this thread must be followed by `load` or
/// `rebind`.
class FmuSystem {
 public:
  explicit FmuSystem(std::shared_ptr<const FmuDynamics> dynamics);

  /// Goes to where the context is. A new value that takes an event is given one, in private,
  /// unless it is `left_pending`.
  void load(const Context& context, bool left_pending = false);
  void rebind();

  /// Goes some seconds on, and to these states.
  void move(double ahead, std::span<const double> states);

  /// Gives a column another value where it is, until the next `load`.
  void assign(std::size_t variable, double value);

  /// With the context's disturbance.
  void rates(std::span<double> rates);

  /// Consecutive outputs of the model, from the variable `first` on.
  void outputs(std::size_t first, std::span<double> values);

  /// Where it is, as a context of FmuModel::equations(). Of the FMU's outputs, those that are not
  /// `wanted` are left as they were.
  const Context& frame(std::span<const std::size_t> wanted);

  enum class Difference : std::uint8_t { forward, central };
  using Function = absl::FunctionRef<void(std::span<double>)>;

  /// Fills the columns from `first_column` on of a row-major `matrix` with the derivatives of a
  /// function, which has `values` where the system is.
  void differentiate(Function function, std::span<const double> values, Difference difference,
                     std::span<double> matrix, std::size_t first_column = 0);

  /// By how much to change a variable for a difference.
  double increment(std::size_t variable, double value, Difference difference) const;

  /// How much of `wanted` can pass before a time event, or a jump in a rule.
  Duration room(Duration wanted);
  bool is_time_event_due() const;

  /// Whether its rates may change with time alone.
  bool uses_time() const;

  /// "PLACE: at t = TIME s the FMU " and then `what`.
  Failure failure(const Context& context, std::string_view what,
                  Failure::Kind kind = Failure::Kind::not_finite) const;

  const FmuDynamics& dynamics() const { return *dynamics_; }
  const FmuModel& model() const { return model_; }
  const Fmu& fmu() const { return model_.fmu(); }
  InstancePool& pool() { return *pool_; }
  Instance& instance() { return *instance_; }
  const SharedState& state() const { return state_; }
  const Point& point() const { return point_; }
  std::span<const double> states() const {
    return std::span(values_).subspan(model_.first_state());
  }

 private:
  void place();
  void apply_rules();
  Duration until_time_event() const;

  std::shared_ptr<const FmuDynamics> dynamics_;
  const FmuModel& model_;
  RuleDrive rules_;
  std::optional<EquationEvaluator> expressions_;
  std::vector<std::size_t> expression_reads_;  ///< The FMU's outputs that they need.
  InstancePool* pool_ = nullptr;
  Instance* instance_ = nullptr;
  SharedState loaded_, state_;  ///< The context's own, and that with what has been assigned.
  Context frame_;
  std::vector<double> values_;  ///< The context's, with the present states.
  std::vector<double> disturbance_;
  Time time_{};
  double ahead_ = 0;
  Point point_;  ///< The same, with ramps and rules.
  std::vector<double> read_, above_, below_;
};

/// Of FmuModel::own_outputs(), as variables, those on which these variables rest in its equations.
std::vector<std::size_t> outputs_read_by(const FmuModel& model,
                                         std::span<const std::size_t> variables);

}  // namespace twind::fmi
