#pragma once

#include <string>

#include "estimation/filter/filter_blueprint.hpp"
#include "estimation/filter/filter_state.hpp"
#include "service/files/models/model_file.hpp"

namespace twind::estimation {

/// A filter on its own, driven by name and in seconds.
class BenchTwin {
 public:
  /// `model` is a bundled name, or the text of a model file.
  explicit BenchTwin(const std::string& model)
      : settings_{model.find('=') == std::string::npos
                      ? service::load_model(model)
                      : service::read_model(service::parse_toml(model, "model.toml"))} {}

  BenchTwin& tune(const std::string& name, Tuning tuning) {
    tuning.variable = variable(name);
    settings_.tunings.push_back(tuning);
    return *this;
  }

  /// Signals are numbered in the order in which they are added.
  BenchTwin& signal(const std::string& name, SignalSettings signal) {
    signal.name = name;
    signal.variable = variable(name);
    settings_.signals.push_back(signal);
    return *this;
  }
  BenchTwin& input(const std::string& name, double noise = 0) {
    return signal(name, {.name = "", .kind = SampleKind::input, .noise = noise});
  }
  BenchTwin& sensor(const std::string& name, double noise, std::optional<double> gate = 5) {
    return signal(name, {.name = "", .noise = noise, .gate = gate});
  }

  FilterState& state() {
    if (!state_) {
      design_ = std::make_shared<FilterDesign>(settings_);
      blueprint_ = make_filter_blueprint(design_);
      state_ = blueprint_->make_state({"bench"});
    }
    return static_cast<FilterState&>(*state_);
  }

  Verdict take(double seconds, std::uint32_t signal, double value) {
    const Sample sample{Time(from_seconds(seconds)), settings_.signals[signal].kind, signal, value};
    return feed(state(), sample, notices);
  }

  Report report() {
    Report now;
    state().report(now);
    return now;
  }
  double value(const std::string& name) { return report().values.at(quantity(name)); }
  double sd(const std::string& name) { return report().sd.at(quantity(name)); }

  /// The kinds of its notices so far.
  std::vector<std::string_view> events() const {
    std::vector<std::string_view> names;
    names.reserve(notices.size());
    for (const Notice& notice : notices) names.push_back(name_of(notice.kind));
    return names;
  }

  const FilterDesign& design() {
    state();
    return *design_;
  }
  const Blueprint& blueprint() {
    state();
    return *blueprint_;
  }

  std::size_t quantity(const std::string& name) const {
    std::size_t index = 0;
    while (blueprint_->quantities.at(index).name != name) ++index;
    return index;
  }

  Notices notices;

 private:
  std::size_t variable(const std::string& name) const {
    return settings_.model->find(name).value();
  }

  FilterSettings settings_;
  std::shared_ptr<const FilterDesign> design_;
  std::shared_ptr<const Blueprint> blueprint_;
  std::unique_ptr<State> state_;
};

}  // namespace twind::estimation
