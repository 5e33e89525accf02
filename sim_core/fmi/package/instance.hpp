#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim_core/fmi/package/package.hpp"

namespace twind::fmi {

/// What an FMU says after an event, or a step.
struct Outcome {
  double next_event = HUGE_VAL;  ///< In its own time.
  bool wants_event = false;      ///< After a step.
  bool terminates = false;
};

/// Which event indicators are above zero.
using Sides = std::vector<bool>;

/// One instance of an FMU of either version. Between calls, a started one of Model Exchange is in
/// continuous-time mode. A call that fails throws FmuError.
class Instance {
 public:
  /// Both must outlive this.
  Instance(const Package& package, Binary& binary);
  ~Instance();
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  /// After an error, as against a discarded call, it may only be freed.
  bool is_spoilt() const { return is_spoilt_; }

  /// Whether it evaluates each point twice, as it does at first. OpenModelica's nonlinear solver
  /// leaves its unknown as it was at the last point if its first guess happens to be right.
  void look_twice(bool twice) { looks_twice_ = twice; }

  /// Makes it as new, by the FMU's own function.
  void reset();

  /// Initialises a new one, and runs its first event. Of the states, it takes those that are exact.
  Outcome start(const Point& point);

  /// The parameters and inputs that it has, numbered as in the Layout.
  std::span<const double> held() const { return held_; }
  void set(std::size_t value, double to);
  void move_to(double time, std::span<const double> states);

  /// Runs an event where it is, in which it takes any of `values` that it does not hold yet.
  Outcome run_event(std::span<const double> values);

  /// The same as the end of a step, which has the FMU take note of all as it is just before. That
  /// gives the `rates`.
  Outcome arrive_at_event(std::span<const double> values, std::span<double> rates);
  Outcome complete_step();
  Outcome do_step(double from, double length);  ///< Of Co-Simulation.

  void get(std::span<const std::size_t> scalars, std::span<double> values);
  void get_states(std::span<double> states);
  void get_derivatives(std::span<double> rates);
  std::span<const double> indicators();  ///< They last until the next call.
  Sides sides();
  bool has_sides(const Sides& sides);

  std::string save();

  /// `values` are those that it held when it was saved.
  void restore(const std::string& saved, std::span<const double> values);

 private:
  template <class... Arguments>
  int try_call(const Function& function, Arguments... arguments);
  template <class... Arguments>
  void call(const Function& function, Arguments... arguments);
  [[noreturn]] void fail(const Function& function, int status);

  bool is_2() const { return package_.description.version == 2; }
  void instantiate();
  void write(const Scalar& scalar, std::span<const double> array);
  void read(const Scalar& scalar, std::span<double> array);
  Outcome iterate_event();

  const Package& package_;
  Binary& binary_;
  void* component_ = nullptr;
  std::vector<double> held_, indicators_, array_;
  std::vector<std::uint64_t> raw_;  ///< An array in the FMU's own type.
  double time_ = 0;
  bool is_spoilt_ = false, is_fatal_ = false;
  bool looks_twice_ = true;
  enum class Seen : std::uint8_t { nothing, rates, all } seen_ = Seen::nothing;  ///< At this point.
};

}  // namespace twind::fmi
