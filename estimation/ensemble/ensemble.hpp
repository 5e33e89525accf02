#pragma once

#include <vector>

#include "estimation/adaptation/track_record.hpp"
#include "estimation/ensemble/gaussian_sampler.hpp"
#include "estimation/ensemble/member_plans.hpp"
#include "estimation/ensemble/process_noise.hpp"
#include "estimation/ensemble/stride.hpp"
#include "estimation/kalman/surface_projection.hpp"
#include "sim_core/dynamics/dynamics.hpp"

namespace twind::estimation {

/// A forecast that has been checked, and has not begun.
struct EnsembleDesign {
  /// Throws InputError for a bad watch or plan, or too much work.
  EnsembleDesign(FilterDesign of, Belief from, TrackRecord so_far, ForecastSpec asked);

  /// As Branch::least_work.
  double least_work() const;

  FilterDesign filter;  ///< Its `dynamics` have the spec's rules.
  Belief belief;
  TrackRecord track;
  ForecastSpec spec;
  std::unique_ptr<BatchIntegrator> batch;
  MemberPlans plans;
  bool drifts;  ///< The members feel process noise.
  std::vector<Duration>
      cells;  ///< Where each cell of the noise grid ends. The first has no length.
};

/// A trial of an ensemble's first few members. It fails as soon as more than `most_hits` have met
/// the first watch, or one has diverged, or its stride has proved too long or of no use.
struct Pilot {
  std::size_t members = 0, most_hits = 0;
  std::optional<Stride> stride{};
  double loudness = 1;  ///< Multiplies the process noise.
};

/// One run of a forecast (docs/reference/forecasts.md). All members cross a cell of the noise grid
/// before any goes on, so its noise is worked out once, and their spread is known.
class Ensemble {
 public:
  /// The first two must outlive this. A design serves one run at a time.
  Ensemble(EnsembleDesign& design, const std::atomic<bool>& cancelled,
           std::optional<Pilot> pilot = {});

  /// Call it once. Empty only for a pilot that fails.
  std::optional<EnsembleResult> run();

 private:
  EnsembleResult blank_result() const;
  std::size_t next_cell(std::size_t cell) const;
  bool cross(std::size_t from, std::size_t to);
  bool fails_as_pilot() const;
  bool has_answered_alarm();
  void advance(Time until);
  Tolerance tolerance(Duration length);
  void perturb(const Covariance& covariance, std::size_t cell);
  void disturb(Duration length);
  void inflate(double factor);
  void follow_plan(Time now);
  bool stop_the_answered();
  void check_memory() const;
  void record(std::size_t output, EnsembleResult& result);
  void check_requirements(Duration after, EnsembleResult& result);
  double reading(std::size_t member, std::size_t signal, std::size_t output, double value) const;
  void conclude(EnsembleResult& result);

  EnsembleDesign& design_;
  const FilterDesign& filter_;
  std::optional<Pilot> pilot_;
  WorkBudget budget_;
  BatchIntegrator& batch_;
  std::unique_ptr<Evaluator> evaluator_;
  SurfaceProjection projection_;
  ErrorCoupling coupling_;
  std::optional<ProcessNoise> noise_;
  GaussianSampler sampler_;
  std::vector<EnsembleMember> members_;
  std::vector<std::vector<SlowError>> errors_;  ///< Of each member.
  std::vector<bool> planned_;  ///< For each error: it is of an input that the plan has set.
  Time now_;
  std::size_t crossings_ = 0;                  ///< Of cells or strides, so far.
  double widening_ = 1;                        ///< That the members' spread has had so far.
  std::span<const MemberPlans::Change> plan_;  ///< What is still to come.

  /// Two neighbours have the same inputs and opposite luck in all else. Their difference is then
  /// what the filter is unsure of, which alone is widened.
  bool paired_ = false;
  PeakTolerance peaks_;
  std::vector<double> absolute_;
  std::vector<double> kicks_;  ///< The sd of each state's latest, in a pilot that strides.
};

/// The future of a belief whose covariance does not lag its context. What rests on an `awaited`
/// value has none, unless the plan begins by setting that.
std::unique_ptr<Branch> make_ensemble(EnsembleDesign design, std::vector<Awaited> awaited);

}  // namespace twind::estimation
