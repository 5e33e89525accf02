#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "estimation/adaptation/noise_learner.hpp"
#include "estimation/adaptation/track_record.hpp"
#include "estimation/diagnosis/evidence_log.hpp"
#include "estimation/health/leap_trial.hpp"
#include "estimation/health/sensor_health.hpp"
#include "estimation/health/silent_inputs.hpp"
#include "estimation/kalman/kalman.hpp"
#include "sim_core/base/per_thread.hpp"
#include "sim_core/kernel/state.hpp"

namespace twind::estimation {

/// A twin of equations: a belief that the model carries forward and readings correct.
class FilterState : public CopyableState<FilterState> {
 public:
  /// The `signal` of the setting that resets a twin. That of any other is its variable.
  static constexpr std::uint32_t kEverything = std::numeric_limits<std::uint32_t>::max();

  /// `kalman` is the fleet's workspace, and must outlive this state and its copies.
  FilterState(const PerThread<Kalman>& kalman, const Asset& asset);

  void advance(Time until, Notices& notices) override;
  void land(Time time, Notices& notices) override;
  Verdict take(const Sample& sample, Notices& notices) override;
  void foresee(const Sample& next) override;
  void report(Report& report) const override;
  void report_values(Report& report) const override;
  double value_of(std::size_t quantity) const override;
  double setting(std::uint32_t signal) const override { return belief_.context.values[signal]; }
  Lifetime lifetime() const override;
  std::shared_ptr<const Evidence> evidence(bool up_to_now) const override {
    return log_.evidence(up_to_now);
  }
  std::unique_ptr<Branch> branch(const ForecastSpec& spec) const override;
  void serialise(Archive& archive) override;

  /// Feeds the first of these samples, for a pass that may look ahead: an interpolated input is
  /// told its next one.
  Verdict feed_first(std::span<const Sample> samples, Notices& notices);

  /// From now on it keeps what evidence() needs.
  void keep_evidence() { log_ = EvidenceLog(design()); }

  const Belief& belief() const { return belief_; }

 private:
  friend class LeapTrial;
  friend class Smoother;
  class MeasurementUpdate;

  const FilterDesign& design() const { return *design_; }
  const PerThread<Kalman>& kalman() const { return *kalman_; }
  void reach(Time time, Notices& notices);
  void stall_on(const std::optional<Failure>& failure, Notices& notices);
  void fail(const Failure& failure, Notices& notices);
  void start_afresh(Notices& notices);
  void take_setting(std::size_t variable, double value);
  Verdict take_reading(const Sample& sample, Notices& notices);
  void log_reading(const Sample& sample, const Verdict& verdict, std::span<const Notice> news);
  Awaited* awaiting(std::size_t variable);
  void stop_awaiting(const Sample& sample);
  void serialise_awaited(Archive& archive, std::size_t variable, bool unread);
  bool serialise_learning(Archive& archive);

  const PerThread<Kalman>* kalman_;
  const FilterDesign* design_;
  std::shared_ptr<const Asset> asset_;
  Belief belief_;
  std::vector<bool> unread_;  ///< Columns whose start is still to be taken from readings.
  std::vector<Awaited> awaited_;
  std::vector<double> trusted_;  ///< The values as they were when the last change was found.
  SensorHealth health_;
  SilentInputs inputs_;
  NoiseLearner learner_;
  TrackRecord track_;
  LeapTrial trial_;
  EvidenceLog log_;
  bool started_ = false;
  bool is_alternative_ = false;  ///< It is the other side of a trial, and holds none itself.
  bool stalled_ = false;         ///< The equations have failed since the last sample.
  int readings_ = 0;             ///< That were fused, within a cycle of finding the dead zone.
  int samples_to_forget_ = 0;    ///< Until a failure is news again.
};

}  // namespace twind::estimation
