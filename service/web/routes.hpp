#pragma once

#include "service/web/http.hpp"

namespace twind {

/// What the routes need to know of the daemon.
struct Vitals {
  bool connected = false;  ///< To a broker, with the subscriptions granted.
};

void route(const HttpRequest& request, const Respond& respond, const Vitals& vitals);

}  // namespace twind
