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
  enum class Alarm {
    none,
    sudden,
    creeping,  ///< A small bias has lasted for long.
  };

  /// Follow an alarm with restart().
  Alarm add(double z);

  /// Drops the evidence, and all that was learned while it built up.
  void restart();

  /// Whether evidence is building up: of any change, or of a large one on the side of `z`.
  bool suspects() const { return suspects_; }
  bool suspects(double z) const;

  double stretch() const { return latest_.stretch_by_correlation(); }

  /// After a creeping alarm, the side of the bias.
  double creep() const;

  /// From now on the innovations' mean is the sensor's own bias, and no evidence of a creeping one.
  void accept_bias();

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
    double stretch_by_correlation() const;
  };

  /// The evidence for a bias either way.
  struct Sums {
    double above = 0, below = 0;

    /// Returns the larger.
    double add(double z, double slack);
  };

  void learn(double z);
  void settle(double sudden);

  InnovationStatistics latest_;
  InnovationStatistics usual_;  ///< As of the last time that there was no evidence of a change.
  double previous_ = 0;
  double accepted_ = 0;
  double per_scale_ = 1;  ///< Of `usual_`.
  int unsettled_ = 0;     ///< Readings since that was renewed.
  Sums faint_, small_, bias_, jump_;
  double size_ = 0;
  bool suspects_ = false;
};

}  // namespace twind::estimation
