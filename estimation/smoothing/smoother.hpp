#pragma once

#include <functional>
#include <vector>

#include "estimation/filter/filter_state.hpp"
#include "sim_core/kernel/pass.hpp"

namespace twind::estimation {

/// The Rauch-Tung-Striebel smoother: what a whole log says of each of its stamps.
///
/// The filter's Hindsight gives the joint belief about each stamp and the next, whatever came
/// between them: solver steps, events, settings, readings or a change of the asset. The backward
/// pass needs no more than that.
class Smoother {
 public:
  /// What the backward pass may hold, which is about twice the stamps times the square of a
  /// belief's columns: 2 GB.
  static constexpr std::size_t kMostNumbers = 250'000'000;

  /// Is shown each stamp in order, with the values and sd there.
  using Visitor = std::function<void(Time, const Report&)>;

  /// The design must outlive it.
  explicit Smoother(const FilterDesign& design);

  /// `on_progress` hears of the share that is done. Throws InputError past kMostNumbers.
  void run(const LogSegment& log, const Visitor& visit,
           const std::function<void(double)>& on_progress) const;

 private:
  /// Given the belief at the next stamp, that at this one is moved by shift + gain × the next one's
  /// move, and has the covariance `covariance` + gain × the next one's × gain'. The backward pass
  /// leaves the results in `shift` and `covariance`.
  struct Link {
    std::vector<double> shift, covariance, gain;
  };

  void filter(const LogSegment& log,
              const std::function<void(FilterState&, double)>& at_stamp) const;
  static void close_link(const Belief& next, Link& link);
  static void pass_back(const Link& next, Link& link);
  void revise(const Link& link, Belief& belief) const;

  const FilterDesign& design_;
  PerThread<Kalman> kalman_;
};

}  // namespace twind::estimation
