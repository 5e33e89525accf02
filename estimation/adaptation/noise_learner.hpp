#pragma once

#include <array>
#include <vector>

#include "estimation/adaptation/response.hpp"
#include "estimation/adaptation/scoring.hpp"

namespace twind::estimation {

/// Learns Belief::sizes from one twin's innovations (docs/reference/filter.md).
///
/// It starts humble: each error is sized to show as the sensor's noise does within a few readings.
/// That rests on nothing but the noise, the pace of the readings and the model's own response, so
/// no unit matters. Scoring does the rest.
class NoiseLearner {
 public:
  explicit NoiseLearner(const FilterDesign& design);

  /// Takes note of a reading's stamp, before it is judged.
  void hear(const FilterDesign& design, std::size_t signal, Time time);

  /// The usual seconds between the readings of this sensor's variable, or 0.
  double gap(const FilterDesign& design, std::size_t signal) const;

  /// How many readings of the sensor have been believed, up to a few thousand.
  int readings(const FilterDesign& design, std::size_t signal) const;

  /// Whether the sensor's noise is left out, and is still only a guess.
  bool is_guessing(const FilterDesign& design, std::size_t signal) const;

  /// While it is: guesses anew. `innovation_step` is the reading's step less that of the
  /// prediction.
  void guess_noise(const FilterDesign& design, Belief& belief, const Innovation& innovation,
                   double innovation_step, double least_noise);

  /// Starts guessing again, if the noise is left out.
  void doubt_noise(const FilterDesign& design, std::size_t signal);

  /// Looks for more noise than the file states, if it does state one and the sensor has a gate.
  void doubt_stated_noise(const FilterDesign& design, Belief& belief, std::size_t signal);

  /// Sizes the errors that the file leaves out, if it is time to. True if the belief has changed.
  bool size_errors(Kalman& kalman, Belief& belief, const Innovation& innovation);

  /// Counts a reading that was believed.
  void count(const FilterDesign& design, std::size_t signal);

  /// What one fused reading has to teach.
  struct Lesson {
    std::size_t signal = 0;
    double z = 0, variance = 0;
    double least_noise = 0;  ///< What the sensor's resolution alone gives.
    bool suspected = false;  ///< It may be the start of a change, so its lesson waits.
    bool off_scale = false;  ///< The latest innovations have been far too large or small.
  };
  void learn(const FilterDesign& design, Belief& belief, const Lesson& lesson,
             const InnovationSlopes& slopes);

  /// The readings that were suspected were those of a change, and teach nothing.
  void drop_lessons(const FilterDesign& design, std::size_t signal);

  /// The model has been proved wrong: its errors become at least as humble as if the sensor's
  /// noise were `scale`, and each disturbance may have jumped by what would show as `jump`. A twin
  /// that is `young` does not doubt a stated `drift` yet.
  void admit_error(Kalman& kalman, Belief& belief, const Innovation& innovation, double scale,
                   double jump, bool young);

  /// Lets the disturbances behind a sensor last for as long as their present values call for.
  void let_errors_last(const FilterDesign& design, Belief& belief, std::size_t signal);

  /// The part of a prediction that the largest of the disturbances accounts for.
  static double standing_error(const Belief& belief, const Innovation& innovation);

  /// For each state, the white noise that would move it as far in ten readings as all its errors
  /// do.
  void report_drift(const FilterDesign& design, const Belief& belief,
                    std::vector<double>& drift) const;

  void serialise(Archive& archive, const FilterDesign& design);

 private:
  static constexpr int kGuesses = 5;

  struct Pace {
    Time last = kDawn;
    double gap = 0;
    int gaps = 0;
  };

  struct Sensor {
    int readings = 0;
    std::array<double, kGuesses> innovation_steps{};
  };

  enum class Sizing { anew, if_unsized, at_least, proved_wrong };

  void size_parts(const FilterDesign& design, Belief& belief, const Response& response,
                  std::size_t signal, double scale, Sizing sizing);
  void size_ripple(const FilterDesign& design, Belief& belief, const Response& response,
                   std::size_t signal) const;
  double slowest_decay(const FilterDesign& design, const Belief& belief, std::size_t site) const;
  void keep_in_range(const FilterDesign& design, Belief& belief, std::size_t source) const;

  std::vector<Pace> paces_;      ///< For each site.
  std::vector<Sensor> sensors_;  ///< For each fused sensor.
  std::vector<Scoring> groups_;
  std::vector<double> squares_;  ///< For each part, the mean square of its disturbance of late.
};

}  // namespace twind::estimation
