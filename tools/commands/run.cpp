#include <memory>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "ingest/logs/input_file.hpp"
#include "service/daemon/daemon.hpp"
#include "service/files/twin_file.hpp"
#include "sim_core/input_error.hpp"
#include "tools/commands/commands.hpp"

namespace twind {
namespace {

constexpr double kSlowest = 1e-3;
constexpr double kFastest = 1e6;

struct RunOptions {
  std::vector<std::string> files{};
  LinkOptions link{};
  std::string name = "twind";
  std::string prefix = "twind";
  std::string password_file{};
  double speed = 1;
  bool allow_set = false;
};

std::vector<Flag> run_flags(RunOptions& options) {
  LinkOptions& link = options.link;
  return {
      {"TWIN", &options.files, "Twin files, each for one asset or a fleet", true},
      {"--broker URL", &link.broker, "The MQTT broker", false, "TWIND_BROKER"},
      {"--name NAME", &options.name, "This daemon's name and MQTT client id", false, "TWIND_NAME"},
      {"--prefix TOPIC", &options.prefix, "What our own topics start with", false, "TWIND_PREFIX"},
      {"--speed X", &options.speed, "Run X times as fast, to match a replay", false, "TWIND_SPEED"},
      {"--allow-set", &options.allow_set, "Let set requests change the twins", false,
       "TWIND_ALLOW_SET"},
      {"--username NAME", &link.username, "Who logs in to the broker", false, "TWIND_USERNAME"},
      {"--password-file FILE", &options.password_file, "Its first line is the password", false,
       "TWIND_PASSWORD_FILE"},
      {"--cafile FILE", &link.cafile, "Trust these authorities instead of the system's", false,
       "TWIND_CAFILE"},
      {"--cert FILE", &link.cert, "Our certificate, if the broker asks", false, "TWIND_CERT"},
      {"--key FILE", &link.key, "The certificate's private key", false, "TWIND_KEY"},
  };
}

std::string read_password(const std::string& path) {
  InputFile file(path);
  const std::string_view password = file.read_line().value_or("");
  if (password.empty()) throw InputError({path, 1}, "this line is empty; put the password on it");
  return std::string(password);
}

int run(const RunOptions& options) {
  if (options.speed < kSlowest || options.speed > kFastest) {
    throw InputError({"--speed"}, fmt::format("{} cannot be used; give a factor from {} to {}",
                                              options.speed, kSlowest, kFastest));
  }
  DaemonOptions daemon{options.link, Topics(options.prefix, options.name), options.speed,
                       options.allow_set};
  daemon.link.client_id = options.name;
  if (!options.password_file.empty()) daemon.link.password = read_password(options.password_file);

  std::vector<std::shared_ptr<const TwinSpec>> specs;
  specs.reserve(options.files.size());
  for (const std::string& file : options.files) specs.push_back(load_twin(file, TwinUse::broker));
  for (const auto& spec : specs) {
    for (const std::string& note : spec->notes) spdlog::info("{}", note);
    for (const std::string& warning : spec->warnings) spdlog::warn("{}", warning);
  }
  return run_daemon(std::move(specs), std::move(daemon));
}

}  // namespace

Command run_command() {
  const auto options = std::make_shared<RunOptions>();
  return {
      .name = "run",
      .summary = "Run twins live against a broker, until SIGINT or SIGTERM",
      .example = "twind run motor.toml --broker mqtt://localhost:1883",
      .flags = run_flags(*options),
      .run = [options] { return run(*options); },
  };
}

}  // namespace twind
