#include "service/daemon/daemon.hpp"

#include <algorithm>
#include <csignal>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/format.h>
#include <malloc.h>
#include <spdlog/spdlog.h>

#include "service/daemon/backlog.hpp"
#include "service/daemon/live_host.hpp"
#include "service/daemon/supervisor.hpp"
#include "service/web/routes.hpp"
#include "service/web/server.hpp"
#include "sim_core/base/input_error.hpp"

namespace twind::service {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

/// One turn of the loop reads this many messages at most, and stops early after kLongestTurn.
constexpr std::size_t kBatch = 256;
constexpr Duration kLongestTurn = 20ms;
constexpr Duration kShortTurn = 5ms;  ///< While twins are overdue, whose turns are as long.

constexpr Duration kStatusPeriod = 1s;
constexpr Duration kTrimPeriod = 1min;
constexpr std::size_t kMostFiltersLogged = 8;

/// At a stop, for reading what has come, and again for sending what is left.
constexpr Duration kStopGrace = 2s;

/// The loop round Service: it brings messages and signals, and sleeps between deadlines.
class Daemon {
 public:
  Daemon(TwinSpecs specs, DaemonOptions options)
      : options_(std::move(options)),
        host_(options_.speed, options_.threads, options_.store, to_the_loop()),
        service_(std::move(specs), options_.topics, host_, options_.shard) {
    if (options_.allow_set) service_.allow_set();
    if (StoreWriter* store_writer = host_.store_writer()) restore(*store_writer);
    if (options_.web) serve(*options_.web);
    service_.launch();
    host_.connect(completed(options_.link));
    if (options_.sparkplug) act_as_edge_node(*options_.sparkplug);
    if (web_) service_.introduce();  // The page shows the twins with no broker too.
  }

  int run() {
    await_signal();
    say_what_we_hear();
    every(kStatusPeriod, status_timer_, [this] {
      host_.link().is_up() ? service_.refresh_status() : service_.measure_lag();
      if (routes_) routes_->beat();
      poll_edge_node();
      supervisor::alive();
    });
    // Each thread's heap would otherwise keep the most that any outage or burst has ever taken.
    every(kTrimPeriod, trim_timer_, [] { malloc_trim(0); });
    if (StoreWriter* store_writer = host_.store_writer()) {
      every(StoreWriter::kPeriod, store_timer_, [this, store_writer] {
        const Time now = host_.now();
        store_writer->heard_until(host_.link().heard_until());
        store_writer->run(now, host_.skew());
      });
    }
    set_timer();
    supervisor::ready("running");
    loop_.run();
    return shut_down() ? 0 : 1;
  }

 private:
  void restore(StoreWriter& store_writer) {
    service_.keep_for(options_.store->keep);
    std::size_t count = 0;
    Steady::time_point fed;
    store_writer.restore([&](Snapshot snapshot) {
      if (Steady::now() - fed >= kStatusPeriod) {
        supervisor::alive();
        fed = Steady::now();
      }
      service_.recall(std::move(snapshot));
      ++count;
    });
    spdlog::info("twins in the store {}: {}", options_.store->path, count);
  }

  void serve(const Access& access) {
    host_.show_to(routes_.emplace(service_, host_, [this] { return host_.link().is_up(); }));
    const auto handle = [this](const HttpRequest& request, const Respond& respond) {
      routes_->serve(request, respond);
      set_timer();  // A request may bring the next deadline forward.
    };
    spdlog::info("serving {}", web_.emplace(loop_, access, handle).url());
  }

  void act_as_edge_node(const EdgeNodeName& name) {
    ingest::LinkOptions link = options_.link;
    link.wake = [this] { asio::post(loop_, [this] { poll_edge_node(); }); };
    host_.act_as(name, std::move(link));
  }

  void poll_edge_node() {
    if (EdgeNode* node = host_.edge_node()) node->poll(read_clocks().wall);
  }

  ingest::Message offline() const {
    return {.topic = options_.topics.status(),
            .payload = std::string(kOfflinePayload),
            .retained = true,
            .qos = 1};
  }

  ingest::LinkOptions completed(ingest::LinkOptions link) {
    link.will = offline();
    link.filters = service_.subscriptions();
    link.is_request = [this](std::string_view topic) {
      return options_.topics.request(topic).has_value();
    };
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
    const std::vector<std::string> own = options_.topics.filters();
    std::erase_if(filters, [&](const auto& filter) { return std::ranges::count(own, filter) > 0; });
    const std::size_t more = filters.size() - std::min(filters.size(), kMostFiltersLogged);
    filters.resize(filters.size() - more);
    if (more > 0) filters.push_back(fmt::format("and {} more", more));
    spdlog::info("listening to {}; publishing on {}", fmt::join(filters, ", "),
                 options_.topics.of("{id}", "state"));
  }

  void every(Duration period, asio::steady_timer& timer, std::function<void()> task) {
    timer.expires_after(period);
    timer.async_wait([=, this, &timer](const boost::system::error_code&) mutable {
      task();
      every(period, timer, std::move(task));
    });
  }

  void await_signal() {
    signals_.async_wait([this](const boost::system::error_code&, int number) {
      if (number == SIGHUP) {
        reload();
        return await_signal();
      }
      spdlog::info("stopping on {}", number == SIGINT ? "SIGINT" : "SIGTERM");
      loop_.stop();
    });
  }

  void reload() {
    supervisor::reloading();
    try {
      service_.reload(options_.load());
      host_.resubscribe(service_.subscriptions(wildcards_));
      spdlog::info("reloaded the files; twins: {}", service_.size());
      say_what_we_hear();
      supervisor::ready("running");
    } catch (const InputError& error) {
      spdlog::error("not reloaded, so the twins go on as they were: {}", error.what());
      supervisor::ready("running, but the last reload failed");
    }
    turn();
  }

  /// All that the loop does, whether a message, a worker or the timer woke it. Waking costs more
  /// than a reading does, so the loop then rests while readings and deadlines gather.
  void turn() {
    // At another speed a message is stamped as it is read, so it may not wait.
    const Duration slack = options_.speed == 1 ? service_.slack() : Duration();
    collect(slack > Duration());
    read_batch(kNever, overdue_ ? kShortTurn : kLongestTurn);
    const Time began = host_.now();
    service_.run();
    if (!service_.overrun().empty()) loop_.stop();
    overdue_ = service_.next_deadline() <= began || service_.fleet().is_busy();
    rest_until_ = Steady::now() + (backlog_.empty() && !overdue_ ? slack : Duration());
    set_timer();
  }

  /// Empties the link. Requests are answered at once, and readings join the backlog.
  void collect(bool polling) {
    // A broker that keeps our session can keep what we have no room for.
    const bool persistent = host_.store_writer() != nullptr;
    ingest::Arrivals arrivals =
        host_.link().drain(!persistent || backlog_.is_under_half_full(), polling);
    polling_ = polling && !arrivals.messages.empty();
    if (arrivals.came_up) {
      if (const bool now = host_.link().terms().wildcards; std::exchange(wildcards_, now) != now) {
        host_.resubscribe(service_.subscriptions(wildcards_));
      }
      service_.introduce();
      service_.publish_status();
    }
    const Backlog::Terms terms{.live = service_.fleet().traffic_is_live(), .held = persistent};
    service_.overflowed(static_cast<std::int64_t>(arrivals.overflow) +
                            backlog_.add(std::move(arrivals.messages), terms),
                        static_cast<std::int64_t>(arrivals.request_overflow));
    const bool flood = backlog_.size() > kBatch;
    // A device's stored past is not to be thinned, so the more of it waits in the broker the
    // better.
    host_.link().read_in_bulk(terms.live || !flood);
    // A request overtakes a flood. Otherwise its reply has seen the readings sent before it.
    for (ingest::Message& request : arrivals.requests) {
      if (!flood) read_batch(request.arrival);
      deliver(std::move(request));
    }
  }

  void read_batch(Time arrived_by = kNever, Duration longest = kLongestTurn) {
    const auto end = Steady::now() + longest;
    for (std::size_t count = 0; count < kBatch && Steady::now() < end; ++count) {
      if (backlog_.empty() || backlog_.oldest().arrival > arrived_by) return;
      deliver(backlog_.take());
    }
  }

  /// Moves the message's arrival from the wall clock to the paced one.
  void deliver(ingest::Message message) {
    // A wildcard may match our own devices, and no twin is to take its estimates for readings.
    if (options_.sparkplug && options_.sparkplug->owns(message.topic)) return;
    // A retained message may be of any age, so it says nothing of where a replay starts.
    if (host_.pacer().needs_anchor() && !message.retained) {
      if (const auto stamp = service_.first_stamp(message))
        host_.pacer().anchor(*stamp, read_clocks());
    }
    const Time paced = host_.now();
    message.arrival = options_.speed == 1 ? std::min(message.arrival - host_.skew(), paced) : paced;
    service_.receive(message);
  }

  void set_timer() {
    host_.now();
    // The timer stands still while the machine sleeps, so no wait is long.
    const Duration wait = std::min(host_.pacer().wait_for(service_.next_deadline()), kStatusPeriod);
    const bool more = polling_ || !backlog_.empty();
    timer_.expires_at(more ? rest_until_ : std::max(rest_until_, Steady::now() + wait));
    timer_.async_wait([this](const boost::system::error_code& cancelled) {
      if (!cancelled) turn();
    });
  }

  /// False if a `hard` twin stopped us, or the store could not be saved.
  bool shut_down() {
    signals_.clear();
    supervisor::end_on_another_signal();
    supervisor::stopping();
    web_.reset();
    const bool on_time = service_.overrun().empty();
    if (on_time) {
      collect(false);
      const auto end = Steady::now() + kStopGrace;
      while (!backlog_.empty() && Steady::now() < end) read_batch();
      service_.flush();
    }
    service_.stop();
    if (!on_time) spdlog::error("stopping: {}", service_.overrun());
    if (EdgeNode* node = host_.edge_node()) node->close(read_clocks().wall, kStopGrace);
    const bool was_up = host_.link().is_up();
    host_.publish(offline());
    if (!host_.link().close(kStopGrace) && was_up) spdlog::warn("some messages were left unsent");
    const bool saved = host_.store_writer() == nullptr || save(*host_.store_writer());
    const Counts& counts = service_.counts();
    spdlog::info("stopped; messages: {}, malformed: {}, samples accepted: {} of {}",
                 counts.messages, counts.malformed, counts.accepted, counts.samples);
    return on_time && saved;
  }

  /// The broker will not send again what we have acknowledged, so all of that goes in the store.
  bool save(StoreWriter& store_writer) {
    while (!backlog_.empty()) read_batch();
    for (ingest::Message& message : host_.link().drain().messages) deliver(std::move(message));
    const Time now = host_.now();
    store_writer.heard_until(host_.link().heard_until());
    store_writer.close(now, host_.skew());
    return !store_writer.failing();
  }

  asio::io_context loop_;
  asio::signal_set signals_{loop_, SIGINT, SIGTERM, SIGHUP};
  asio::steady_timer timer_{loop_};
  asio::steady_timer status_timer_{loop_};
  asio::steady_timer store_timer_{loop_};
  asio::steady_timer trim_timer_{loop_};

  DaemonOptions options_;
  Backlog backlog_;
  Steady::time_point rest_until_;  ///< The timer brings no turn before this.
  bool polling_ = false;           ///< And one then, as readings do not wake the loop meanwhile.
  bool overdue_ = false;           ///< The last turn left work undone.
  bool wildcards_ = true;          ///< The broker takes them.
  LiveHost host_;                  ///< After the loop and the topics, which its threads use.
  Service service_;
  std::optional<Routes> routes_;
  std::optional<WebServer> web_;
};

}  // namespace

int run_daemon(DaemonOptions options) {
  TwinSpecs specs = options.load();
  return Daemon(std::move(specs), std::move(options)).run();
}

}  // namespace twind::service
