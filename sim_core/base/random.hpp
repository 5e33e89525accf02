#pragma once

#include <cstdint>
#include <string_view>

namespace twind {

class Archive;

/// A hash of text that is the same on every machine and in every release.
std::uint64_t stable_hash(std::string_view text);

/// A random stream that is one word of plain data (SplitMix64), so a copy of a state draws what
/// the original would. Unlike <random>, its draws do not vary with the standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed = 0) : state_(mix(seed)) {}

  /// An independent stream named by `key`. This stream does not move.
  Random fork(std::uint64_t key) const { return Random(state_ ^ mix(key + kStride)); }

  std::uint64_t bits() { return mix(state_ += kStride); }

  /// Strictly between 0 and 1.
  double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  bool chance(double probability) { return uniform() < probability; }

  /// Mean 0 and sd 1. Uses up exactly one draw.
  double normal();

  bool operator==(const Random&) const = default;

  void serialise(Archive& archive);

 private:
  static constexpr std::uint64_t kStride = 0x9e3779b97f4a7c15;

  static constexpr std::uint64_t mix(std::uint64_t word) {
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
    return word ^ (word >> 31);
  }

  std::uint64_t state_;
};

}  // namespace twind
