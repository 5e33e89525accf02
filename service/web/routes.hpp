#pragma once

#include <functional>
#include <string>

#include "service/fleet/service.hpp"
#include "service/web/chart/recent.hpp"
#include "service/web/chart/trail_tracer.hpp"
#include "service/web/http.hpp"
#include "service/web/streams.hpp"
#include "service/web/trust.hpp"

namespace twind::service {

/// What each URL gives (docs/reference/http.md). It knows nothing of sockets.
class Routes {
 public:
  /// The service and its host must outlive this. `connected` says whether the broker is there.
  Routes(Service& service, Host& host, std::function<bool()> connected);

  void serve(const HttpRequest& request, const Respond& respond);

  // To be shown what the Host is shown.
  void sent(const ingest::Message& message) const;
  void published(const Twin& twin, Time now, const Report& report);
  void admitted(const std::string& id, const Sample& sample);
  void announced(const std::string& id, Notice notice);
  void dismissed(const std::string& id) {
    recent_.forget(id);
    trust_.forget(id);
  }

  /// Sends every stream the daemon's status, and keeps up the trails of twins that seldom publish.
  /// Call it once a second.
  void beat();

 private:
  HttpReply serve_daemon(const HttpRequest& request);
  void serve_twin(const HttpRequest& request, const Respond& respond);
  HttpReply list(const HttpQuery& query);
  void chart(const Fleet::Member& member, const HttpQuery& query, const Respond& respond);
  HttpReply stream(std::optional<std::string> id);
  HttpReply rationed(const std::function<Json()>& work);
  Json status() const;

  Service& service_;
  Host& host_;
  std::function<bool()> connected_;
  Recent recent_;
  TrailTracer tracer_{recent_, host_};
  Streams streams_;
  Trust trust_;
};

}  // namespace twind::service
