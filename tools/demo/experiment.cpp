#include "tools/demo/experiment.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <random>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "ingest/logs/output_file.hpp"
#include "ingest/mqtt/address.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::tools::demo {
namespace {

namespace fs = std::filesystem;

constexpr std::array kVoltages{12, 6, 18, 9, 15, 3};
constexpr Duration kVoltageStep = std::chrono::seconds(5);
static_assert(kVoltageStep * std::ssize(kVoltages) == kRound);

/// Steps fall between the table's lines: just after one, the truth is too bent to interpolate.
constexpr Duration kStepLead = std::chrono::milliseconds(500);

constexpr const char* kLateMessages = "0.02:1.5s";  // Their share, and their longest delay.

/// Written first, so it marks a folder as a demo's.
constexpr std::string_view kCommandsFile = "commands.txt";

std::string shell_word(const std::string& word) {
  const auto plain = [](char c) {
    return absl::ascii_isalnum(static_cast<unsigned char>(c)) ||
           std::string_view("%+,-./:=@_").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, plain)) return word;
  return "'" + absl::StrReplaceAll(word, {{"'", R"('\'')"}}) + "'";
}

/// Our own executable, by a short path if it lies below the working folder.
std::string own_program() {
  const fs::path path = fs::read_symlink("/proc/self/exe");
  const fs::path relative = path.lexically_relative(fs::current_path());
  if (*relative.begin() == "..") return path;
  return relative.has_parent_path() ? relative : "." / relative;
}

std::string voltage_steps(Duration length) {
  std::string csv = "time,voltage,b\n";
  std::size_t step = 0;
  for (Duration time{}; time < length; time += kVoltageStep) {
    const int voltage = kVoltages[step++ % kVoltages.size()];
    const auto add = [&](Duration from) {
      csv += fmt::format("{},{},{}\n", exact_seconds(from), voltage, true_friction(from));
    };
    add(std::max(time - kStepLead, Duration::zero()));
    if (time == kFaultAt / kVoltageStep * kVoltageStep) add(kFaultAt);
  }
  return csv;
}

}  // namespace

std::string Part::typed() const {
  std::vector<std::string> words(argv.size());
  std::ranges::transform(argv, words.begin(), shell_word);
  if (!output.empty()) words.push_back("> " + shell_word(output));
  return fmt::format("{}", fmt::join(words, " "));
}

Experiment::Experiment(const DemoOptions& options, std::string broker)
    : options_(options),
      subject_(subject_named(options.name)),
      broker_(std::move(broker)),
      folder_(options.folder.starts_with('-') ? "./" + options.folder : options.folder),
      program_(own_program()),
      // On a broker that others use, nothing of ours may meet their topics or client ids.
      name_(shares_broker() ? fmt::format("twind-demo-{:08x}", std::random_device()()) : "twind"),
      telemetry_(shares_broker() ? fmt::format("{}/{}", name_, subject_.topic)
                                 : std::string(subject_.topic)),
      topics_(name_, name_) {
  claim_folder();
  ingest::OutputFile(file(kCommandsFile)).write_and_flush(commands());
  const std::string own_topics = topics_.of(subject_.id, "");
  for (const auto& [name, text] : subject_.files) {
    ingest::OutputFile copy(file(name));
    copy.write_and_flush(absl::StrReplaceAll(
        std::string(text), {{std::string(subject_.topic), telemetry_},
                            {fmt::format("twind/{}/", subject_.id), own_topics}}));
  }
  if (!is_motor()) return;
  // A run without end needs the step that comes just before its truth repeats.
  ingest::OutputFile steps(file("voltage.csv"));
  steps.write_and_flush(voltage_steps(options.length.value_or(length() + kStepLead)));
}

void Experiment::claim_folder() const {
  const std::string folder = in_quotes(options_.folder);
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error) {
    throw InputError({"--out"}, fmt::format("cannot make the folder {} ({}); name another", folder,
                                            error.message()));
  }
  if (fs::exists(file(kCommandsFile), error)) {
    if (is_motor())
      fs::remove(plot(), error);  // A run that fails must not leave the last one's plot.
    return;
  }
  std::vector<std::string_view> names{"voltage.csv",  "truth.csv", "traffic.jsonl", "demo.svg",
                                      "simulate.log", "run.log",   "replay.log"};
  std::ranges::transform(subject_.files, std::back_inserter(names), &Subject::File::name);
  for (const std::string_view name : names) {
    if (!fs::exists(file(name), error)) continue;
    throw InputError({"--out"}, fmt::format("the demo would overwrite {} in {}; name a new folder",
                                            name, folder));
  }
}

Part Experiment::motor() const {
  return {"the true motor, driven through voltage steps",
          {program_, "simulate", "dc_motor", "--inputs", file("voltage.csv"), "--until",
           exact_seconds(length()) + "s", "--every", exact_seconds(kSamplePeriod) + "s"},
          truth_file()};
}

Part Experiment::twin() const {
  Part part{"the twin", {program_, "run", twin_file(), "--broker", broker_}};
  if (shares_broker()) part.argv.insert(part.argv.end(), {"--name", name_, "--prefix", name_});
  return part;
}

Part Experiment::publisher() const {
  Part part{"the noisy sensor",
            {program_, "replay", truth_file(), "--topic", telemetry_, "--noise",
             fmt::format("speed={}", kNoise), "--seed", std::to_string(options_.seed), "--broker",
             broker_}};
  if (!has_bad_link()) return part;
  // Between two voltage steps, since no twin can predict a step that it is not told of, and well
  // before the fault.
  const Duration start = std::min(length(), kRound) / 2 / kVoltageStep * kVoltageStep + kStepLead;
  part.purpose += ", on a bad link";
  part.argv.insert(
      part.argv.end(),
      {"--outage", fmt::format("{}s:{}s", exact_seconds(start), exact_seconds(kOutage)), "--late",
       kLateMessages});
  return part;
}

std::string Experiment::commands() const {
  const ingest::BrokerAddress address = ingest::parse_broker_url(broker_);
  std::vector<Part> parts;
  if (is_motor()) parts.push_back(motor());
  if (!shares_broker()) {
    parts.push_back({"a broker", {"/usr/sbin/mosquitto", "-p", std::to_string(address.port)}});
  }
  parts.push_back(twin());
  if (is_motor()) parts.push_back(publisher());
  if (!address.websocket) {
    parts.push_back(
        {"what the twin publishes",
         {"mosquitto_sub", "-L", address.url() + "/" + topics_.of(subject_.id, "state")}});
  }
  if (is_motor()) {
    parts.push_back(
        {"the same twin over the recorded traffic",
         {program_, "estimate", twin_file(), recording(), "--plot", file("estimate.svg")},
         file("estimate.csv")});
  }
  std::string text;
  for (const Part& part : parts) text += fmt::format("  # {}\n  {}\n", part.purpose, part.typed());
  return text;
}

}  // namespace twind::tools::demo
