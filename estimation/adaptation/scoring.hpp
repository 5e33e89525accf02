#pragma once

#include <array>
#include <span>
#include <vector>

#include "estimation/kalman/sensitivities.hpp"

namespace twind {
class Archive;
}  // namespace twind

namespace twind::estimation {

/// The recursive prediction-error method: Fisher scoring of the innovations' likelihood, in the
/// logarithms of one group of sources. Its memory grows with its age, so it moves quickly at first
/// and then firms up.
///
/// What readings say is pending until step() takes it in, and until then it can be dropped.
class Scoring {
 public:
  using Step = std::array<double, ErrorSources::kMostSlots>;

  explicit Scoring(std::size_t slots = 0) : slots_(slots) {}

  /// Takes an innovation in sd, and its variance.
  void add(double z, double variance, const InnovationSlopes& slopes);

  /// Whether enough is pending to be worth a step, which changes the sizes of so many sources.
  bool is_due(std::size_t sources) const;

  /// The share of a slot's memory that is pending.
  double weight(std::size_t slot) const;

  /// How far to move each slot's logarithm.
  Step step();

  void drop();

  /// Has a slot, or all of them, learn as quickly as when it was no older than this many readings.
  void rejuvenate(std::size_t slot, double age);
  void rejuvenate(double age);

  void serialise(Archive& archive);

 private:
  std::span<double> ages() { return std::span(numbers_).first(slots_); }
  std::span<double> score() { return std::span(numbers_).subspan(slots_, slots_); }
  std::span<double> information() { return std::span(numbers_).subspan(2 * slots_, triangle()); }
  std::span<double> news() { return std::span(numbers_).last(triangle()); }
  std::size_t triangle() const { return slots_ * (slots_ + 1) / 2; }
  void fade(const Step& factors);

  std::size_t slots_;
  int pending_ = 0;

  /// Each slot's age, the pending score, and the lower triangles of the information so far and of
  /// that which is pending. Empty until the first reading.
  std::vector<double> numbers_;
};

}  // namespace twind::estimation
