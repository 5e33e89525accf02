#pragma once

#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "service/files/models/model_file.hpp"
#include "service/files/toml/toml_file.hpp"
#include "sim_core/dynamics/simulation.hpp"
#include "sim_core/equations/compiled/compiled_model.hpp"

namespace twind {

/// A model on its way from time 0, by any solver.
struct Journey {
  explicit Journey(std::string_view text, const Stepping& stepping = {},
                   absl::TimeZone zone = absl::UTCTimeZone())
      : model(service::read_model(service::parse_toml(text, "m.toml"))),
        compiled(std::make_shared<CompiledModel>(model, std::span<const std::size_t>(), zone)),
        simulation(*compiled, {{}, {}, model->default_values()},
                   {.stepping = stepping,
                    .on_warning = [this](const std::string& line) { warnings.push_back(line); }},
                   50'000) {
    simulation.on_event = [this](std::size_t) {
      firings.push_back(to_seconds(context.time - Time()));
    };
  }

  /// The failure's message, or nothing.
  std::string run_to(Duration until) {
    if (simulation.advance(Time(until))) simulation.fire_events();
    return simulation.halt().failure.value_or(Failure{}).message;
  }

  /// Any variable, after running on to a time.
  double at(Duration until, std::string_view name) {
    EXPECT_EQ(run_to(until), "");
    return compiled->make_evaluator()->read(context, model->find(name).value(), {});
  }

  void set(std::string_view name, double to) { context.values[model->find(name).value()] = to; }
  std::int64_t trials() const { return context.steps + context.rejections; }

  std::shared_ptr<const EquationModel> model;
  std::shared_ptr<const CompiledModel> compiled;
  std::vector<double> firings;
  std::vector<std::string> warnings;
  Simulation simulation;
  Context& context = simulation.context();
};

}  // namespace twind
