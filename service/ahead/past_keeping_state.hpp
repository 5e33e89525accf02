#pragma once

#include <memory>

#include "service/twin/twin_spec.hpp"

namespace twind::service {

/// `state`, which also keeps as much of each input's past as its `ahead` needs, for State::past_of.
/// The spec must outlive it.
std::unique_ptr<State> with_input_pasts(const TwinSpec& spec, std::unique_ptr<State> state);

}  // namespace twind::service
