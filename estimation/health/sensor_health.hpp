#pragma once

#include <vector>

#include "estimation/filter/filter_design.hpp"
#include "estimation/filter/innovation.hpp"
#include "estimation/health/episode.hpp"
#include "estimation/health/gate.hpp"
#include "estimation/health/repeats.hpp"
#include "sim_core/kernel/notice.hpp"

namespace twind::estimation {

/// What is known of a reading of a fused sensor besides its innovation.
struct Circumstances {
  double expected = 0;
  double sd = 0;        ///< Of the innovation.
  double noise = 0;     ///< The sensor's sd.
  double standing = 0;  ///< As in Episode::Reading.
  int saturated = 0;    ///< 1 or -1 at the top or the bottom of the sensor's `range`.
  bool impossible = false;
  bool excused = false;  ///< A change would be no news: the twin is young, or an input is silent.
};

/// What to do with a reading.
struct Screening {
  bool refused = false;
  Episode::Change change = Episode::Change::none;
};

/// A health record for each fused sensor of one twin: its repeats, its innovation gate, and its
/// test for a change of the asset. It sees innovations alone, and never touches the belief.
class SensorHealth {
 public:
  struct Record {
    Repeats repeats;
    Gate gate;
    Episode episode;
    double nis = kNoValue;  ///< The mean square of the latest normalised innovations.
    int averaged = 0;       ///< How many those are.

    void score(double z);

    /// Whether the nis is further above 1 than chance would ever put it.
    bool is_too_loud() const;
  };

  explicit SensorHealth(const FilterDesign& design) : records_(design.fused.size()) {}

  /// Of one of FilterDesign::fused, by its place there.
  Record& operator[](std::size_t sensor) { return records_[sensor]; }
  const Record& operator[](std::size_t sensor) const { return records_[sensor]; }

  /// Whether the sensor's variable cannot be anywhere near such a reading.
  static bool is_impossible(const FilterDesign& design, const Sample& sample, double noise);

  /// Takes a reading whose innovation is finite, and that its Repeats have heard.
  Screening screen(const FilterDesign& design, const Sample& sample, const Innovation& innovation,
                   const Circumstances& circumstances, Notices& notices);

  void serialise(Archive& archive, const FilterDesign& design);

 private:
  Gate::Ruling apply_gate(const FilterDesign& design, const Sample& sample,
                          const Innovation& innovation, const Circumstances& circumstances,
                          Notices& notices);
  void note_dissent(const FilterDesign& design, std::size_t sensor);

  std::vector<Record> records_;
  std::vector<std::size_t> dissenters_;  ///< Those whose gate dissents, and that have a rival.
};

}  // namespace twind::estimation
