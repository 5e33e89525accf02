#pragma once

#include "service/wire/payloads.hpp"

namespace twind::service {

/// The `alarms` object of a state message. Only an alarm that is judged is shown as not active.
Json alarms_payload(const TwinSpec& spec, const Report& report);

}  // namespace twind::service
