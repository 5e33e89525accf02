#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/time/time.h>

#include "sim_core/base/input_error.hpp"
#include "sim_core/base/wrap.hpp"
#include "sim_core/dynamics/influence.hpp"
#include "sim_core/kernel/plan.hpp"

namespace twind {

class Dynamics;
class EquationModel;
struct ModelSource;

inline constexpr std::size_t kMostStates = 2'000;
inline constexpr std::size_t kMostVariables = 10'000;

enum class Role { parameter, input, state, output };

/// "parameter", "input", "state" or "output".
std::string_view role_name(Role role);

struct Variable {
  std::string name;
  Role role = Role::parameter;
  std::string unit;  ///< Empty if there is none.
  double value = 0;  ///< The default. Of a state, its start given the default parameters.
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
  Place place;
  std::optional<Wrap> wrap{};  ///< Of a state or an output. The solver takes no notice of it.
  bool interpolated = false;   ///< Of an input or a parameter: it may have a Ramp.
  std::string description{};
  bool is_whole = false;  ///< Of an input or a parameter: it is an integer, or a truth.

  /// What it becomes when it is fed a sample.
  double rounded(double sample) const { return is_whole ? std::round(sample) : sample; }
};

/// Something that happens at an instant, and may set states.
struct ModelEvent {
  std::string name{};
  Place place{};
  std::vector<std::size_t> assigned{};  ///< The states that it sets.
  bool stop = false;
};

/// A state on an even grid.
struct ModelField {
  std::string name{}, position{}, position_unit{};

  /// The variable at each point, from left to right: a state, or an output at an end whose value
  /// is given. The states are consecutive.
  std::vector<std::size_t> points{};
};

/// A continuous model as all above its solver know it: its variables and events, and the way to its
/// Dynamics. Immutable, owned by a shared_ptr, and shared by every twin of that kind.
///
/// Variables are numbered parameters first, then inputs, states and outputs. "Values" always means
/// one double for each variable before the outputs.
class Model : public std::enable_shared_from_this<Model> {
 public:
  virtual ~Model() = default;

  /// Derivatives will be taken in the states, and then in `extra_columns`, which are distinct
  /// parameters or inputs. `hour` is told in `zone`. Throws InputError if the model is too large.
  virtual std::shared_ptr<const Dynamics> compile(std::span<const std::size_t> extra_columns,
                                                  absl::TimeZone zone) const = 0;

  /// The same model, with the same contexts, in which rules drive some inputs or parameters. `t` is
  /// 0 at `start`. Throws InputError for a bad expression or an algebraic loop.
  virtual std::shared_ptr<const Model> with_rules(std::span<const Rule> rules,
                                                  Time start) const = 0;

  /// What gives names and units to expressions of its variables, which are in the same order there.
  virtual std::shared_ptr<const EquationModel> equations() const = 0;

  /// The same model with a changed source of those: more outputs, or inputs that are interpolated.
  /// Throws InputError.
  virtual std::shared_ptr<const Model> with_equations(ModelSource source) const = 0;

  /// Why it cannot go on from any context, as a filter and `check` need, with its place and the
  /// remedy. Empty if it can.
  virtual std::string why_forward_only() const { return {}; }

  /// Why a parameter or an input cannot be estimated: changed by a little, and again, in a run.
  /// Empty if it can.
  virtual std::string why_constant(std::size_t /*variable*/) const { return {}; }

  const std::string& description() const { return description_; }
  std::span<const Variable> variables() const { return variables_; }
  const Variable& variable(std::size_t index) const { return variables_[index]; }

  /// The variables' names, in their order.
  std::span<const std::string> names() const { return names_; }
  std::optional<std::size_t> find(std::string_view name) const;

  std::size_t first_input() const { return first_input_; }
  std::size_t first_state() const { return first_state_; }
  std::size_t first_output() const { return first_output_; }
  std::size_t value_count() const { return first_output_; }
  std::size_t state_count() const { return first_output_ - first_state_; }
  std::size_t output_count() const { return variables_.size() - first_output_; }

  /// The states among values, or among registers that begin with the values.
  std::span<double> states_in(std::span<double> values) const {
    return values.subspan(first_state_, state_count());
  }

  /// Each Variable::value before the outputs. With other parameters, use Dynamics::start.
  std::vector<double> default_values() const;

  std::span<const ModelEvent> events() const { return events_; }
  std::span<const ModelField> fields() const { return fields_; }
  const ModelField* find_field(std::string_view name) const;

  /// The field that has this variable as a point, if any does.
  const ModelField* field_of(std::size_t variable) const;

  /// Whether this state has no rate, and so is there for events to set.
  virtual bool is_switch(std::size_t variable) const = 0;

  /// Whether this state's rate is one that can be wrong: it has one, and that is not just another
  /// state, as the rate of a position is.
  virtual bool takes_disturbance(std::size_t variable) const = 0;

  /// Whether this state's start depends on no parameter.
  virtual bool starts_from_a_number(std::size_t variable) const = 0;

  virtual bool has_delays() const = 0;
  virtual Influence influence() const = 0;

  /// Lines to log at load, each with its place: what was done unasked, and what looks wrong.
  std::span<const std::string> notes() const { return notes_; }
  std::span<const std::string> warnings() const { return warnings_; }

 protected:
  /// Variables must be adopted in the order of their roles.
  void adopt(const Variable& variable);

  std::string description_;
  std::vector<Variable> variables_;
  std::vector<ModelEvent> events_;
  std::vector<ModelField> fields_;
  std::vector<std::string> notes_, warnings_;

 private:
  std::vector<std::string> names_;
  std::map<std::string, std::size_t, std::less<>> by_name_;
  std::size_t first_input_ = 0, first_state_ = 0, first_output_ = 0;
};

}  // namespace twind
