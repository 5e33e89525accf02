#include "service/twin/twin_spec.hpp"

#include "service/alarms/alarmed_state.hpp"
#include "service/twin/timeout_state.hpp"

namespace twind::service {

std::unique_ptr<State> make_state(const TwinSpec& spec, const Asset& asset) {
  return with_alarms(spec, asset, with_timeouts(spec, spec.blueprint->make_state(asset)));
}

}  // namespace twind::service
