#include <algorithm>

#include <spdlog/spdlog.h>

#include "estimation/filter_settings.hpp"
#include "estimation/filter_state.hpp"

namespace twind {
namespace {

class FilterBlueprint : public Blueprint {
 public:
  explicit FilterBlueprint(const FilterSettings& settings)
      : design_(settings),
        kalman_(design_, [](const std::string& line) { spdlog::warn("{}", line); }) {
    for (const std::size_t variable : design_.shown) quantities.push_back(quantity_of(variable));
    for (const SignalSettings& signal : settings.signals) {
      const auto quantity = std::ranges::find(design_.shown, signal.variable);
      channels.push_back({signal.name, signal.kind,
                          static_cast<std::size_t>(quantity - design_.shown.begin()), !signal.fuse,
                          signal.wrap});
    }
  }

  std::unique_ptr<State> make_state(const Asset& asset) const override {
    return std::make_unique<FilterState>(kalman_, asset);
  }

  const FilterDesign& design() const { return design_; }

 private:
  /// A variable's role in the twin may differ from its role in the model: a learned input is a
  /// parameter, and a fed parameter an input.
  Quantity quantity_of(std::size_t index) const {
    const Variable& variable = design_.model().variable(index);
    Role role = variable.role;
    if (index < design_.model().first_state()) {
      const auto column = design_.column_of(index);
      role = column && design_.columns[*column].learned ? Role::parameter : Role::input;
    }
    return {variable.name, variable.unit, std::string(role_name(role)), role != Role::input};
  }

  FilterDesign design_;
  mutable Kalman kalman_;
};

}  // namespace

std::shared_ptr<const Blueprint> make_filter_blueprint(const FilterSettings& settings,
                                                       std::vector<std::string>& warnings) {
  auto blueprint = std::make_shared<FilterBlueprint>(settings);
  std::ranges::copy(blueprint->design().warnings(), std::back_inserter(warnings));
  return blueprint;
}

const FilterDesign& filter_design_of(const Blueprint& blueprint) {
  return dynamic_cast<const FilterBlueprint&>(blueprint).design();
}

}  // namespace twind
