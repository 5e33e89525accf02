#include "service/daemon/daemon.hpp"

#include <algorithm>
#include <csignal>
#include <ctime>
#include <optional>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "service/daemon/backlog.hpp"
#include "service/daemon/workers.hpp"
#include "service/limited_log.hpp"
#include "service/service.hpp"
#include "sim_core/pacer.hpp"

namespace twind {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

/// One turn of the loop reads this many messages at most, and stops early after kLongestTurn.
constexpr std::size_t kBatch = 256;
constexpr Duration kLongestTurn = 20ms;

constexpr Duration kStatusPeriod = 1s;
constexpr std::size_t kMostFiltersLogged = 8;

/// At a stop, for reading what has come, and again for sending what is left.
constexpr Duration kStopGrace = 2s;

/// Forecasts that may wait for a worker.
constexpr std::size_t kMostWaitingRequests = 64;
constexpr std::size_t kMostWaitingRecurring = 1024;

/// For each errand. With two, one long forecast does not hold up the rest.
std::size_t worker_threads() { return std::clamp(std::thread::hardware_concurrency() / 2, 2U, 4U); }

ClockReading read_clocks() {
  // Unlike the monotonic clock, this one runs on while the machine sleeps, as the asset does.
  timespec boot{};
  clock_gettime(CLOCK_BOOTTIME, &boot);
  return {std::chrono::system_clock::now(),
          std::chrono::seconds(boot.tv_sec) + Duration(boot.tv_nsec)};
}

/// The shell round Service: it brings the clock and the broker, and sleeps between deadlines.
class Daemon final : public Host {
 public:
  Daemon(std::vector<std::shared_ptr<const TwinSpec>> specs, DaemonOptions options)
      : topics_(std::move(options.topics)),
        speed_(options.speed),
        pacer_(read_clocks(), options.speed),
        service_(std::move(specs), topics_, *this) {
    if (options.allow_set) service_.allow_set();
    link_.emplace(completed(std::move(options.link)));
  }

  int run() {
    signals_.async_wait([this](const boost::system::error_code&, int number) {
      spdlog::info("stopping on {}", number == SIGINT ? "SIGINT" : "SIGTERM");
      loop_.stop();
    });
    service_.launch();
    say_what_we_hear();
    report_status();
    set_timer();
    loop_.run();
    shut_down();
    return service_.overrun().empty() ? 0 : 1;
  }

  Time now() override { return pacer_.now(read_clocks()); }
  Duration skew() const override { return pacer_.skew(); }
  double speed() const override { return speed_; }

  bool submit(const Job& job) override {
    return (job.errand == Errand::request ? request_workers_ : recurring_workers_).submit(job);
  }

  void publish(Message message) override {
    if (!link_ || link_->publish(std::move(message))) return;
    log_.warn("outbox", Time(read_clocks().steady),
              "a message was not sent: too many are waiting for the broker, or its topic is bad");
  }

 private:
  Message offline() const {
    return {.topic = topics_.status(),
            .payload = std::string(kOfflinePayload),
            .retained = true,
            .qos = 1};
  }

  LinkOptions completed(LinkOptions link) {
    link.will = offline();
    link.filters = service_.subscriptions();
    link.heartbeat_topic = topics_.status() + "/heartbeat";
    link.is_request = [this](std::string_view topic) { return topics_.request(topic).has_value(); };
    link.wake = [this] { asio::post(loop_, [this] { turn(); }); };
    return link;
  }

  Workers::HandBack to_the_loop() {
    return [this](Job job) {
      asio::post(loop_, [this, done = std::move(job.done)] {
        done();
        turn();
      });
    };
  }

  void say_what_we_hear() const {
    std::vector<std::string> filters = service_.subscriptions();
    const std::vector<std::string> own = topics_.filters();
    std::erase_if(filters, [&](const auto& filter) { return std::ranges::count(own, filter) > 0; });
    const std::size_t more = filters.size() - std::min(filters.size(), kMostFiltersLogged);
    filters.resize(filters.size() - more);
    if (more > 0) filters.push_back(fmt::format("and {} more", more));
    spdlog::info("listening to {}; publishing on {}", fmt::join(filters, ", "),
                 topics_.of("{id}", "state"));
  }

  /// All that the loop does, whether a message, a worker or the timer woke it.
  void turn() {
    collect();
    read_batch();
    service_.run();
    if (!service_.overrun().empty()) loop_.stop();
    set_timer();
  }

  /// Empties the link. Requests are answered at once, and readings join the backlog.
  void collect() {
    Arrivals arrivals = link_->drain();
    if (arrivals.came_up) {
      service_.introduce();
      service_.publish_status();
    }
    service_.overflowed(static_cast<std::int64_t>(arrivals.overflow + arrivals.request_overflow) +
                        backlog_.add(std::move(arrivals.messages)));
    // A request overtakes a flood. Otherwise its reply has seen the readings sent before it.
    const bool flood = backlog_.size() > kBatch;
    for (Message& request : arrivals.requests) {
      if (!flood) read_batch(request.arrival);
      deliver(std::move(request));
    }
  }

  void read_batch(Time arrived_by = kNever) {
    const auto end = Steady::now() + kLongestTurn;
    for (std::size_t count = 0; count < kBatch && Steady::now() < end; ++count) {
      if (backlog_.empty() || backlog_.oldest().arrival > arrived_by) return;
      deliver(backlog_.take());
    }
  }

  /// Moves the message's arrival from the wall clock to the paced one.
  void deliver(Message message) {
    // A retained message may be of any age, so it says nothing of where a replay starts.
    if (pacer_.needs_anchor() && !message.retained) {
      if (const auto stamp = service_.first_stamp(message)) pacer_.anchor(*stamp, read_clocks());
    }
    const Time paced = now();
    message.arrival = speed_ == 1 ? std::min(message.arrival - skew(), paced) : paced;
    service_.receive(message);
  }

  void set_timer() {
    now();
    // The timer stands still while the machine sleeps, so no wait is long.
    const Duration wait = std::min(pacer_.wait_for(service_.next_deadline()), kStatusPeriod);
    timer_.expires_after(backlog_.empty() ? wait : Duration::zero());
    timer_.async_wait([this](const boost::system::error_code& cancelled) {
      if (!cancelled) turn();
    });
  }

  void report_status() {
    status_timer_.expires_after(kStatusPeriod);
    status_timer_.async_wait([this](const boost::system::error_code&) {
      if (link_->is_up()) service_.publish_status();
      report_status();
    });
  }

  void shut_down() {
    signals_.clear();  // A second Ctrl-C ends the process at once.
    if (service_.overrun().empty()) {
      collect();
      const auto end = Steady::now() + kStopGrace;
      while (!backlog_.empty() && Steady::now() < end) read_batch();
      service_.flush();
    }
    service_.stop_forecasts();
    if (!service_.overrun().empty()) spdlog::error("stopping: {}", service_.overrun());
    const bool was_up = link_->is_up();
    publish(offline());
    if (!link_->close(kStopGrace) && was_up) spdlog::warn("some messages were left unsent");
    const Counts& counts = service_.counts();
    spdlog::info("stopped; messages: {}, malformed: {}, samples accepted: {} of {}",
                 counts.messages, counts.malformed, counts.accepted, counts.samples);
  }

  asio::io_context loop_;
  asio::signal_set signals_{loop_, SIGINT, SIGTERM};
  asio::steady_timer timer_{loop_};
  asio::steady_timer status_timer_{loop_};

  Topics topics_;
  double speed_;
  Pacer pacer_;
  Backlog backlog_;
  LimitedLog log_;
  std::optional<MqttLink> link_;  ///< After the loop and the topics, which its threads use.
  Service service_;
  // After the service, whose blueprints their jobs read.
  Workers request_workers_{worker_threads(), kMostWaitingRequests, to_the_loop()};
  Workers recurring_workers_{worker_threads(), kMostWaitingRecurring, to_the_loop()};
};

}  // namespace

int run_daemon(std::vector<std::shared_ptr<const TwinSpec>> specs, DaemonOptions options) {
  return Daemon(std::move(specs), std::move(options)).run();
}

}  // namespace twind
