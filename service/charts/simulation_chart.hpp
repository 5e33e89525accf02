#pragma once

#include <span>
#include <string>
#include <vector>

#include "ingest/logs/output_file.hpp"
#include "service/plot/figure.hpp"
#include "sim_core/dynamics/model.hpp"

namespace twind::service {

/// A panel for each of a simulation's columns, as far as plot::kMostPanels allows.
class SimulationChart {
 public:
  /// Creates the file at once, so that a bad path is an InputError before the work and not after.
  SimulationChart(const Model& model, const std::string& model_name, const std::string& path);

  void add(Duration time, std::span<const double> row);
  void write();

 private:
  ingest::OutputFile file_;
  plot::Figure figure_;
  std::vector<plot::Series*> series_;
};

}  // namespace twind::service
