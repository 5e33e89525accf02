#pragma once

#include <cstdint>
#include <string>

#include "ingest/message.hpp"
#include "service/forecast/job.hpp"
#include "service/twin/past.hpp"
#include "sim_core/base/thread_pool.hpp"
#include "sim_core/base/time_slice.hpp"
#include "sim_core/kernel/notice.hpp"
#include "sim_core/kernel/sample.hpp"

namespace twind {
struct Report;
}  // namespace twind

namespace twind::service {

class Twin;
struct BulletinIssue;

/// The world as the service sees it: the daemon, a recording, or a test's fake clock.
class Host {
 public:
  virtual ~Host() = default;

  /// The paced clock, which never goes back.
  virtual Time now() = 0;

  /// The wall clock less the paced one. Published times have it added.
  virtual Duration skew() const { return {}; }

  /// Seconds on the paced clock to a real one.
  virtual double speed() const { return 1; }

  /// What work is measured by. By default there is none, and all of it is done when it is due.
  virtual TimeSlice::Clock work_clock() const { return nullptr; }

  /// The threads that run twins. By default, there is only the caller's.
  virtual ThreadPool& pool() {
    static ThreadPool alone(1);
    return alone;
  }

  /// Whether what is sent to us now would arrive.
  virtual bool is_listening() const { return true; }

  /// Must not block.
  virtual void publish(ingest::Message message) = 0;

  /// The most that bytes_of() a published message may be.
  virtual std::size_t largest_message() const { return SIZE_MAX; }

  /// Takes a job, or gives false if too many are waiting. By default it is done here and now.
  virtual bool submit(const Job& job) {
    job.work();
    job.done();
    return true;
  }

  /// Shown each twin before its first sample here, and told when it is about to go. A reload
  /// dismisses every twin, and enlists those that take their places.
  virtual void enlisted(Twin& /*twin*/) {}
  virtual void dismissed(const std::string& /*id*/) {}

  /// Given all that a twin knew, once it is dismissed because no file has it any more.
  virtual void shelved(const Snapshot& /*snapshot*/) {}

  /// Told, again and again, that the twin's recorder is full.
  virtual void past_piled_up(Twin& /*twin*/) {}

  /// Empty without a store.
  virtual PastReader read_past(const PastQuery& /*query*/) { return {}; }

  /// For the status message; empty without a store.
  virtual std::string_view store_status() const { return {}; }

  /// Shown each state as it is published.
  virtual void reported(const Twin& /*twin*/, Time /*now*/, const Report& /*report*/) {}

  /// Shown each sample that enters a twin's timeline, settings too, and each event as it is
  /// announced.
  virtual void admitted(const std::string& /*id*/, const Sample& /*sample*/) {}
  virtual void announced(const std::string& /*id*/, const Notice& /*notice*/) {}

  /// Shown what a topic says of an input's future, with the id of a twin that now holds it, if any.
  virtual void foretold(const std::string& /*keeper*/, const BulletinIssue& /*issue*/) {}
};

}  // namespace twind::service
