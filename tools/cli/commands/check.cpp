#include <memory>

#include <boost/hana/functional/overload.hpp>
#include <fmt/format.h>

#include "ingest/logs/output_file.hpp"
#include "service/files/models/bundled_models.hpp"
#include "service/files/models/line_file.hpp"
#include "service/files/models/model_file.hpp"
#include "service/files/twin_file.hpp"
#include "service/reports/check_report.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/logging.hpp"
#include "tools/cli/simulate/scenario_flags.hpp"

namespace twind::tools {
namespace {

struct CheckOptions {
  estimation::CheckRequest request;
  std::vector<std::string> settings;
  std::string solver = "auto";
  std::optional<Duration> step;
  bool json = false;
};

Stepping read_stepping(const CheckOptions& options) {
  const Method method = parse_method(options.solver);
  if (method == Method::automatic && options.step) {
    tell_warning("the default solver chooses its own steps; add --solver euler or rk4");
  }
  if (options.step == Duration::zero()) {
    throw InputError(fmt::format("--step must be longer than 0; {}", kDurationHelp));
  }
  return {method, options.step.value_or(Duration())};
}

/// The one place that tells the kinds of file apart.
std::string report_on(const CheckOptions& options) {
  estimation::CheckRequest request = options.request;
  const auto of_line = [&](const line::Layout& layout, const std::vector<std::string>& warnings) {
    if (options.settings.empty())
      return service::line_report(request.file, layout, warnings, options.json);
    throw InputError("a line is checked as its file has it; try --set with twind simulate");
  };
  const auto written = options.json ? service::json_report : service::text_report;
  if (!service::is_twin_file(request.file)) {
    if (const auto layout = service::load_line(request.file))
      return of_line(*layout, line::warnings_of(*layout));
    const auto model = service::load_model(request.file, {}, {},
                                           fmt::format("{}", fmt::join(options.settings, " ")));
    request.settings = read_settings(*model, options.settings);
    return written(estimation::assess_model(request, model));
  }
  const auto spec = service::load_twin(request.file, service::TwinUse::study);
  const auto of_layout = [&](const std::shared_ptr<const line::Layout>& layout) {
    return of_line(*layout, spec->warnings);
  };
  const auto of_filter = [&](const std::shared_ptr<const estimation::FilterDesign>& design) {
    request.settings = read_settings(design->model(), options.settings);
    const Asset asset = spec->assets.empty() ? Asset{} : spec->assets.front();
    return written(estimation::assess_twin(request, *design, asset, spec->warnings));
  };
  return std::visit(boost::hana::overload(of_layout, of_filter), spec->design);
}

int run_check(CheckOptions options) {
  options.request.stepping = read_stepping(options);
  if (options.request.until == Duration::zero()) {
    throw InputError(fmt::format("--until must be longer than 0; {}", kDurationHelp));
  }
  ingest::OutputFile("-").write_and_flush(report_on(options));
  return 0;
}

std::vector<Flag> check_flags(CheckOptions& options) {
  estimation::CheckRequest& request = options.request;
  return {
      {"FILE", &request.file, "A bundled model's name, a model file, an FMU or a twin file", true},
      {"--set NAME=VALUE", &options.settings, "Set a parameter, input or state; may be repeated"},
      {"--solver NAME", &options.solver, "The solver to judge: auto, euler or rk4"},
      {"--step D", &options.step, "The step of euler and rk4; by default, a hundredth of the run"},
      {"--until D", &request.until, "How long a run to judge; by default, from the time constants"},
      {"--json", &options.json, "Print the report as JSON"},
  };
}

}  // namespace

Command check_command() {
  const auto options = std::make_shared<CheckOptions>();
  return {
      .name = "check",
      .summary = "Validate a model or twin file, and say how far to trust it",
      .example =
          "twind check dc_motor --set voltage=12\ntwind check cooling --solver euler --step 3s",
      .flags = check_flags(*options),
      .run = [options] { return run_check(*options); },
  };
}

}  // namespace twind::tools
