#pragma once

#include <array>
#include <cmath>

namespace twind::estimation {

/// The bundled motor, solved in closed form for inputs that are held.
struct ExactMotor {
  double friction = 5e-4, load = 0;
  double current = 0, speed = 0;
  double resistance = 2, constant = 0.05, inertia = 5e-4;

  void run(double volts, double seconds) {
    const std::array a{-250 * resistance, -250 * constant, constant / inertia, -friction / inertia};
    const double rest =
        (constant * volts / resistance - load) / (constant * constant / resistance + friction);
    const std::array steady{(volts - constant * rest) / resistance, rest};
    const std::array off{current - steady[0], speed - steady[1]};
    const double mean = (a[0] + a[3]) / 2;
    const double half = std::sqrt(mean * mean - a[0] * a[3] + a[1] * a[2]);
    const double slow = std::exp((mean + half) * seconds),
                 quick = std::exp((mean - half) * seconds);
    const double even = (slow + quick) / 2, odd = (slow - quick) / (2 * half);
    current = steady[0] + even * off[0] + odd * ((a[0] - mean) * off[0] + a[1] * off[1]);
    speed = steady[1] + even * off[1] + odd * (a[2] * off[0] + (a[3] - mean) * off[1]);
  }
};

/// How an estimate and its sd compare with the truth.
class Score {
 public:
  void add(double error, double sd) {
    ++count_;
    squares_ += error * error;
    sds_ += sd;
    covered_ += std::abs(error) <= 2 * sd ? 1 : 0;
  }

  double rms() const { return std::sqrt(squares_ / count_); }
  double sd() const { return sds_ / count_; }
  double coverage() const { return covered_ / count_; }

 private:
  double count_ = 0, squares_ = 0, sds_ = 0, covered_ = 0;
};

}  // namespace twind::estimation
