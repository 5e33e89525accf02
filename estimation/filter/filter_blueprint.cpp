#include "estimation/filter/filter_blueprint.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "estimation/filter/filter_settings.hpp"
#include "estimation/filter/filter_state.hpp"
#include "sim_core/base/text.hpp"

namespace twind::estimation {
namespace {

class FilterBlueprint : public Blueprint {
 public:
  explicit FilterBlueprint(std::shared_ptr<const FilterDesign> design)
      : design_(std::move(design)), kalman_([this] {
          return std::make_unique<Kalman>(
              *design_, [](const std::string& line) { spdlog::warn("{}", line); });
        }) {
    kind_name = "equations";
    routine_events = true;
    std::vector<std::size_t> quantity_at(design_->model().variables().size());
    for (const std::size_t variable : design_->shown) {
      quantity_at[variable] = quantities.size();
      quantities.push_back(quantity_of(variable));
    }
    for (const SignalSettings& signal : design_->settings.signals) {
      channels.push_back({.name = signal.name,
                          .kind = signal.kind,
                          .quantity = quantity_at[signal.variable],
                          .reference = !signal.fuse,
                          .optional = signal.optional,
                          .filtered = signal.fuse && signal.kind == SampleKind::sensor,
                          .interpolated = signal.interpolated});
    }
    for (std::uint32_t v = 0; v < design_->model().value_count(); ++v) {
      const Variable& variable = design_->model().variable(v);
      settables.push_back({.name = variable.name,
                           .signal = v,
                           .unit = variable.unit,
                           .value = design_->tuning_of(v).value.value_or(variable.value),
                           .takes_rule = design_->role_of(v) == Role::input,
                           .description = variable.description});
    }
  }

  std::unique_ptr<State> make_state(const Asset& asset) const override {
    auto state = std::make_unique<FilterState>(kalman_, asset);
    state->keep_evidence();
    return state;
  }

  Sample setting(const std::string& name, const std::variant<double, std::string>& value,
                 Time time) const override {
    const Model& model = design_->model();
    const auto index = model.find(name);
    if (!index) {
      throw InputError(fmt::format("unknown name {}; {}", in_quotes(name),
                                   suggest(name, model.names().first(model.value_count()))));
    }
    if (*index >= model.first_output()) {
      throw InputError(
          fmt::format("{} is an output; set an input, a parameter or a state", in_quotes(name)));
    }
    if (const auto* word = std::get_if<std::string>(&value)) {
      throw InputError(
          fmt::format("{} cannot be {}; give a number", in_quotes(name), in_quotes(*word)));
    }
    const double number = std::get<double>(value);
    const Variable& variable = model.variable(*index);
    const bool strictly = design_->role_of(*index) == Role::parameter;
    if (!std::isfinite(number) || number < variable.min || number > variable.max ||
        (strictly && (number == variable.min || number == variable.max))) {
      throw InputError(fmt::format("{} cannot be {}; give a number {}between {} and {}",
                                   in_quotes(name), number, strictly ? "strictly " : "",
                                   variable.min, variable.max));
    }
    return {time, SampleKind::setting, static_cast<std::uint32_t>(*index), number};
  }

  Sample reset(Time time) const override {
    return {time, SampleKind::setting, FilterState::kEverything};
  }

 private:
  Quantity quantity_of(std::size_t index) const {
    const Variable& variable = design_->model().variable(index);
    const Role role = design_->role_of(index);
    return {variable.name,
            variable.unit,
            std::string(role_name(role)),
            role != Role::input,
            {},
            design_->wraps[index],
            variable.description};
  }

  std::shared_ptr<const FilterDesign> design_;
  PerThread<Kalman> kalman_;
};

}  // namespace

std::shared_ptr<const Blueprint> make_filter_blueprint(std::shared_ptr<const FilterDesign> design) {
  return std::make_shared<FilterBlueprint>(std::move(design));
}

}  // namespace twind::estimation
