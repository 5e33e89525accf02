#pragma once

#include "service/payloads.hpp"

namespace twind {

/// The `alarms` object of a state message.
Json alarms_payload(const TwinSpec& spec, const Report& report);

}  // namespace twind
