#pragma once

#include <filesystem>
#include <memory>

#include "sim_core/dynamics/model.hpp"
#include "sim_core/fmi/package/fmu_log.hpp"
#include "sim_core/fmi/package/layout.hpp"

namespace twind::fmi {

class Fmu;

/// The places in Model::events() of an FMU that has memory.
enum FmuEvent : std::uint8_t { kModeSwitch, kReinit, kTerminate };

/// The Model of an FMU. Its outputs are Layout::shown, and then any expressions of a twin's.
///
/// Its equations() have the same variables in the same order, but all that the FMU computes is a
/// state there. So they give units, sensors' expressions, watches and rules to a black box.
class FmuModel final : public Model {
 public:
  /// `on_line` hears the FMU's log, from any thread. Throws InputError.
  static std::shared_ptr<const FmuModel> load(const std::filesystem::path& file,
                                              const IsNamed& is_named, OnLine on_line);

  FmuModel(std::shared_ptr<const Fmu> fmu, std::shared_ptr<const EquationModel> equations);

  std::shared_ptr<const Dynamics> compile(std::span<const std::size_t> extra_columns,
                                          absl::TimeZone zone) const override;
  std::shared_ptr<const Model> with_rules(std::span<const Rule> rules, Time start) const override;
  std::shared_ptr<const EquationModel> equations() const override { return equations_; }
  std::shared_ptr<const Model> with_equations(ModelSource source) const override;
  bool is_switch(std::size_t /*variable*/) const override { return false; }
  bool takes_disturbance(std::size_t variable) const override;
  bool starts_from_a_number(std::size_t variable) const override;
  bool has_delays() const override { return false; }
  Influence influence() const override;
  std::string why_forward_only() const override;
  std::string why_constant(std::size_t variable) const override;

  const Fmu& fmu() const { return *fmu_; }

  /// The scalar of each output that the FMU itself computes.
  std::span<const std::size_t> own_outputs() const { return own_outputs_; }

  /// The inputs and states that a state's rate, or one of own_outputs(), rests on. `row` counts
  /// from the first state.
  std::vector<std::size_t> causes(std::size_t row) const;

 private:
  void refuse_what_cannot_glide() const;

  std::shared_ptr<const Fmu> fmu_;
  std::shared_ptr<const EquationModel> equations_;
  std::vector<std::size_t> own_outputs_;
  std::vector<std::size_t> rows_;  ///< In Traits::causes, of each state and own output.
  std::map<std::size_t, std::size_t> value_of_;  ///< By scalar.
};

}  // namespace twind::fmi
