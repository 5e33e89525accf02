#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

#include "sim_core/base/time.hpp"

namespace twind {

class Archive;

/// The most pieces kept of one variable, at 56 bytes each. Beyond that the oldest are forgotten.
inline constexpr std::size_t kMostPieces = 500'000;

/// What one variable has been, as cubic pieces. Old pieces lie in immutable chunks that copies
/// share, so a copy is cheap however much is kept. Times count from the context's start.
class DelayBuffer {
 public:
  /// Holds from `from` to the next piece. The last one extends without end.
  struct Piece {
    Duration from{};
    std::array<double, 4> powers{};  ///< Coefficients, in the seconds since `from`.
    bool jumps = false;              ///< It does not begin where the one before ends.

    bool operator==(const Piece&) const = default;
  };

  bool empty() const { return recent_.empty(); }

  /// At a time in seconds; at a jump, the new value. Before the start, the first value, which has
  /// no slope. NaN if that time is forgotten.
  double value(double seconds) const;
  double slope(double seconds) const;

  /// The start of the next piece after `time` (or, `backwards`, at or before it) that a step should
  /// not read across: one that jumps, or the last of a few. Duration::max() if there is none.
  Duration landmark(Duration time, bool backwards) const;

  /// Takes the place of a last piece with the same start. A constant that only goes on is left out.
  void add(Piece piece);

  /// Drops chunks that end before `time`, and those beyond kMostPieces.
  void forget(Duration time);

  std::size_t size() const;
  bool operator==(const DelayBuffer& other) const;

  void serialise(Archive& archive);

 private:
  using Chunk = std::vector<Piece>;
  using Chunks = std::vector<std::shared_ptr<const Chunk>>;

  const Piece& operator[](std::size_t index) const;
  std::size_t count_until(Duration time) const;

  std::shared_ptr<const Chunks> old_;
  Chunk recent_;
  double first_ = 0;
};

/// What a program's delay operations read: a delay buffer for each variable that the model
/// remembers.
struct Past {
  std::vector<DelayBuffer> buffers;
  Duration kept{};  ///< How far back a model may look.

  /// A remembered variable at `when`, asked at `now`, both in seconds since the start. NaN for the
  /// future, and for a time after the start that is further back than is kept.
  double value(std::size_t buffer, double when, double now) const;

  /// The derivative of that in `when`. Always finite.
  double slope(std::size_t buffer, double when, double now) const;

  /// Whether `when` is later than `now` by more than rounding.
  static bool is_future(double when, double now) { return when > now + 1e-9 + 1e-14 * now; }

  bool operator==(const Past&) const = default;
};

}  // namespace twind
