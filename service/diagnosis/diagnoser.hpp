#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "sim_core/kernel/evidence.hpp"

namespace twind {
class Archive;
}  // namespace twind

namespace twind::service {

/// Which of a twin's evidence has been weighed, and what users have been told of it. It is outside
/// the state, so that a replay tells nothing twice.
class Diagnoser {
 public:
  /// The work for one piece of evidence, for any thread.
  struct Task {
    std::shared_ptr<const Evidence> evidence;
    std::shared_ptr<const Findings> findings;  ///< The earlier ones, until it has run.

    void run() { findings = evidence->weigh(findings.get()); }
  };

  /// Is shown the twin's evidence, which may be null.
  void see(std::shared_ptr<const Evidence> evidence);

  /// If `news` retracts a mismatch, appends the retractions of the diagnoses since.
  void hear(Notices& news);

  /// What is to be weighed, if it ends by `horizon` and nothing is under way. Give it to finish().
  std::optional<Task> start(Time horizon);

  /// Appends to `news` each finding whose first cause is a new one, or has become clear.
  void finish(const Task& task, Notices& news);

  /// For a task that was never run.
  void give_up() { busy_ = false; }

  /// Null if there is none.
  const Notice* latest() const { return latest_.empty() ? nullptr : &latest_.front(); }

  /// Whether that has changed since the last call.
  bool take_change() { return std::exchange(changed_, false); }

  void serialise(Archive& archive);

 private:
  bool is_news(const Finding& finding) const;

  std::shared_ptr<const Evidence> waiting_;
  std::shared_ptr<const Findings> findings_;
  std::uint64_t weighed_ = 0;  ///< The fingerprint of their evidence.
  bool busy_ = false;
  bool outdated_ = false;    ///< The task under way rests on what has been retracted.
  Notices told_;             ///< In the latest episode, with no causes.
  bool told_clear_ = false;  ///< These two are of the last of them.
  int told_change_ = 0;
  Notices latest_;  ///< One at most.
  bool changed_ = false;
};

}  // namespace twind::service
