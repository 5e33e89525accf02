#pragma once

#include <atomic>
#include <map>
#include <vector>

#include "estimation/advice/advice.hpp"
#include "estimation/advice/sqp.hpp"

namespace twind::estimation {

/// How good a plan is.
struct PlanScore {
  double cost = 0;
  double miss = 0;  ///< 0 if it meets every requirement.

  bool is_met() const { return miss == 0; }
  bool beats(const PlanScore& other) const;
};

/// Tries plans on a state, and counts the work. All plans share their luck.
///
/// A *sketch* is a run of a few members. Their mean margins, less a back-off, stand in for the
/// chance constraints. A *trial* is a run of all members, and sets the back-offs so that the two
/// agree there.
class PlanTrials {
 public:
  /// All must outlive this.
  PlanTrials(const State& state, const AdviceSpec& spec, const DecisionSpace& space,
             const std::atomic<bool>& cancelled);

  /// The forecasts of a plan.
  static ForecastSpec with_plan(ForecastSpec spec, std::span<const PlanStep> chosen);
  static ForecastSpec for_a_trial(const AdviceSpec& spec);
  static ForecastSpec for_a_sketch(const AdviceSpec& spec);

  double work() const { return work_; }

  /// Call it first, with plans that are far apart. They give the cost and the margins their scales.
  void take_scales(std::span<const Decisions> points);

  ConstrainedValue sketch(std::span<const double> point);
  PlanScore sketched_score(const Decisions& point);
  PlanScore trial(const Decisions& point);

  /// Keeps sketches further from the requirements that the latest trial missed.
  void sketch_more_warily();

  /// Has trials make up for what fresh members have found wanting.
  void tighten(const EnsembleResult& fresh);

 private:
  /// The cost, and each requirement's rows.
  struct Outcome {
    double cost = 0, diverged = 0;
    std::vector<std::vector<double>> margins{};
  };

  struct Constraint {
    std::vector<double> scales{}, back_offs{};  ///< For each row.
    double wariness = 0, extra = 0;  ///< In scales: asked of sketches, and of trials too.
    bool missed = false;
  };

  EnsembleResult run(const ForecastSpec& base, std::span<const double> point);
  Outcome outcome_of(const EnsembleResult& result, std::span<const double> point) const;
  const Outcome& remembered_sketch(const Decisions& point);
  ConstrainedValue corrected(const Outcome& outcome) const;

  const State& state_;
  const AdviceSpec& spec_;
  const DecisionSpace& space_;
  const std::atomic<bool>& cancelled_;
  ForecastSpec trial_spec_, sketch_spec_;
  double cost_origin_ = 0, cost_scale_ = 1;
  std::vector<Constraint> constraints_;
  std::map<Decisions, Outcome> sketches_;
  std::size_t remembered_ = 0;  ///< The numbers in those.
  double work_ = 0;
};

}  // namespace twind::estimation
