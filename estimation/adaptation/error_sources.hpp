#pragma once

/// Which errors a kind of twin can learn, and which sensor's innovations teach each.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace twind::estimation {

struct Belief;
struct FilterDesign;

/// A state, or all the states of a field, whose errors have one size.
struct Part {
  std::size_t first = 0, count = 1;  ///< Columns.
  std::size_t site = 0;              ///< The nearest that it bears on.
  bool direct = false;               ///< That site's variable is computed from it.
  bool stated = false;               ///< Its `drift` is, so its sources wait for a mismatch.
  std::optional<std::size_t> white{}, slow{};  ///< Its sources, if it has them.
};

/// A variable that sensors measure.
struct Site {
  std::vector<std::size_t> parts{};
  std::optional<std::size_t> decay{};  ///< The source that its parts' slow errors share.

  bool tunes_itself = false;  ///< Some part has no `drift`.
};

/// A hyperparameter of the filter.
struct Source {
  enum class Kind : std::uint8_t {
    white,   ///< The variance that a part gains in a second.
    noise,   ///< The variance of a reading, beyond any that is stated.
    slow,    ///< The variance that the disturbance of a part's rates gains in a second.
    decay,   ///< How fast the disturbances of a site decay, per second.
    ripple,  ///< The variance of a sensor's SlowError::Of::ripple.
  };

  Kind kind = Kind::white;
  std::size_t subject = 0;  ///< The part, the signal or the site.

  /// Sources of one group are learned together, and those that also share a slot in step.
  std::size_t group = 0, slot = 0;
};

struct ErrorSources {
  /// With more sources than this, each site is a group, with a slot for each kind of source. So a
  /// step never costs more than this many covariances.
  static constexpr std::size_t kMostSlots = 16;

  /// A model with more states has no slow errors, and only those that sensors read have white ones.
  static constexpr std::size_t kMostStatesInFull = 200;

  /// A twin with more sensors learns no ripple: each takes a column, which every reading pays for.
  static constexpr std::size_t kMostSensorsWithRipple = 64;

  /// Of the variance of a stated noise.
  static constexpr double kMostRippleShare = 0.9;

  /// What belongs to one signal.
  struct Sensor {
    std::size_t site = 0;
    std::optional<std::size_t> noise{}, ripple{};  ///< Its sources, if it has them.
  };

  ErrorSources() = default;

  /// Needs all of the design but this.
  explicit ErrorSources(const FilterDesign& design);

  std::size_t group_of(std::size_t signal) const { return groups == 1 ? 0 : sensors[signal].site; }

  /// Brings the belief's process noise in line with its sizes.
  void impose(const FilterDesign& design, Belief& belief) const;

  /// The variance of the white part of a fused sensor's noise.
  double white_noise(const FilterDesign& design, const Belief& belief, std::size_t signal) const;

  std::vector<Part> parts;
  std::vector<Site> sites;
  std::vector<Sensor> sensors;  ///< For each signal. Only those of fused sensors mean anything.
  std::vector<Source> all;
  std::vector<std::vector<std::size_t>> members;  ///< For each group, its sources.
  std::vector<bool> adapts;                       ///< For each state: its part's sources act on it.
  std::size_t groups = 1, slots = 0;
  bool tunes_itself = false;  ///< Some site does.

 private:
  void find_parts(const FilterDesign& design);
  void add_model_sources(const FilterDesign& design, std::size_t site, bool gated);
  std::size_t add(Source::Kind kind, std::size_t subject, std::size_t site);
  void share_slots();
};

}  // namespace twind::estimation
