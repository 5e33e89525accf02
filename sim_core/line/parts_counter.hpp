#pragma once

#include <cstdint>
#include <optional>

#include "sim_core/kernel/state.hpp"

namespace twind::line {

/// Turns the readings of a real counter into the parts that its machine has finished. Plain data.
///
/// The counter runs from some number of its own, may be reset or roll over, and may send a false
/// reading. So one that falls or leaps is doubted, and the next decides: it goes on either from the
/// doubted reading or from the one before.
class PartsCounter {
 public:
  /// A reading, with the twin's count at its time.
  struct Mark {
    double value = kNoValue;  ///< A whole number, not negative.
    std::int64_t count = 0;
    Time time = kDawn;

    void serialise(Archive& archive);
  };

  /// What the twin's count should be; nothing while the reading is doubted. `cycle` is the seconds
  /// that the model takes for a part.
  std::optional<std::int64_t> take(const Mark& reading, double cycle);

  /// The twin's count is 0 again. Only a reading of that very instant still holds.
  void restart(Time time);

  void serialise(Archive& archive);

 private:
  bool is_ordinary(const Mark& from, const Mark& to, double cycle) const;
  double misfit(const Mark& from, const Mark& to, double cycle) const;
  bool bears_out_doubted(const Mark& reading, double cycle) const;
  void accept_doubted(const Mark& next, double cycle);
  std::optional<double> parts_until(const Mark& reading, double cycle) const;
  void believe(Mark reading, double parts);

  Mark believed_;
  Mark earlier_;  ///< The last different reading before that, unless the counter jumped between.
  Mark doubted_;  ///< Any reading since.
  Mark left_;     ///< Where it was before a jump, until it has twice risen from its new value.
  double since_jump_ = 0;   ///< The parts that it has counted since `left_`.
  double pace_ = kNoValue;  ///< Parts a second, between the last two believed readings.
};

}  // namespace twind::line
