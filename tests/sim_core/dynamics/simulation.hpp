#pragma once

#include <gtest/gtest.h>

#include "service/files/model_file.hpp"
#include "sim_core/dynamics/solvers/integrator.hpp"
#include "sim_core/equations/compiled/evaluator.hpp"

namespace twind {

/// A model on its way from time 0.
struct Simulation {
  explicit Simulation(std::string_view text, absl::TimeZone zone = absl::UTCTimeZone())
      : model(service::read_model(service::parse_toml(text, "m.toml"))),
        compiled(std::make_shared<CompiledModel>(model, std::span<const std::size_t>(), zone)),
        integrator(compiled),
        context{{}, {}, model->default_values()} {}

  /// The failure's message, or nothing.
  std::string run_to(Duration until) {
    while (context.time < Time(until)) {
      const auto states = std::span(context.values).subspan(model->first_state());
      Tolerance bounded = tolerance(states);
      bounded.most_steps = 50'000;
      if (auto failure = integrator.step(context, Time(until), bounded)) return failure->message;
    }
    return "";
  }

  /// Any variable, after running on to a time.
  double at(Duration until, std::string_view name) {
    EXPECT_EQ(run_to(until), "");
    return Evaluator(compiled).read(context, model->find(name).value());
  }

  std::int64_t trials() const { return context.steps + context.rejections; }

  std::shared_ptr<const Model> model;
  std::shared_ptr<const CompiledModel> compiled;
  Integrator integrator;
  Context context;
  PeakTolerance tolerance;
};

}  // namespace twind
