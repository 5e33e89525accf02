#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stop_token>

#include "service/fleet/host.hpp"
#include "service/forecast/forecast_queue.hpp"
#include "service/forecast/inquiry.hpp"
#include "service/twin/counts.hpp"

namespace twind::service {

/// Hands inquiries to the host's workers, and their summaries back to whoever asked.
///
///     Question question = read_question(request, twin.spec(), twin.id(), now, host.skew());
///     forecaster.start({std::move(question), spec, *state, twin.bulletins()}, JobKind::request,
///                      abandoned, [](Forecast forecast) { ... });
class Forecaster {
 public:
  using Receiver = std::function<void(Forecast)>;

  /// Both must outlive it.
  Forecaster(Host& host, Counts& counts) : host_(host), counts_(counts) {}

  /// `receive` is called exactly once, on this thread,
  /// unless the process stops first: with the forecast, or with an error for a full queue, a missed
  /// deadline or too much work. That call may come before start() returns. Stopping `abandoned`,
  /// on this thread, cancels the forecast, and `receive` is given an error there and then.
  void start(Inquiry inquiry, JobKind kind, const std::stop_token& abandoned, Receiver receive);

  /// Where recurring forecasts wait until they may start().
  ForecastQueue& queue() { return queue_; }

  /// Fails and cancels those whose deadline has passed, and runs the queue.
  void run();
  Time next_deadline() const { return orders_.empty() ? kNever : orders_.begin()->first.first; }

  /// Cancels them all. Requests get an error, and the rest nothing.
  void stop();

 private:
  struct Order;
  using Key = std::pair<Time, std::int64_t>;  ///< The deadline, and a serial number.

  void abandon(Key key);
  void fail(Order& order, std::int64_t& count, std::string_view why);
  void finish(Order& order, Forecast forecast);

  Host& host_;
  Counts& counts_;
  std::map<Key, std::shared_ptr<Order>> orders_;  ///< Those under way.
  std::int64_t serial_ = 0;
  ForecastQueue queue_;
};

}  // namespace twind::service
