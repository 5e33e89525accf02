#include "service/forecast/forecaster.hpp"

#include <utility>

namespace twind::service {

/// A worker runs `inquiry`, and has `result` to itself until it is done.
struct Forecaster::Order {
  using OnStop = std::stop_callback<std::function<void()>>;

  Key key;
  JobKind kind;
  Inquiry inquiry;
  Receiver receive;
  std::shared_ptr<std::atomic<bool>> cancelled;
  Forecast result{};
  std::unique_ptr<OnStop> on_abandoned{};
};

void Forecaster::start(Inquiry inquiry, JobKind kind, const std::stop_token& abandoned,
                       Receiver receive) {
  const std::optional<Duration> allowed = inquiry.question().deadline;
  const Time deadline =
      allowed ? host_.now() + from_seconds(to_seconds(*allowed) * host_.speed()) : kNever;
  Job job{kind};
  const auto order = std::make_shared<Order>(
      Order{Key(deadline, ++serial_), kind, std::move(inquiry), std::move(receive), job.cancelled});
  job.work = [order] { order->result = order->inquiry.run(*order->cancelled); };
  job.done = [this, order] {
    if (*order->cancelled) return;
    if (host_.now() > order->key.first) return fail(*order, counts_.forecasts_failed, kTooLate);
    ++(order->result.error.empty() ? counts_.forecasts : counts_.forecasts_failed);
    finish(*order, std::move(order->result));
  };
  orders_[order->key] = order;
  if (abandoned.stop_requested()) return abandon(order->key);
  order->on_abandoned =
      std::make_unique<Order::OnStop>(abandoned, [this, key = order->key] { abandon(key); });
  if (host_.submit(job)) return;
  fail(*order, counts_.forecasts_refused, "the queue of forecasts is full; ask again later");
}

void Forecaster::run() {
  while (next_deadline() <= host_.now()) {
    const std::shared_ptr<Order> order = orders_.begin()->second;
    fail(*order, counts_.forecasts_failed, kTooLate);
  }
  queue_.run(host_.now());
}

void Forecaster::stop() {
  for (const auto& [key, order] : std::exchange(orders_, {})) {
    *order->cancelled = true;
    if (order->kind != JobKind::request) continue;
    fail(*order, counts_.forecasts_failed, "the forecast was cancelled, since twind is stopping");
  }
}

void Forecaster::abandon(Key key) {
  const auto found = orders_.find(key);
  if (found == orders_.end()) return;
  const std::shared_ptr<Order> order = found->second;
  fail(*order, counts_.forecasts_cancelled,
       "the forecast was cancelled, since its client left; keep the connection open both ways");
}

void Forecaster::fail(Order& order, std::int64_t& count, std::string_view why) {
  *order.cancelled = true;
  ++count;
  finish(order, failed_forecast(order.inquiry.question(), std::string(why)));
}

void Forecaster::finish(Order& order, Forecast forecast) {
  orders_.erase(order.key);
  order.on_abandoned.reset();
  std::exchange(order.receive, {})(std::move(forecast));
}

}  // namespace twind::service
