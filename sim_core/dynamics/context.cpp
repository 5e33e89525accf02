#include "sim_core/dynamics/context.hpp"

#include "sim_core/base/archive.hpp"
#include "sim_core/dynamics/model.hpp"

namespace twind {

void serialise_pace_and_ramps(Archive& archive, const Model& model, Context& context) {
  archive.serialise("start", context.start);
  archive.serialise("time", context.time);
  archive.serialise("step", context.step);
  archive.serialise("steps", context.steps);
  archive.serialise("rejections", context.rejections);
  archive.require(context.start <= context.time, "start");
  archive.require(context.step > Duration(), "step");
  if (!archive.reading() && context.ramps.empty()) return;
  archive.list("ramps", context.ramps, [&](Archive& one, Ramp& ramp) {
    std::string name = one.reading() ? "" : model.variable(ramp.variable).name;
    one.serialise("variable", name);
    one.serialise("since", ramp.since);
    one.serialise("slope", ramp.slope);
    const auto variable = model.find(name);
    one.require(variable && model.variable(*variable).interpolated && std::isfinite(ramp.slope),
                "ramps");
    ramp.variable = variable.value_or(0);
  });
}

}  // namespace twind
