#pragma once

#include <memory>

#include "service/twin_spec.hpp"

namespace twind {

/// Any kind of state, with a timer for each signal. The timeouts are events in a calendar, so
/// they are replayed, and undone, like everything else. The spec must outlive the result.
std::unique_ptr<State> with_timeouts(const TwinSpec& spec, std::unique_ptr<State> inner);

}  // namespace twind
