#pragma once

#include <optional>
#include <span>
#include <vector>

#include "estimation/ensemble/block_bootstrap.hpp"
#include "estimation/filter/filter_design.hpp"

namespace twind::estimation {

/// A forecast's plan and its inputs' futures as one list of changes, and what each member makes of
/// those that are uncertain.
class MemberPlans {
 public:
  struct Change {
    Time time{};
    std::uint32_t variable = 0;
    double value = 0, sd = 0;
    std::uint32_t ordinal = 0;  ///< Among those of its plan or future, which picks its luck.
    std::optional<std::size_t> future{};  ///< The one that it comes from.
    std::optional<SeriesPoint> ramp{};    ///< Where it is heading.
  };

  /// Only `filter.model()` must outlive this.
  MemberPlans(const FilterDesign& filter, const ForecastSpec& spec, Time start);

  /// In time order, up to the horizon.
  std::span<const Change> changes() const { return changes_; }

  /// Whether members differ in more than the noise that the filter knows its inputs to have.
  bool is_uncertain() const { return is_uncertain_; }

  /// Forgets the changes that have been made, for another run.
  void rewind();

  /// Makes a change in the members that are moving; each change once, and in order. Members that
  /// are `paired` with a neighbour share its luck.
  void apply(const Change& change, std::span<EnsembleMember> members, bool paired);

 private:
  struct Future {
    std::optional<BlockBootstrap> bootstrap{};
    std::vector<BlockBootstrap::Block> blocks{};  ///< That each member is in.
    double kept = 1;               ///< The share of the error that lasts to the next ordinal.
    std::vector<double> errors{};  ///< Of each member, in sd.
    std::uint32_t drawn = 0;       ///< How many ordinals those have been through.
  };

  void add_plan(const FilterDesign& filter, const ForecastSpec& spec);
  void add_resampled(const InputFuture& input, Duration horizon, Time end);
  void add_series(const InputFuture& input, Duration horizon, Time end);
  double normal(const Change& change, std::size_t luck) const;
  double value_of(const Change& change, std::size_t member, std::size_t luck);

  const Model* model_;
  Random seed_;
  Time start_;
  bool is_mean_;  ///< There is one member, which has no luck.
  bool is_uncertain_ = false;
  std::vector<Change> changes_;
  std::vector<Future> futures_;
};

}  // namespace twind::estimation
