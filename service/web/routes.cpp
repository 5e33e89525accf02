#include "service/web/routes.hpp"

namespace twind {

// The loop itself answers, so a reply to /healthz shows that it turns.
void route(const HttpRequest& request, const Respond& respond, const Vitals& vitals) {
  const bool readiness = request.path == "/readyz";
  if (!readiness && request.path != "/healthz") return respond(http_error(404, "no such page"));
  if (readiness && !vitals.connected) return respond(http_error(503, "not connected to a broker"));
  respond({200, "ok\n", "text/plain"});
}

}  // namespace twind
