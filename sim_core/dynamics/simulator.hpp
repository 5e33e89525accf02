#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim_core/dynamics/dynamics.hpp"

namespace twind {

/// Why a run cannot go on. False while it can.
struct Halt {
  std::optional<Failure> failure{};
  std::optional<std::size_t> stop{};  ///< An event with `stop` has fired.

  explicit operator bool() const { return failure || stop; }
};

/// The one stepping loop: fire the events that are due, take a step, and again. A workspace, like
/// the Solver in it.
class Simulator {
 public:
  struct Options {
    Stepping stepping{};

    /// A model that runs by itself ends at an event with `stop`. One that follows a real asset, in
    /// a twin or a fit, goes on for as long as the asset does.
    bool follows_asset = false;

    bool linearises = false;  ///< Each step also gives jacobian().
    OnWarning on_warning{};
  };

  /// Whoever steers a run, and hears of it.
  class Monitor {
   public:
    virtual ~Monitor() = default;

    /// How closely to take the next step. Nothing pauses the run before it.
    virtual std::optional<Tolerance> before_step(const Context& context) = 0;

    /// False pauses the run.
    virtual bool after_step(Duration length) = 0;

    /// Before an event's assignments. `crossing` is what Context::crossing was at this instant.
    virtual void before_event(std::size_t /*event*/, std::optional<std::size_t> /*crossing*/) {}

    /// After the last event of an instant at which any fired.
    virtual void after_events() {}
  };

  Simulator(const Dynamics& dynamics, Options options);

  /// Values that change at one instant should all be set first. A second call changes nothing.
  [[nodiscard]] Halt fire_events(Context& context, Monitor& monitor);

  /// Runs to exactly `until`, unless it is paused. The events of that instant are left, so that
  /// they see its samples.
  [[nodiscard]] Halt advance(Context& context, Time until, Monitor& monitor);

  /// Of the rates within the last step, as in Evaluator.
  const std::vector<double>& jacobian() const { return jacobian_; }

 private:
  std::unique_ptr<Solver> solver_;
  std::span<const ModelEvent> events_;
  bool follows_asset_;
  std::vector<double> jacobian_;
};

}  // namespace twind
