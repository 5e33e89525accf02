#pragma once

#include <vector>

#include "estimation/filter/filter_design.hpp"
#include "estimation/filter/innovation.hpp"
#include "estimation/health/episode.hpp"
#include "estimation/health/gate.hpp"
#include "sim_core/kernel/notice.hpp"

namespace twind::estimation {

/// What to do with a reading.
struct Screening {
  bool refused = false;

  /// Above 0 if the asset has changed: the `factor` of Kalman::unlearn.
  double parameter_inflation = 0;
  double extra_variance = 0;  ///< For Kalman::inflate.
  bool fresh_change = false;  ///< As against one that has come back.
};

/// A health record for each fused sensor of one twin: its innovation gate, and its test for a
/// change of the asset. It sees innovations alone, and never touches the belief.
class SensorHealth {
 public:
  explicit SensorHealth(const FilterDesign& design) : records_(design.fused.size()) {}

  /// Takes a reading of a fused sensor, whose innovation is finite.
  Screening screen(const FilterDesign& design, const Sample& sample, const Innovation& innovation,
                   Notices& notices);

  /// Of one of FilterDesign::fused, by its place there.
  bool is_faulty(std::size_t sensor) const {
    return records_[sensor].gate.fault() != Gate::Fault::none;
  }

  void serialise(Archive& archive, const FilterDesign& design);

 private:
  struct Record {
    Gate gate;
    Episode episode;
  };

  Gate::Ruling apply_gate(const FilterDesign& design, std::size_t sensor, const Sample& sample,
                          const Innovation& innovation, Notices& notices);
  void note_dissent(const FilterDesign& design, std::size_t sensor);

  std::vector<Record> records_;
  std::vector<std::size_t> dissenters_;  ///< Those whose gate dissents, and that have a rival.
};

}  // namespace twind::estimation
