#pragma once

#include <span>
#include <vector>

#include "estimation/filter/filter_design.hpp"
#include "estimation/filter/innovation.hpp"

namespace twind::estimation {

class Kalman;

/// The measurement update's care for a sensor of an output that is not linear. A workspace.
class CurvedSensor {
 public:
  /// Both must outlive this.
  CurvedSensor(Kalman& kalman, Evaluator& evaluator) : kalman_(kalman), evaluator_(evaluator) {}

  /// Statistical linearisation: takes each slope as the secant across the uncertainty. If that will
  /// not do either, it is the iterated extended Kalman filter, which finds the likeliest state by
  /// damped Gauss-Newton steps and linearises there. The belief is only borrowed.
  void relinearise(Belief& belief, double reading, Innovation& innovation);

  /// After the update. The best guess has moved to where the sensor has other slopes, and the
  /// filter would think that it had seen the state from two sides. So each uncertainty is scaled to
  /// stay what it was in the sensor's own terms.
  void follow_slopes(Belief& belief, const Innovation& innovation);

 private:
  struct Secant {
    double slope = 0;
    double bow = 0;  ///< How far it passes from the sensor's curve, at the best guess.
  };

  Secant secant(Belief& belief, std::size_t signal, std::size_t column, double variance);
  void take_secants(Belief& belief, Innovation& innovation, bool after_update);
  double miss_after(Belief& belief, double reading, double noise, Innovation& there);
  void iterate(Belief& belief, double reading, Innovation& best);
  void aim(const Innovation& innovation);
  void go(Belief& belief);
  void come_back(Belief& belief) const;

  Kalman& kalman_;
  Evaluator& evaluator_;
  Innovation tangent_, there_;
  std::vector<double> move_;             ///< Of the best guess, in each column.
  std::vector<double> moved_, home_;     ///< As much of it as the bounds allow, and from where.
  std::vector<double> weights_, tried_;  ///< A move is P times these.
};

}  // namespace twind::estimation
