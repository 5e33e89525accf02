#pragma once

#include <bitset>
#include <cstdint>
#include <optional>

namespace twind::ingest::sparkplug {

/// A node's `seq`, which runs from 0 to 255 and round again, and the numbers that it has skipped.
class Sequence {
 public:
  bool expects(std::uint8_t number) const { return number == next_; }
  bool has_gap() const { return missing_.any(); }
  void forget_gaps() { missing_.reset(); }

  void note(std::uint8_t number) {
    // Far behind, a skipped number is the next round's, and no straggler.
    const auto behind = static_cast<std::uint8_t>(next_.value_or(number) - number);
    if (behind > 0 && behind <= kMostOvertaken && (missing_[number] || behind == 1)) {
      missing_.reset(number);
      return;
    }
    for (std::uint8_t skipped = next_.value_or(number); skipped != number; ++skipped) {
      missing_.set(skipped);
    }
    next_ = static_cast<std::uint8_t>(number + 1);
  }

 private:
  static constexpr int kMostOvertaken = 127;

  std::optional<std::uint8_t> next_;
  std::bitset<256> missing_;
};

}  // namespace twind::ingest::sparkplug
