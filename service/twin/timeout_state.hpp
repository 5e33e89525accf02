#pragma once

#include <memory>

#include "service/twin/twin_spec.hpp"

namespace twind::service {

/// Whether a dropout of the signal may change what is shown of its variable.
bool dropout_changes_value(const TwinSpec& spec, std::size_t signal);

/// Any kind of state, with a timer for each signal. The timers are a part of the state, so
/// they are replayed, and undone, like everything else. The spec must outlive the result.
std::unique_ptr<State> with_timeouts(const TwinSpec& spec, std::unique_ptr<State> inner);

}  // namespace twind::service
