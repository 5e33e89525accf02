#include "service/daemon/live_host.hpp"

#include <algorithm>
#include <ctime>

#include "service/web/routes.hpp"

namespace twind::service {
namespace {

/// Jobs that may wait for a worker.
constexpr std::size_t kMostWaitingRequests = 64;
constexpr std::size_t kMostWaitingRecurring = 1024;

/// With two, one long forecast does not hold up the rest. Each may take much memory.
constexpr std::size_t kFewestForecastThreads = 2, kMostRequestThreads = 4;

/// Twins take turns on these between samples, and one sample may take minutes.
constexpr std::size_t kFewestTwinThreads = 4;

Duration read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

}  // namespace

ClockReading read_clocks() {
  // Unlike the monotonic clock, this one runs on while the machine sleeps, as the asset does.
  return {std::chrono::system_clock::now(), read_clock(CLOCK_BOOTTIME)};
}

LiveHost::LiveHost(double speed, std::size_t threads, const std::optional<StoreOptions>& store,
                   const Workers::HandBack& back)
    : speed_(speed),
      pacer_(read_clocks(), speed),
      pool_(threads),
      request_workers_(std::clamp(threads / 2, kFewestForecastThreads, kMostRequestThreads),
                       kMostWaitingRequests, back),
      recurring_workers_(std::max(threads, kFewestForecastThreads), kMostWaitingRecurring, back),
      twin_workers_(std::max(threads, kFewestTwinThreads), kMostTwins, back),
      diagnosis_workers_(std::max<std::size_t>(threads / 2, 1), kMostTwins, back) {
  if (!store) return;
  const Resumption last = store_writer_.emplace(*store).resumption();
  if (last.reached != kDawn) pacer_.resume(last.reached, last.skew);
}

void LiveHost::connect(ingest::LinkOptions options) {
  if (store_writer_) {
    options.persistent = true;
    const Resumption last = store_writer_->resumption();
    options.stale_filters = last.filters;
    if (last.reached != kDawn)
      options.last_connected = last.away_since.value_or(last.reached + last.skew);
    // The marker is a status, so it needs no new access rule. We are not online until subscribed.
    if (options.will) options.marker_topic = options.will->topic;
    options.marker_payload = [](std::string_view token) {
      return R"({"status":"offline","resuming":")" + std::string(token) + R"("})";
    };
    store_writer_->subscribed(options.filters);
  }
  link_.emplace(std::move(options));
}

void LiveHost::resubscribe(const std::vector<std::string>& filters) {
  link_->resubscribe(filters);
  if (store_writer_) store_writer_->subscribed(filters);
}

void LiveHost::publish(ingest::Message message) {
  if (routes_ != nullptr) routes_->sent(message);
  if (!link_ || link_->publish(std::move(message))) return;
  log_.warn("outbox", Time(read_clocks().steady),
            "a message was not sent: too many are waiting for the broker, or its topic is bad");
}

std::size_t LiveHost::largest_message() const {
  return link_ ? link_->terms().largest_message() : Host::largest_message();
}

TimeSlice::Clock LiveHost::work_clock() const {
  return [] { return read_clock(CLOCK_THREAD_CPUTIME_ID); };
}

bool LiveHost::submit(const Job& job) {
  if (job.kind == JobKind::twin) return twin_workers_.submit(job);
  if (job.kind == JobKind::diagnosis) return diagnosis_workers_.submit(job);
  return (job.kind == JobKind::request ? request_workers_ : recurring_workers_).submit(job);
}

void LiveHost::enlisted(Twin& twin) {
  if (store_writer_) store_writer_->follow(twin);
}

void LiveHost::dismissed(const std::string& id) {
  if (store_writer_) store_writer_->forget(id);
  if (routes_ != nullptr) routes_->dismissed(id);
  if (edge_node_) edge_node_->devices().remove(id, now() + skew());
}

void LiveHost::reported(const Twin& twin, Time now, const Report& report) {
  if (routes_ != nullptr) routes_->published(twin, now, report);
  if (edge_node_) edge_node_->devices().update(twin.spec(), twin.id(), now + skew(), report);
}

void LiveHost::admitted(const std::string& id, const Sample& sample) {
  if (store_writer_) store_writer_->admitted(id, sample);
  if (routes_ != nullptr) routes_->admitted(id, sample);
}

void LiveHost::announced(const std::string& id, const Notice& notice) {
  if (store_writer_) store_writer_->announced(id, notice);
  if (routes_ != nullptr) routes_->announced(id, notice);
}

PastReader LiveHost::read_past(const PastQuery& query) {
  return store_writer_ ? store_writer_->read_past(query) : PastReader();
}

std::string_view LiveHost::store_status() const {
  if (!store_writer_) return {};
  return store_writer_->failing() ? "failing" : "ok";
}

}  // namespace twind::service
