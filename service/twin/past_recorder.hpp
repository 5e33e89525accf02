#pragma once

#include <memory>
#include <utility>

#include "service/twin/retrace.hpp"

namespace twind::service {

/// Stored history has a row a second for an hour, and after that a row a minute.
inline constexpr Duration kFineStep = std::chrono::seconds(1);
inline constexpr Duration kFineSpan = std::chrono::hours(1);
inline constexpr Duration kThinStep = std::chrono::minutes(1);

/// Makes the rows that a store keeps of a twin's past, as that leaves the rollback window. The
/// timeline may forget only what has been recorded, so the rows have no holes.
class PastRecorder {
 public:
  explicit PastRecorder(const TwinSpec& spec);

  /// Takes in the rows that are ready, and plans those up to `edge`. Returns the edge that may be
  /// given to Timeline::forget_before.
  Time follow(Timeline& timeline, Time edge, Time now);

  /// The work that it waits for, to be run on any thread before the next follow(), with
  /// most_rows(). Null if there is none, or no room for more rows.
  std::shared_ptr<Retrace> work() const { return is_full() ? nullptr : retrace_; }
  std::size_t most_rows() const { return most_rows_; }

  /// For work that was Interrupted. The next follow() plans it again.
  void drop_work() { retrace_.reset(); }

  bool is_behind() const { return retrace_ != nullptr; }
  bool is_full() const { return rows_.times.size() >= most_rows_; }
  PastRows take_rows() { return std::exchange(rows_, {}); }

  /// Makes room by dropping every other row, for when nobody can take them.
  void thin_rows();

 private:
  const TwinSpec* spec_;
  std::size_t most_rows_;
  std::shared_ptr<Retrace> retrace_;
  Time planned_ = kDawn;   ///< The checkpoint at which retrace_ ends.
  Time recorded_ = kDawn;  ///< Every row before this has been made.
  PastRows rows_;
};

}  // namespace twind::service
