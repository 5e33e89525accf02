#pragma once

#include <limits>
#include <vector>

#include "estimation/kalman/kalman.hpp"

namespace twind::estimation {

/// How an error in each part of a site shows in a sensor, by the impulse response of the model
/// where the belief is. It turns sizes in the sensor's unit and pace into sizes in the states'
/// units.
class Response {
 public:
  /// `gap` is the usual number of seconds between readings, or 0 if that is not known yet.
  Response(Kalman& kalman, Belief& belief, const Innovation& innovation, double gap);

  /// The seconds that the sensor's variable takes to forget an error. It may be infinite.
  double settling() const { return settling_; }

  /// Each of these is for the site's part at `place`, and is 0 if the part does not show.
  /// The error at the start that would show as `size`, or at any rate as `least`.
  double start(std::size_t place, double size, double least) const;

  /// The disturbance of its rates, if all of them together are to show as about `size` within so
  /// many readings. One sensor can seldom tell them apart, so each has the same effect in the long
  /// run: the estimate is then in the middle of the explanations, and its sd spans them.
  double disturbance(std::size_t place, double size, double readings) const;

  /// The variance a second of the white noise that would, likewise.
  double white(std::size_t place, double size, double readings) const;

 private:
  struct Reach {
    double gain = 0;              ///< At the peak: what the sensor shows of a unit of the part.
    double delay = 0;             ///< The seconds until then.
    double pace = 0;              ///< How fast a hidden part forgets its own error, per second.
    double area = 0, energy = 0;  ///< The integrals of the response and of its square.
    bool disturbed = false;
    double most = std::numeric_limits<double>::infinity();  ///< The largest error that is credible.
  };

  void climb(const FilterDesign& design, const Site& site, std::span<const double> jacobian,
             std::span<const double> gradient);
  double unit(std::size_t place, double size) const;
  double window(double readings) const;
  double own_disturbance(std::size_t place, double size, double readings) const;
  double own_white(std::size_t place, double size, double readings) const;

  std::vector<Reach> reaches_;
  double gap_;
  double settling_ = std::numeric_limits<double>::infinity();
};

}  // namespace twind::estimation
