#pragma once

#include <vector>

#include "service/forecast/forecast.hpp"
#include "service/offline/pass.hpp"
#include "service/plot/figure.hpp"

namespace twind::service {

/// Draws the end of one twin's pass, half a horizon of it, and then a forecast from there.
class FanChart final : public Observer {
 public:
  /// The spec and the question must outlive the chart.
  FanChart(const TwinSpec& spec, const History& history, const Question& question);
  FanChart(const FanChart&) = delete;
  FanChart& operator=(const FanChart&) = delete;

  void see(const Row& row) override;

  /// After the pass: adds the fans, the plan and the watches.
  const plot::Figure& complete(const Forecast& forecast);

 private:
  /// All null for a quantity that has no panel.
  struct Curve {
    plot::Panel* panel = nullptr;
    plot::Series* twin = nullptr;
    plot::Series* readings = nullptr;  ///< Null if nothing measures it.
  };

  void add_panel(std::size_t quantity, bool measured);
  void draw_fan(const Fan& fan);
  void draw_future(const InputFuture& future, const std::vector<PlannedChange>& plan);
  void draw_plan(const std::vector<PlannedChange>& changes);
  void draw_watch(const Watch& watch, const Crossing& crossing);

  /// Null if the variable has no panel.
  const Curve* curve_of(std::string_view name) const;

  const Blueprint& blueprint_;
  const Question& question_;
  Time from_;
  plot::Figure figure_;
  std::vector<Curve> curves_;  ///< One for each quantity.
};

}  // namespace twind::service
