#include "tools/demo/demo.hpp"

#include <memory>

#include "tools/cli/commands/commands.hpp"
#include "tools/cli/stop_signal.hpp"

namespace twind::tools {

Command demo_command() {
  const auto options = std::make_shared<DemoOptions>();
  return {
      .name = "demo",
      .summary = "Watch the live twin of a simulated asset, in a browser",
      .example = "twind demo --for 10s\ntwind demo line",
      .flags = {{"NAME", &options->name, "motor, water_heater, battery, building or line"},
                {"--http HOST:PORT", &options->http,
                 "Serve the page here (default 127.0.0.1:8080, or a free port)"},
                {"--broker URL", &options->broker, "Use this broker, not a private mosquitto"},
                {"--for D", &options->length, "End after this long, and not only at Ctrl-C"},
                {"--seed N", &options->seed, "The seed of the noise and the failures"},
                {"--out FOLDER", &options->folder, "Where the plot and the other files go"}},
      .run =
          [options] {
            run_demo(*options, stop_signal());
            return 0;
          },
  };
}

}  // namespace twind::tools
