#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "estimation/analysis/long_run_behaviour.hpp"
#include "estimation/analysis/observability.hpp"
#include "estimation/analysis/refinement.hpp"
#include "estimation/analysis/step_limits.hpp"

namespace twind::estimation {

/// Beyond this ratio of the slowest time constant to the fastest, a model is called stiff.
inline constexpr double kStiff = 100;

struct CheckRequest {
  std::string file;
  std::map<std::size_t, double> settings{};  ///< Starting values, by variable.
  Stepping stepping{};                       ///< A step of 0 stands for a hundredth of the horizon.
  std::optional<Duration> until{};
};

/// All that `twind check` finds out about a model of equations, alone or in a twin.
struct Assessment {
  CheckRequest request;
  std::shared_ptr<const Dynamics> dynamics{};
  Context start{};
  std::vector<std::string> warnings{};  ///< From loading the files.
  LongRunBehaviour behaviour{};
  std::vector<double> rest{};  ///< Every variable at the model's point of rest, if it has one.
  Duration horizon{};
  std::optional<Refinement> refinement{};        ///< If anything moves.
  std::optional<StepLimits> limits{};            ///< Of a fixed step.
  std::optional<Observability> observability{};  ///< Of a twin.

  const Model& model() const { return dynamics->model(); }

  /// The fastest mode over the slowest that decays, at the start or at rest; 1 if there are none.
  double stiffness() const;

  /// The variables with no unit. A field counts once.
  std::vector<std::string> without_unit() const;

  /// The warnings from loading, and a line for each finding that needs attention.
  std::vector<std::string> concerns() const;
};

Assessment assess_model(const CheckRequest& request, const std::shared_ptr<const Model>& model);
/// `warnings` are those of loading the twin file.
Assessment assess_twin(const CheckRequest& request, const FilterDesign& design, Asset asset,
                       std::vector<std::string> warnings);

}  // namespace twind::estimation
