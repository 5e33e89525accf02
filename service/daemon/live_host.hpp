#pragma once

#include <optional>

#include "ingest/mqtt/link.hpp"
#include "service/daemon/edge_node.hpp"
#include "service/daemon/workers.hpp"
#include "service/fleet/host.hpp"
#include "service/store/store_writer.hpp"
#include "service/wire/limited_log.hpp"
#include "sim_core/kernel/pacer.hpp"

namespace twind::service {

class Routes;

ClockReading read_clocks();

/// The real world, for a Service: the host's clocks, a broker, workers, and perhaps a store and
/// a web server.
class LiveHost final : public Host {
 public:
  /// Opens the store, and sets the paced clock to go on from where it stood.
  LiveHost(double speed, std::size_t threads, const std::optional<StoreOptions>& store,
           const Workers::HandBack& back);

  /// Until then, what is published is lost. With a store, the session is persistent.
  void connect(ingest::LinkOptions options);
  void resubscribe(const std::vector<std::string>& filters);

  /// From now on `routes` are shown all that the twins say and take.
  void show_to(Routes& routes) { routes_ = &routes; }

  /// From now on the twins are also that node's devices.
  void act_as(const EdgeNodeName& name, ingest::LinkOptions link) {
    edge_node_.emplace(name, std::move(link));
  }

  /// Null until then.
  EdgeNode* edge_node() { return edge_node_ ? &*edge_node_ : nullptr; }

  ingest::MqttLink& link() { return *link_; }
  Pacer& pacer() { return pacer_; }

  /// Null without a store.
  StoreWriter* store_writer() { return store_writer_ ? &*store_writer_ : nullptr; }

  Time now() override { return pacer_.now(read_clocks()); }
  Duration skew() const override { return pacer_.skew(); }
  double speed() const override { return speed_; }
  TimeSlice::Clock work_clock() const override;
  ThreadPool& pool() override { return pool_; }
  bool is_listening() const override { return link_ && link_->is_up(); }
  void publish(ingest::Message message) override;
  std::size_t largest_message() const override;
  bool submit(const Job& job) override;

  void enlisted(Twin& twin) override;
  void dismissed(const std::string& id) override;
  void shelved(const Snapshot& snapshot) override {
    if (store_writer_) store_writer_->shelve(snapshot);
  }
  void reported(const Twin& twin, Time now, const Report& report) override;
  void admitted(const std::string& id, const Sample& sample) override;
  void announced(const std::string& id, const Notice& notice) override;
  void foretold(const std::string& keeper, const BulletinIssue& /*issue*/) override {
    if (store_writer_) store_writer_->save_soon(keeper);
  }
  void past_piled_up(Twin& twin) override {
    if (store_writer_) store_writer_->relieve(twin);
  }
  PastReader read_past(const PastQuery& query) override;
  std::string_view store_status() const override;

 private:
  double speed_;
  Pacer pacer_;
  LimitedLog log_;
  Routes* routes_ = nullptr;
  std::optional<StoreWriter> store_writer_;
  std::optional<ingest::MqttLink> link_;
  std::optional<EdgeNode> edge_node_;
  ThreadPool pool_;
  Workers request_workers_, recurring_workers_, twin_workers_, diagnosis_workers_;
};

}  // namespace twind::service
