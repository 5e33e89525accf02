#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "sim_core/base/input_error.hpp"
#include "tests/service/fake_host.hpp"

namespace twind::service {

/// `sum` counts the input up, and `x` follows it. Both start at 0, and are known exactly.
inline const std::string kLagModel = R"(
parameters.tau = { value = 100, min = 0 }
inputs.u = {}
states.x.rate = "(u - x)/tau"
states.sum.rate = "u"
)";

/// With these keys for `u`, and these lines above the tables.
inline std::string lag_twin(const std::string& keys,
                            const std::string& head = "id = 'm'\ntopic = 'plant/m'") {
  return fmt::format(R"(model = "model.toml"
{}
[states]
x = {{ value = 0, sd = 0, drift = 0 }}
sum = {{ value = 0, sd = 0, drift = 0 }}
[sensors]
x = {{ noise = 1, fuse = false }}
[inputs]
u = {{ {} }}
[sync]
publish = "1h"
)",
                     head, keys);
}

/// What a quantity gains from the start of a forecast to one of its times.
inline double gain_of(const Json& reply, const char* which, std::size_t step = 1) {
  const Json& fan = reply.at("values").at("sum");
  return fan.at(which).at(step).get<double>() - fan.at("mean").at(0).get<double>();
}

inline double sd_of(const Json& reply) {
  return (gain_of(reply, "p95") - gain_of(reply, "p05")) / 3.29;
}

inline std::string warnings_of(const Json& reply) { return reply.value("warnings", Json()).dump(); }

}  // namespace twind::service
