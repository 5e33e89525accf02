#pragma once

#include <memory>
#include <optional>
#include <string>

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

  /// Is shown the twin's evidence, which may be null. If late readings have undone an episode, its
  /// diagnoses are retracted in `news`, and the result is true.
  bool see(std::shared_ptr<const Evidence> evidence, Notices& news);

  /// What is to be weighed, if it ends by `horizon` and nothing is under way. Give it to finish().
  std::optional<Task> start(Time horizon);

  /// Appends to `news` each finding whose first cause is a new one, or has become clear. True if
  /// latest() has changed.
  bool finish(const Task& task, Notices& news);

  /// For a task that was never run.
  void give_up() { busy_ = false; }

  /// Null if there is none.
  const Notice* latest() const { return latest_.empty() ? nullptr : &latest_.front(); }

  void serialise(Archive& archive);

 private:
  bool is_news(const Finding& finding) const;

  std::shared_ptr<const Evidence> waiting_;
  std::shared_ptr<const Findings> findings_;
  std::uint64_t weighed_ = 0;  ///< The fingerprint of their evidence.
  bool busy_ = false;
  int seen_ = 0, episode_ = 0;  ///< The twin's present one, and that of the findings.
  std::vector<Finding> told_;   ///< In that episode.
  Notices latest_;              ///< One at most.
};

}  // namespace twind::service
