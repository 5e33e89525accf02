#include "tools/demo/demo.hpp"

#include <cstdlib>
#include <stdexcept>
#include <vector>

#include <fmt/core.h>
#include <unistd.h>

#include "ingest/mqtt/address.hpp"
#include "sim_core/base/input_error.hpp"
#include "tools/cli/logging.hpp"
#include "tools/demo/live_run.hpp"
#include "tools/demo/picture.hpp"
#include "tools/process/private_broker.hpp"

namespace twind::tools {
namespace {

/// Settings meant for the user's own daemon must not reach the demo's, but for those that guard a
/// page at an address of the user's choice.
void forget_twind_variables(const DemoOptions& options) {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!options.http.empty() && text.starts_with("TWIND_HTTP_")) continue;
    if (text.starts_with("TWIND_")) names.emplace_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

void introduce(const demo::Experiment& experiment) {
  const std::string fault =
      experiment.has_fault()
          ? fmt::format(
                "After {} its friction rises by {:.0f}%, and the twin has to say what went "
                "wrong.\n",
                describe(demo::kFaultAt), 100 * (demo::kFaultyFriction / demo::kTrueFriction - 1))
          : "";
  if (!experiment.is_replayed()) {
    fmt::print(
        "{}{}{}The broker is at {}. Ctrl-C ends the run.\n\n", experiment.subject().story, fault,
        experiment.subject().has_outages
            ? "Some messages come late, a few are wild, and once a minute the link goes down.\n"
            : "",
        experiment.broker());
    return;
  }
  fmt::print(
      "A DC motor is driven through voltage steps for {}. Its voltage and its speed,\n"
      "with {} rad/s of noise, go to its twin {} times a second, through {}\n"
      "at {}. The twin starts with the wrong friction.\n"
      "{}{}Ctrl-C ends the run early.\n\n",
      describe(experiment.length()), demo::kNoise, std::chrono::seconds(1) / demo::kSamplePeriod,
      experiment.shares_broker() ? "the broker" : "a private broker", experiment.broker(), fault,
      experiment.has_bad_link() ? "Some messages come late, and once the link goes down.\n" : "");
}

void sum_up(const demo::Findings& findings) {
  const auto percent_off = [](double friction, Duration time) {
    return 100 * (friction / demo::true_friction(time) - 1);
  };
  fmt::print("\nSpeed error from {} on (RMS): sensor {:.3f} rad/s, twin {:.3f} rad/s.\n",
             describe(findings.scored_from), findings.sensor_error, findings.twin_error);
  fmt::print(
      "Friction error: {:+.2f}% at the start, {:+.2f}% ± {:.2f}% after {}.\n",
      percent_off(findings.first_friction, {}), percent_off(findings.friction, findings.length),
      100 * findings.friction_sd / demo::true_friction(findings.length), describe(findings.length));
}

}  // namespace

void run_demo(const DemoOptions& options, const std::atomic<bool>& stop) {
  if (options.length && (*options.length < kShortestDemo || *options.length > kLongestDemo)) {
    throw InputError({"--for"}, fmt::format("{} cannot be used; give a duration from {} to {}",
                                            describe(*options.length), describe(kShortestDemo),
                                            describe(kLongestDemo)));
  }
  demo::subject_named(options.name);  // Refused before anything starts.
  forget_twind_variables(options);
  prefer_log_level("warning");  // The link's news would break up the table.

  std::optional<PrivateBroker> broker;
  const demo::Experiment experiment(options, options.broker.empty()
                                                 ? broker.emplace().url()
                                                 : ingest::parse_broker_url(options.broker).url());
  introduce(experiment);
  const std::int64_t readings = demo::run_live(experiment, stop);
  broker.reset();

  if (readings == 0 && !stop) {
    throw std::runtime_error("no reading came through the broker; check its access rules");
  }
  if (!experiment.is_motor()) {
    fmt::print("\nThe twin file is {}\n", experiment.twin_file());
    return;
  }
  if (readings == 0) {
    fmt::print("\nStopped before the first reading, so there is nothing to plot.\n");
    return;
  }
  prefer_log_level("error");  // The recording would tell of its outage again.
  sum_up(demo::draw_picture(experiment));
  fmt::print("\nTo run the parts by hand, each in a terminal of its own:\n\n{}\nThe plot is {}\n",
             experiment.commands(), experiment.plot());
}

}  // namespace twind::tools
