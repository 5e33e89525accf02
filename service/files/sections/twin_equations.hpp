#pragma once

#include <memory>
#include <string>
#include <vector>

#include "estimation/filter/filter_settings.hpp"
#include "service/files/sections/twin_signals.hpp"
#include "sim_core/equations/model/equation_model.hpp"

namespace twind::service {

/// The model with an output for each expression that a sensor measures, and `with_ramps`, with the
/// inputs that are interpolated marked.
std::shared_ptr<const Model> model_for_twin(const TomlValue& file,
                                            std::shared_ptr<const Model> model, bool with_ramps);

/// What is particular to a twin of equations: [parameters], [states], [inputs] and [sensors].
/// Adds each signal to `signals` too, inputs first.
estimation::FilterSettings read_filter_settings(const TomlValue& file,
                                                std::shared_ptr<const Model> model,
                                                SignalCollector& signals);

/// A warning for each of the model's inputs that nothing feeds, fixes or learns.
std::vector<std::string> idle_inputs(const TomlValue& file,
                                     const estimation::FilterSettings& settings,
                                     const std::vector<Asset>& assets);

}  // namespace twind::service
