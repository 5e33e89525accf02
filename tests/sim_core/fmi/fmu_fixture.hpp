#pragma once

#include <gmock/gmock.h>

#include "service/files/models/model_file.hpp"
#include "sim_core/base/temp_folder.hpp"
#include "sim_core/dynamics/simulation.hpp"
#include "tests/support/test_fmu.hpp"

namespace twind::fmi {

/// A test that runs for both versions of FMI.
class BothVersions : public testing::TestWithParam<int> {
 protected:
  using Values = std::map<std::string, double>;

  static std::shared_ptr<const Model> load_bytes(const std::string& bytes,
                                                 const std::string& mentioned = "") {
    const TempFolder folder;
    return service::load_model(folder.write("plant.fmu", bytes), {}, {}, mentioned);
  }

  /// Loads it as `model`, with derivatives in these columns too.
  void load(const std::string& token, const std::vector<std::string>& columns = {}) {
    model = load_bytes(test_fmu(GetParam(), token));
    std::vector<std::size_t> extra;
    extra.reserve(columns.size());
    for (const std::string& name : columns) extra.push_back(index(name));
    dynamics = model->compile(extra, absl::UTCTimeZone());
  }

  std::size_t index(const std::string& name) const { return model->find(name).value(); }

  Context start(const Values& values = {}) const {
    std::map<std::size_t, double> given;
    for (const auto& [name, value] : values) given[index(name)] = value;
    return dynamics->start(given);
  }

  Context run_to(const Context& from, double seconds) const {
    Simulation simulation(*dynamics, from);
    simulation.advance(Time(from_seconds(seconds)));
    simulation.fire_events();
    EXPECT_FALSE(simulation.halt().failure) << simulation.halt().failure->message;
    return simulation.context();
  }

  double read(const Context& context, const std::string& name) const {
    return dynamics->make_evaluator()->read(context, index(name), {});
  }

  std::shared_ptr<const Model> model;
  std::shared_ptr<const Dynamics> dynamics;
};

}  // namespace twind::fmi
