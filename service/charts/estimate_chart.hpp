#pragma once

#include <string>
#include <utility>
#include <vector>

#include "service/offline/pass.hpp"
#include "service/plot/figure.hpp"

namespace twind::service {

/// Draws one twin's pass: readings, references and the estimate in its band, with dropouts, events
/// and refused or late readings marked. Of a fleet it takes the first twin.
class EstimateChart final : public Observer {
 public:
  /// The panels are the measured variables, the other states, the learned parameters and the
  /// inputs, as far as they fit. The spec must outlive the chart.
  /// Between rows it draws what the twin predicted, unless the rows are `smoothed`.
  EstimateChart(const TwinSpec& spec, const History& history, bool smoothed = false);
  EstimateChart(const EstimateChart&) = delete;
  EstimateChart& operator=(const EstimateChart&) = delete;

  /// Complete once the pass has ended.
  const plot::Figure& figure() const { return figure_; }

  void approach(std::uint32_t twin, const Ending& so_far, Time next) override;
  void follow(const Row& row) override;
  void finish(const PassResult& result) override;

 private:
  /// How far a value has moved in all, up and down.
  struct Travel {
    double latest = kNoValue;
    double length = 0;

    void move_to(double value, const Quantity& quantity);
  };

  struct Signal {
    plot::Panel* panel = nullptr;  ///< Null, like `series`, if its variable has no panel.
    plot::Series* series = nullptr;
    Time last = kDawn;
    bool out = false;
    Travel readings{}, estimates{};
  };

  void add_panel(std::size_t quantity);
  void draw_estimates(Time time, const Report& report);
  void draw_sample(const Taken& taken);
  void end_dropout(std::size_t signal, Time end);

  const TwinSpec& spec_;
  bool smoothed_;
  Duration pixel_;  ///< About the time that one pixel covers.
  plot::Figure figure_;
  std::vector<std::pair<std::size_t, plot::Series*>> estimates_;  ///< Each with its quantity.
  std::vector<Signal> signals_;
};

}  // namespace twind::service
