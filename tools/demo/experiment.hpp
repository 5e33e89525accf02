#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "service/wire/topics.hpp"
#include "tools/demo/demo.hpp"
#include "tools/demo/subject.hpp"

namespace twind::tools::demo {

/// The true motor and its sensor. The twin's side of things is in examples/motor/motor.toml.
inline constexpr double kTrueFriction = 5e-4;  // N m s/rad
inline constexpr double kNoise = 2;            // rad/s
inline constexpr Duration kSamplePeriod = std::chrono::milliseconds(10);
inline constexpr Duration kOutage = std::chrono::milliseconds(3500);

/// The bearing fails once the twin has had a whole round to learn the friction.
inline constexpr Duration kFaultAt = std::chrono::seconds(32);
inline constexpr double kFaultyFriction = 7e-4;

constexpr double true_friction(Duration time) {
  return time < kFaultAt ? kTrueFriction : kFaultyFriction;
}

/// The voltages repeat after a round. The motor has settled to its fault by the end of the lead-in,
/// so from there on it repeats too, and a run without end needs no more truth than these two.
inline constexpr Duration kRound = std::chrono::seconds(30);
inline constexpr Duration kLeadIn = std::chrono::seconds(35);

/// One program of the experiment, both to run and to show.
struct Part {
  std::string purpose;
  std::vector<std::string> argv;
  std::string output{};  ///< The file for its standard output, if that is its result.

  /// As it would be typed into a shell.
  std::string typed() const;
};

/// The files, topics and commands of one run of the demo.
class Experiment {
 public:
  /// Writes the twin's files and any voltage steps into the folder. Throws InputError if it cannot,
  /// or if that would overwrite files which no demo wrote.
  Experiment(const DemoOptions& options, std::string broker);

  const DemoOptions& options() const { return options_; }
  const Subject& subject() const { return subject_; }
  const std::string& broker() const { return broker_; }
  const std::string& telemetry() const { return telemetry_; }
  const service::Topics& topics() const { return topics_; }
  bool shares_broker() const { return !options_.broker.empty(); }
  bool is_motor() const { return subject_.name == "motor"; }

  /// Whether `twind replay` plays the asset. If not, the demo itself does.
  bool is_replayed() const { return is_motor() && options_.length; }

  /// Of the motor's truth.
  Duration length() const { return options_.length.value_or(kLeadIn + kRound); }

  /// A run that is long enough has an outage, and some messages that come late.
  bool has_bad_link() const { return length() >= std::chrono::seconds(10); }

  bool has_fault() const { return is_motor() && length() > kFaultAt; }

  /// How many messages get through.
  std::int64_t readings() const {
    return (length() - (has_bad_link() ? kOutage : Duration())) / kSamplePeriod + 1;
  }

  std::string file(std::string_view name) const { return folder_ / name; }
  std::string twin_file() const { return file(subject_.files[0].name); }
  std::string truth_file() const { return file("truth.csv"); }
  std::string recording() const { return file("traffic.jsonl"); }
  std::string plot() const { return file("demo.svg"); }

  Part motor() const;
  Part twin() const;
  Part publisher() const;

  /// Those three, with the broker before them and ways to watch after, as text for a shell.
  std::string commands() const;

 private:
  void claim_folder() const;

  DemoOptions options_;
  const Subject& subject_;
  std::string broker_;
  std::filesystem::path folder_;
  std::string program_;
  std::string name_;  ///< Of the daemon, and the prefix of its topics.
  std::string telemetry_;
  service::Topics topics_;
};

}  // namespace twind::tools::demo
