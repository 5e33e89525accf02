#include "tools/demo/live_run.hpp"

#include <cstdio>
#include <fstream>
#include <functional>
#include <map>
#include <stdexcept>
#include <thread>

#include <fmt/core.h>

#include "ingest/clocks/stamp.hpp"
#include "ingest/logs/recording.hpp"
#include "ingest/mqtt/link.hpp"
#include "sim_core/base/input_error.hpp"
#include "tools/demo/ticker.hpp"
#include "tools/process/child_process.hpp"

namespace twind::tools::demo {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr Duration kGlance = 20ms;   // Between looks at the link, the children and the stop flag.
constexpr Duration kPatience = 15s;  // For what should happen at once.
constexpr Duration kGrace = 2s;      // For the last messages.

constexpr Duration kRecorded = 1min;             // Of a run without end.
constexpr std::uintmax_t kLargestLog = 1 << 20;  // bytes

/// Plays the asset in real time, over a bad link.
class Player {
 public:
  Player(const Experiment& experiment, ingest::MqttLink& link)
      : experiment_(experiment),
        link_(link),
        random_(experiment.options().seed),
        asset_(experiment.subject().make_asset(experiment, random_.fork(1))),
        start_(std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now())) {}

  /// How much has been played.
  Duration time() const { return next_; }

  void catch_up() {
    const Duration now = std::chrono::system_clock::now() - start_;
    const Duration tick = experiment_.subject().tick;
    next_ = std::max(next_, (now - kPatience) / tick * tick);  // The machine may have slept.
    for (; next_ <= now; next_ += tick) {
      for (const std::string& members : asset_(next_, next_ % 20s == 8s)) send(members);
    }
    for (; !on_the_way_.empty() && on_the_way_.begin()->first <= now;
         on_the_way_.erase(on_the_way_.begin())) {
      link_.publish(
          {.topic = experiment_.telemetry(), .payload = on_the_way_.begin()->second, .qos = 1});
    }
  }

 private:
  /// Between two changes of the input, since no twin can predict one that it is not told of.
  static constexpr Duration kOutageStart = 15500ms;
  static constexpr double kLateShare = 0.02;
  static constexpr double kLongestDelay = 1.5;  // s

  void send(const std::string& members) {
    const Duration into_outage = (next_ - kOutageStart) % 1min;
    if (experiment_.subject().has_outages && into_outage >= 0s && into_outage < kOutage) return;
    const bool late = next_ > 0s && random_.chance(kLateShare);
    on_the_way_.emplace(
        next_ + from_seconds(late ? random_.uniform(0, kLongestDelay) : 0),
        fmt::format(R"({{"timestamp":"{}",{}}})", ingest::format_time(start_ + next_), members));
  }

  const Experiment& experiment_;
  ingest::MqttLink& link_;
  Random random_;
  TrueAsset asset_;
  Time start_;
  Duration next_{};
  std::multimap<Duration, std::string> on_the_way_;  ///< Payloads, by when they arrive.
};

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
  bool running() { return process_.running(); }

  /// What follows `words` in the first whole line of its log that has them.
  std::optional<std::string> said(std::string_view words) const {
    std::ifstream log(log_);
    for (std::string line; std::getline(log, line) && !log.eof();) {
      const std::size_t found = line.find(words);
      if (found != std::string::npos) return line.substr(found + words.size());
    }
    return std::nullopt;
  }

  void bound_log() const {
    std::error_code gone;
    if (std::filesystem::file_size(log_, gone) > kLargestLog) {
      std::filesystem::resize_file(log_, 0, gone);
    }
  }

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
        state_topic_(experiment.topics().of(experiment.subject().id, "state")),
        event_topic_(experiment.topics().of(experiment.subject().id, "events")),
        link_({.broker = experiment.broker(),
               .filters = {experiment.telemetry(), state_topic_, event_topic_,
                           experiment.topics().status()}}) {
    if (experiment.is_motor()) recording_.emplace(experiment.recording());
  }

  ~LiveRun() {
    publisher_.reset();
    if (!twin_) return;
    twin_->stop();
    if (!experiment_.shares_broker()) return;
    const service::Topics& topics = experiment_.topics();
    for (const std::string& topic :
         {state_topic_, topics.of(experiment_.subject().id, "info"),
          topics.of(experiment_.subject().id, "diagnosis"), topics.status()}) {
      link_.publish({.topic = topic, .retained = true, .qos = 1});
    }
    link_.close(kGrace);
  }

  std::int64_t run() {
    if (set_up()) play();
    collect();
    if (recording_) recording_->finish();
    return readings_;
  }

 private:
  /// False if stopped on the way.
  bool set_up() {
    if (experiment_.is_motor()) {
      Running motor(experiment_, experiment_.motor());
      if (!wait_until([&] { return motor.finished(); }, kLongestDemo)) return false;
    }
    if (!wait_until([&] { return link_.is_up(); }, kPatience)) {
      if (stop_) return false;
      throw std::runtime_error(
          fmt::format("cannot connect to {}; check --broker, or leave it out for a private broker",
                      experiment_.broker()));
    }
    const std::string& wanted = experiment_.options().http;
    if (!wanted.empty()) {
      if (!serve(wanted))
        throw InputError(twin_->said("twind: ").value_or("--http cannot be used"));
    } else if (!serve("127.0.0.1:8080")) {
      serve("127.0.0.1:0");
    }
    if (!wait_until([&] { return online_; }, kPatience) && !stop_)
      twin_->fail("did not come online");
    return !stop_;
  }

  /// Starts the twin. False if it ended without serving its page.
  bool serve(const std::string& address) {
    Part part = experiment_.twin();
    part.argv.insert(part.argv.end(), {"--http", address, "--log-level", "info"});
    twin_.emplace(experiment_, part);
    for (const auto end = Steady::now() + kPatience; !stop_; std::this_thread::sleep_for(kGlance)) {
      address_ = twin_->said("serving ").value_or("");
      if (!address_.empty()) break;
      if (!twin_->running()) return false;
      if (Steady::now() > end) twin_->fail("did not serve its page");
    }
    return true;
  }

  void play() {
    ticker_.emplace(experiment_, address_);
    fmt::print("Watch it in a browser:\n\n{}\n\n{}", address_, ticker_->heading());
    if (experiment_.is_replayed()) return replay();
    const Duration length = experiment_.options().length.value_or(kLongestDuration);
    player_.emplace(experiment_, link_);
    wait_until(
        [&] {
          player_->catch_up();
          twin_->bound_log();
          return player_->time() > length;
        },
        kLongestDuration);
    wait_until([&] { return readings_ > 0; }, kGrace);
  }

  void replay() {
    publisher_.emplace(experiment_, experiment_.publisher());
    if (!wait_until([&] { return publisher_->finished(); }, experiment_.length() + kPatience) &&
        !stop_) {
      publisher_->fail("did not finish");
    }
    wait_until([&] { return readings_ >= experiment_.readings(); }, kGrace);
  }

  /// Follows the traffic until the condition holds. False after the timeout, or if told to stop.
  bool wait_until(const std::function<bool()>& condition, Duration timeout) {
    for (const auto end = Steady::now() + timeout; !stop_ && Steady::now() < end;) {
      collect();
      if (twin_ && twin_->finished()) twin_->fail("stopped early");
      if (condition()) return true;
      std::this_thread::sleep_for(kGlance);
    }
    return false;
  }

  void collect() {
    for (const ingest::Message& message : link_.drain().messages) {
      if (message.topic == experiment_.telemetry()) {
        if (recording_ && (!player_ || player_->time() <= kRecorded)) recording_->write(message);
        if (ticker_) ticker_->see_reading(message.payload);
        ++readings_;
      } else if (message.topic == state_topic_) {
        if (ticker_) fmt::print("{}", ticker_->line_for(message.payload));
      } else if (message.topic == event_topic_) {
        fmt::print("{}", Ticker::line_for_event(message.payload));
      } else {
        online_ = message.payload != service::kOfflinePayload;
      }
    }
    std::fflush(stdout);
  }

  const Experiment& experiment_;
  const std::atomic<bool>& stop_;
  std::string state_topic_, event_topic_;
  std::optional<ingest::RecordingWriter> recording_;
  ingest::MqttLink link_;
  std::string address_;  ///< Of the page.
  std::optional<Player> player_;
  std::optional<Ticker> ticker_;
  std::optional<Running> twin_, publisher_;
  std::int64_t readings_ = 0;
  bool online_ = false;
};

}  // namespace

std::int64_t run_live(const Experiment& experiment, const std::atomic<bool>& stop) {
  return LiveRun(experiment, stop).run();
}

}  // namespace twind::tools::demo
