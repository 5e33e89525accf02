#include "service/charts/simulation_chart.hpp"

#include <fmt/core.h>

namespace twind::service {

SimulationChart::SimulationChart(const Model& model, const std::string& model_name,
                                 const std::string& path)
    : file_(path),
      figure_(model.description().empty() ? model_name : model.description(), "The model alone") {
  auto shown = model.variables().subspan(model.first_input());
  if (shown.size() > plot::kMostPanels) {
    figure_.subtitle +=
        fmt::format(": the first {} of {} variables", plot::kMostPanels, shown.size());
    shown = shown.first(plot::kMostPanels);
  }
  for (const Variable& variable : shown) {
    const auto style = variable.role == Role::input ? plot::Style::steps : plot::Style::estimate;
    series_.push_back(
        &figure_.add_panel(variable.name, variable.unit, variable.wrap).add_series(style, ""));
  }
}

void SimulationChart::add(Duration time, std::span<const double> row) {
  for (std::size_t i = 0; i < series_.size(); ++i) series_[i]->add(Time(time), row[i]);
}

void SimulationChart::write() { file_.write_and_flush(plot::to_svg(figure_)); }

}  // namespace twind::service
