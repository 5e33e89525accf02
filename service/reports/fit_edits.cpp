#include "service/reports/fit_edits.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "sim_core/dynamics/model.hpp"

namespace twind::service {
namespace {

using estimation::Hyperparameter;

// The readings as good as ignore a drift with less information than this.
constexpr double kUnseen = 1e-6;

double written_size(double size) {
  return std::stod(
      fmt::format("{:.3g}", std::clamp(size, estimation::kSmallestSize, estimation::kLargestSize)));
}

// A stated sd may be there for more than these logs could show, so it is lowered only to a fleet's
// own spread.
void add_prior(const estimation::FitTask& task, const estimation::Fit& fit,
               const estimation::Prior& prior, std::vector<TwinEdit>& edits) {
  const std::size_t index = task.free()[prior.free].variable;
  const Variable& variable = task.model().variable(index);
  const bool is_state = variable.role == Role::state,
             on_bound = !prior.pooled && fit.on_bound[prior.free];
  edits.push_back({is_state ? "states" : "parameters", variable.name, "value", prior.value,
                   prior.pooled ? fmt::format("is the mean of {} logs", task.logs().size())
                                : doubt_in_words(prior.sd, on_bound)});
  const std::optional<double> stated = task.settings().tuning_of(index).sd;
  if (is_state || on_bound || !std::isnormal(prior.sd) || stated == 0) return;
  if (prior.pooled || prior.sd > stated.value_or(0)) {
    edits.push_back({"parameters", variable.name, "sd", written_size(prior.sd)});
  }
}

void add_size(const estimation::FitTask& task, const Hyperparameter& size,
              std::vector<TwinEdit>& edits) {
  const double unit = task.settings().signals[size.signal].unit;
  if (size.kind == Hyperparameter::Kind::noise) {
    edits.push_back({"sensors", size.name, "noise", written_size(std::sqrt(size.value) / unit)});
  } else if (size.kind == Hyperparameter::Kind::bias) {
    const auto [sd, over] = estimation::bias_at(&size);
    edits.push_back({"sensors", size.name, "bias", 0, "",
                     fmt::format(R"({{ sd = {}, over = "{}" }})", written_size(sd / unit),
                                 describe(over.value_or(kLongestDuration)))});
  } else if (size.kind == Hyperparameter::Kind::drift && size.information > kUnseen) {
    const bool of_states = size.variables.front() >= task.model().first_state();
    edits.push_back({of_states ? "states" : "parameters", size.name, "drift",
                     written_size(std::sqrt(size.value))});
  }
}

}  // namespace

std::vector<TwinEdit> fit_edits(const estimation::FitTask& task, const estimation::Fit& fit) {
  std::vector<TwinEdit> edits;
  for (const estimation::Prior& prior : fit.priors) add_prior(task, fit, prior, edits);
  for (const Hyperparameter& size : fit.sizes) add_size(task, size, edits);
  return edits;
}

std::string doubt_in_words(double sd, bool on_bound) {
  if (std::isinf(sd)) return "not determined";
  return fmt::format("+/- {:.2g}{}", sd, on_bound ? ", on its bound" : "");
}

}  // namespace twind::service
