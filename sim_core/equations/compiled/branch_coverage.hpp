#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sim_core/equations/compiled/compiled_model.hpp"

namespace twind {

/// Branch coverage of the equations that bear on some measured variables.
class BranchCoverage final : public Coverage {
 public:
  BranchCoverage(std::shared_ptr<const CompiledModel> compiled,
                 std::span<const std::size_t> measured, std::span<const std::size_t> changing);

  void see(const Context& context, std::span<const std::size_t> fired) override;
  bool reach_a_sensor(std::span<const std::size_t> variables) const override;
  bool might_differ(std::span<const std::size_t> variables) const override;

 private:
  std::vector<NodeId> untried_branches() const;
  bool waits_on_the_clock() const;

  std::shared_ptr<const CompiledModel> compiled_;
  const EquationModel& model_;
  std::vector<std::size_t> changing_;
  Influence influence_;
  std::vector<bool> sensed_;  ///< For each node, whether it bears on a measured variable.
  Program program_;
  std::vector<double> registers_;
  std::vector<std::uint8_t> tried_;  ///< For each node, a bit for each operand or truth.
  std::vector<bool> fired_;          ///< For each event.
};

}  // namespace twind
