#pragma once

namespace twind {
class Archive;
}  // namespace twind

namespace twind::estimation {

/// Page's CUSUM test. Notices when one sensor's normalised innovations turn one-sided or large, by
/// cumulative sums. Real noise is neither white nor quite the size it was said to be, so the sums
/// are judged by what this sensor's innovations have been like so far.
class Cusum {
 public:
  /// True if the evidence is now enough. Follow that with restart().
  bool add(double z);

  /// Drops the evidence, and all that was learned while it built up.
  void restart();

  /// While this is off, innovations are tested but do not count as usual.
  void set_learning(bool learning) { learning_ = learning; }

  /// The mean of the last few dozen innovations before the evidence began to build up.
  double lean() const { return usual_.lean; }

  /// Whether evidence is building up on the side of this innovation.
  bool suspects(double z) const;

  /// Whether the last few dozen innovations were larger than usual.
  bool loud() const;

  double usual_mean() const { return usual_.mean; }

  /// Whether the innovations usually lie further to this side than a sensor's own bias may.
  bool overhangs(double side) const;

  /// How far from 0 a mean of ten or so innovations may lie while all is as usual.
  double usual_bias() const;

  void serialise(Archive& archive);

 private:
  /// Running means over the innovations.
  struct InnovationStatistics {
    double count = 0;
    double lean = 0;
    double mean = 0;
    double square = 0;
    double product = 0;  ///< Of each with the one before.
    double wander = 0;   ///< The square of `lean`.

    /// Their sd, within bounds.
    double scale() const;
    /// How many of them tell as much as one independent reading.
    double stretch() const;
  };

  /// The evidence for a bias either way.
  struct Sums {
    double above = 0, below = 0;

    /// Returns the larger.
    double add(double z, double slack);
  };

  void learn(double z);

  InnovationStatistics latest_;
  InnovationStatistics usual_;  ///< As of the last time that there was no evidence of a change.
  double previous_ = 0;
  double power_ = 1;  ///< The mean square of late, over the usual one.
  Sums bias_, jump_;
  double size_ = 0;
  bool learning_ = true;
};

}  // namespace twind::estimation
