#pragma once

#include "sim_core/kernel/notice.hpp"

namespace twind {
class Archive;
}  // namespace twind

namespace twind::service {

/// `told_as` is the time that `undone` was told with.
Notice retraction(const Notice& undone, Time told_as);

/// Remembers which notices users have been told, so that each is told once however often a
/// rollback replays it, and is retracted if a correction undoes it.
///
/// A replay shifts a notice a little, so its time cannot name it. Among those of one kind and
/// subject, as many as possible of the told are paired with the present ones, in order and as
/// near in time as can be.
class Announcer {
 public:
  /// Up to when a notice is fit to be told.
  struct Horizons {
    Time reached =
        kNever;  ///< What was told of later times stands, as the replay is not there yet.
    Time all{};
    Time mismatches{};  ///< No later than `all`.
  };

  /// `open` is every notice of the timeline that is not final. Appends to `news` the retractions,
  /// and then those within the horizons that have not been told.
  void update(Notices open, const Horizons& horizons, Notices& news);

  /// Forgets notices that have become final, appending to `news` any that was never told.
  void retire(const Notices& final, Notices& news);

  void serialise(Archive& archive);

 private:
  Notices told_;             ///< As the latest replay had them.
  std::vector<Time> times_;  ///< The time that each was told with, which its retraction repeats.
};

}  // namespace twind::service
