#include "tools/demo/demo.hpp"

#include <memory>

#include "tools/commands/commands.hpp"
#include "tools/stop_signal.hpp"

namespace twind {

Command demo_command() {
  const auto options = std::make_shared<DemoOptions>();
  return {
      .name = "demo",
      .summary = "Watch the twin of a motor track its speed and learn its friction, live",
      .example = "twind demo --for 10s",
      .flags = {{"--broker URL", &options->broker, "Use this broker, not a private mosquitto"},
                {"--for D", &options->length, "How long the motor runs"},
                {"--seed N", &options->seed, "The seed of the sensor's noise"},
                {"--out FOLDER", &options->folder, "Where the plot and the other files go"}},
      .run =
          [options] {
            run_demo(*options, stop_signal());
            return 0;
          },
  };
}

}  // namespace twind
