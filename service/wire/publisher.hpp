#pragma once

#include "service/fleet/host.hpp"
#include "service/wire/limited_log.hpp"
#include "service/wire/payloads.hpp"
#include "service/wire/topics.hpp"

namespace twind::service {

class Twin;

/// All that the service says: which topic, QoS and retain flag each payload gets, and the log.
class Publisher {
 public:
  Publisher(Topics topics, Host& host);
  ~Publisher();

  const Topics& topics() const { return topics_; }

  /// With its diagnosis, if it has one.
  void publish_info(const Twin& twin);
  void publish_state(const Twin& twin, Time now, const Report& report);
  void publish_forecast(const Twin& twin, std::string_view leaf, std::string reply);
  void publish_status(const Json& status);
  /// The same, if it says something new or the last one is a minute old.
  void refresh_status(const Json& status);
  /// A broker may publish the will of an old connection after the status of a new one. If this
  /// message is that, the next refresh puts it right.
  void note_echo(const ingest::Message& message);

  /// Publishes the reply to `request`, or an error in its place if the broker would not take it.
  void publish_reply(ingest::Message reply, std::string_view request);

  /// Removes a twin's retained messages from the broker, but for those that `heir`, which takes
  /// its place, goes on publishing.
  void clear_retained(const Twin& twin, const Twin* heir = nullptr);

  /// Publishes and logs the twin's news, and clears it. A changed diagnosis goes out too.
  void publish_events(Twin& twin);

  /// As LimitedLog::warn.
  void warn(std::string_view kind, std::string_view line) { log_.warn(kind, host_.now(), line); }
  void inform(std::string_view kind, std::string_view line) {
    log_.inform(kind, host_.now(), line);
  }

 private:
  /// The latest, or if there is none, nothing in its place.
  void publish_diagnosis(const Twin& twin);
  /// From Home Assistant: all of it, or the entities that its heir lacks.
  void withdraw_device(const Twin& twin, const Twin* heir);
  void retain(std::string topic, std::string payload);

  Topics topics_;
  Host& host_;
  LimitedLog log_;
  std::unique_ptr<Json> status_;              ///< The last one published,
  Time status_time_{};                        ///< and when.
  std::unique_ptr<Json> state_;               ///< The last one, which the next is written over
  std::shared_ptr<const Blueprint> written_;  ///< if it is from the same twin file.
};

}  // namespace twind::service
