#include "tools/demo/live_run.hpp"

#include <cstdio>
#include <functional>
#include <stdexcept>
#include <thread>

#include <fmt/core.h>

#include "ingest/logs/recording.hpp"
#include "ingest/mqtt/link.hpp"
#include "tools/demo/ticker.hpp"
#include "tools/process/child_process.hpp"

namespace twind::demo {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr Duration kGlance = 20ms;   // Between looks at the link, the children and the stop flag.
constexpr Duration kPatience = 15s;  // For what should happen at once.
constexpr Duration kGrace = 2s;      // For the last messages.

/// A part that runs, with its messages going to a file named for its command.
class Running {
 public:
  Running(const Experiment& experiment, const Part& part)
      : command_(part.argv.at(1)),
        log_(experiment.file(command_ + ".log")),
        process_(part.argv, {.output = part.output.empty() ? log_ : part.output, .errors = log_}) {}

  /// Throws if it has ended badly.
  bool finished() {
    const std::optional<int> status = process_.wait(Duration::zero());
    if (status.value_or(0) != 0) fail(fmt::format("ended with status {}", *status));
    return status.has_value();
  }

  [[noreturn]] void fail(std::string_view how) const {
    throw std::runtime_error(fmt::format("'twind {}' {}; see {}", command_, how, log_));
  }

  void stop() { process_.stop(); }

 private:
  std::string command_;
  std::string log_;
  ChildProcess process_;
};

class LiveRun {
 public:
  LiveRun(const Experiment& experiment, const std::atomic<bool>& stop)
      : experiment_(experiment),
        stop_(stop),
        state_topic_(experiment.topics().of(kTwinId, "state")),
        recording_(experiment.recording()),
        link_({.broker = experiment.broker(),
               .filters = {experiment.telemetry(), state_topic_, experiment.topics().status()}}) {}

  ~LiveRun() {
    publisher_.reset();
    if (!twin_) return;
    twin_->stop();
    if (!experiment_.shares_broker()) return;
    const Topics& topics = experiment_.topics();
    for (const std::string& topic : {state_topic_, topics.of(kTwinId, "info"), topics.status()}) {
      link_.publish({.topic = topic, .retained = true, .qos = 1});
    }
    link_.close(kGrace);
  }

  std::int64_t run() {
    if (set_up()) play();
    collect();
    recording_.finish();
    return readings_;
  }

 private:
  /// False if stopped on the way.
  bool set_up() {
    Running motor(experiment_, experiment_.motor());
    if (!watch([&] { return motor.finished(); }, kLongestDemo)) return false;
    if (!watch([&] { return link_.is_up(); }, kPatience)) {
      if (stop_) return false;
      throw std::runtime_error(
          fmt::format("cannot connect to {}; check --broker, or leave it out for a private broker",
                      experiment_.broker()));
    }
    twin_.emplace(experiment_, experiment_.twin());
    if (!watch([&] { return online_; }, kPatience) && !stop_) twin_->fail("did not come online");
    return !stop_;
  }

  void play() {
    ticker_.emplace(experiment_);
    fmt::print("{}", Ticker::heading());
    publisher_.emplace(experiment_, experiment_.publisher());
    if (!watch([&] { return publisher_->finished(); }, experiment_.length() + kPatience) &&
        !stop_) {
      publisher_->fail("did not finish");
    }
    watch([&] { return readings_ >= experiment_.readings(); }, kGrace);
  }

  /// Follows the traffic until the condition holds. False after the timeout, or if told to stop.
  bool watch(const std::function<bool()>& condition, Duration timeout) {
    for (const auto end = Steady::now() + timeout; !stop_ && Steady::now() < end;) {
      collect();
      if (twin_ && twin_->finished()) twin_->fail("stopped early");
      if (condition()) return true;
      std::this_thread::sleep_for(kGlance);
    }
    return false;
  }

  void collect() {
    for (const Message& message : link_.drain().messages) {
      if (message.topic == experiment_.telemetry()) {
        recording_.write(message);
        if (ticker_) ticker_->see_reading(message.payload);
        ++readings_;
      } else if (message.topic == state_topic_) {
        if (ticker_) fmt::print("{}", ticker_->line_for(message.payload));
      } else {
        online_ = message.payload != kOfflinePayload;
      }
    }
    std::fflush(stdout);
  }

  const Experiment& experiment_;
  const std::atomic<bool>& stop_;
  std::string state_topic_;
  RecordingWriter recording_;
  MqttLink link_;
  std::optional<Ticker> ticker_;
  std::optional<Running> twin_, publisher_;
  std::int64_t readings_ = 0;
  bool online_ = false;
};

}  // namespace

std::int64_t run_live(const Experiment& experiment, const std::atomic<bool>& stop) {
  return LiveRun(experiment, stop).run();
}

}  // namespace twind::demo
