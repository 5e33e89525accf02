#include <filesystem>
#include <memory>
#include <optional>
#include <set>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "service/daemon/daemon.hpp"
#include "service/files/twin_file.hpp"
#include "sim_core/base/cores.hpp"
#include "sim_core/base/input_error.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/connection_flags.hpp"

namespace twind::tools {
namespace {

constexpr double kSlowest = 1e-3;
constexpr double kFastest = 1e6;
constexpr double kLeastPacketRate = 0.1;
constexpr double kMostPacketRate = 1e6;
constexpr double kSmallestPacketLimit = 256;
constexpr double kLongestKeepAlive = 65'535;

struct RunOptions : ConnectionOptions {
  std::vector<std::string> files{};
  bool no_retain = false;
  Duration keep_alive = link.terms.keep_alive;
  std::string name = "twind";
  std::string prefix = "twind";
  std::string reply_prefix{};
  std::string shard{};
  service::StoreOptions store{};
  std::optional<Duration> keep{};
  service::WebOptions web{};
  std::string token_file{};
  double speed = 1;
  std::uint64_t threads = usable_cores();
  bool allow_set = false;
  bool home_assistant = false;
  std::string sparkplug{};
};

std::vector<Flag> run_flags(RunOptions& options) {
  ingest::LinkOptions& link = options.link;
  std::vector<Flag> flags{
      {"TWIN", &options.files, "Twin files, each for one asset or a fleet, or folders of them",
       true},
      {"--name NAME", &options.name, "This daemon's name and MQTT client id", false, "TWIND_NAME"},
      {"--prefix TOPIC", &options.prefix, "What our own topics start with", false, "TWIND_PREFIX"},
      {"--store FILE", &options.store.path, "Keep the twins and their history in this SQLite file",
       false, "TWIND_STORE"},
      {"--keep D", &options.keep,
       fmt::format("How long the store keeps history, and what an edit drops (default: {})",
                   describe(options.store.keep)),
       false, "TWIND_KEEP"},
      {"--shard I/N", &options.shard, "Run only share I, from 0, of N shares of the ids", false,
       "TWIND_SHARD"},
      {"--http HOST:PORT", &options.web.address, "Serve the page, the API and metrics here", false,
       "TWIND_HTTP"},
      {"--http-token-file FILE", &options.token_file,
       "Its first line is the token that HTTP clients must give; or set TWIND_HTTP_TOKEN", false,
       "TWIND_HTTP_TOKEN_FILE"},
      {"--http-name NAME", &options.web.names, "A host name by which HTTP clients come", false,
       "TWIND_HTTP_NAME"},
      {"--reply-prefix TOPIC", &options.reply_prefix,
       "Refuse response topics that are not under this", false, "TWIND_REPLY_PREFIX"},
      {"--speed X", &options.speed, "Run X times as fast, to match a replay", false, "TWIND_SPEED"},
      {"--threads N", &options.threads,
       "Threads that run twins; one for each core, within any CPU quota", false, "TWIND_THREADS"},
      {"--allow-set", &options.allow_set, "Let set requests change the twins", false,
       "TWIND_ALLOW_SET"},
      {"--home-assistant", &options.home_assistant, "Announce the twins by MQTT discovery", false,
       "TWIND_HOME_ASSISTANT"},
      {"--sparkplug GROUP/NODE", &options.sparkplug,
       "Also publish as this Sparkplug B edge node, with a device for each twin", false,
       "TWIND_SPARKPLUG"},
      {"--max-publish-rate N", &link.rates.publish,
       "The most messages to publish in a second; 0 is no limit", false, "TWIND_MAX_PUBLISH_RATE"},
      {"--max-subscribe-rate N", &link.rates.subscribe,
       "The most SUBSCRIBE packets to send in a second; 0 is no limit", false,
       "TWIND_MAX_SUBSCRIBE_RATE"},
      {"--max-packet BYTES", &link.terms.largest_packet, "The largest packet that the broker takes",
       false, "TWIND_MAX_PACKET"},
      {"--max-qos QOS", &link.terms.max_qos, "The highest QoS to publish at, 0 or 1", false,
       "TWIND_MAX_QOS"},
      {"--no-retain", &options.no_retain, "Publish nothing as retained", false, "TWIND_NO_RETAIN"},
      {"--keep-alive D", &options.keep_alive, "Ping the broker after this much silence", false,
       "TWIND_KEEP_ALIVE"},
  };
  add_connection_flags(flags, options);
  return flags;
}

void check_limit(const char* flag, double value, double least, double most, const char* what) {
  if (value >= least && value <= most) return;
  throw InputError(
      {flag}, fmt::format("{} cannot be used; give {} from {} to {}", value, what, least, most));
}

void check_packet_rate(const char* flag, double rate) {
  if (rate == 0) return;
  check_limit(flag, rate, kLeastPacketRate, kMostPacketRate, "0 for no limit, or a rate");
}

/// The flags for limits that a broker does not announce.
void check_broker_limits(const RunOptions& options) {
  const ingest::LinkOptions& link = options.link;
  check_packet_rate("--max-publish-rate", link.rates.publish);
  check_packet_rate("--max-subscribe-rate", link.rates.subscribe);
  check_limit("--max-packet", static_cast<double>(link.terms.largest_packet), kSmallestPacketLimit,
              ingest::kLargestMqttPacket, "bytes");
  check_limit("--max-qos", link.terms.max_qos, 0, 1, "a QoS");
  check_limit("--keep-alive", to_seconds(options.keep_alive), 1, kLongestKeepAlive, "seconds");
}

/// The file itself, or a folder's twin files in the order of their names.
std::set<std::filesystem::path> twin_files_at(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return {path};
  std::set<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
    const bool hidden = entry.path().filename().string().starts_with('.');
    if (!hidden && entry.path().extension() == ".toml") files.insert(entry.path());
  }
  if (error) throw InputError({path}, "cannot be read: " + error.message());
  if (files.empty()) throw InputError({path}, "this folder has no twin file, NAME.toml");
  return files;
}

service::TwinSpecs load_twins(const std::vector<std::string>& paths) {
  service::TwinSpecs specs;
  for (const std::string& path : paths) {
    for (const auto& file : twin_files_at(path))
      specs.push_back(service::load_twin(file, service::TwinUse::broker));
  }
  for (const auto& spec : specs) {
    for (const std::string& note : spec->notes) spdlog::info("{}", note);
    for (const std::string& warning : spec->warnings) spdlog::warn("{}", warning);
  }
  return specs;
}

int run(RunOptions options) {
  check_limit("--speed", options.speed, kSlowest, kFastest, "a factor");
  check_limit("--threads", static_cast<double>(options.threads), 1, kMostThreads, "a number");
  if (options.keep == Duration()) throw InputError({"--keep"}, "must be above 0, such as 7d");
  if (options.keep && options.store.path.empty()) {
    spdlog::warn("--keep (or TWIND_KEEP) has no effect without a store; add --store FILE");
  }
  options.store.keep = options.keep.value_or(options.store.keep);
  check_broker_limits(options);
  options.link.terms.retain = !options.no_retain;
  options.link.terms.keep_alive = std::chrono::floor<std::chrono::seconds>(options.keep_alive);
  options.link.client_id = options.name;
  service::DaemonOptions daemon{
      .load = [&options] { return load_twins(options.files); },
      .link = options.with_password(),
      .topics = service::Topics(options.prefix, options.name, options.reply_prefix),
      .shard = options.shard.empty() ? service::Shard() : service::Shard::parse(options.shard),
      .speed = options.speed,
      .threads = options.threads,
      .allow_set = options.allow_set};
  daemon.topics.home_assistant = options.home_assistant;
  if (!options.sparkplug.empty())
    daemon.sparkplug = service::EdgeNodeName::parse(options.sparkplug);
  options.store.shard = daemon.shard;
  if (!options.store.path.empty()) daemon.store = options.store;
  if (!options.web.address.empty()) {
    options.web.token = read_secret(options.token_file, "TWIND_HTTP_TOKEN");
    daemon.web.emplace(options.web);
  }
  return service::run_daemon(std::move(daemon));
}

}  // namespace

Command run_command() {
  const auto options = std::make_shared<RunOptions>();
  return {
      .name = "run",
      .summary =
          "Run twins live against a broker, until SIGINT or SIGTERM; SIGHUP reloads their files",
      .example =
          "twind run motor.toml --broker mqtt://localhost:1883\n"
          "twind run /etc/twind/twins --store twins.db --http 127.0.0.1:8080",
      .flags = run_flags(*options),
      .run = [options] { return run(*options); },
  };
}

}  // namespace twind::tools
