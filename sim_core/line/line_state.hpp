#pragma once

#include <vector>

#include "sim_core/kernel/state.hpp"
#include "sim_core/line/line_blueprint.hpp"
#include "sim_core/line/parts_counter.hpp"

namespace twind::line {

/// The twin of a line: one likely course of it, steered by what is heard from the real one.
class LineState : public CopyableState<LineState> {
 public:
  /// `own` are the settings that set this line apart in its fleet.
  LineState(const LineBlueprint& blueprint, std::uint64_t seed, std::vector<Sample> own);

  void advance(Time until, Notices& notices) override;
  void land(Time time, Notices& notices) override { advance(time, notices); }
  Verdict take(const Sample& sample, Notices& notices) override;
  void report(Report& report) const override;
  double setting(std::uint32_t signal) const override;
  Lifetime lifetime() const override {
    return started_ ? Lifetime{floor_.now(), floor_.now()} : Lifetime{};
  }
  std::unique_ptr<Branch> branch(const ForecastSpec& spec) const override;
  void serialise(Archive& archive) override;

  const Floor& floor() const { return floor_; }

 private:
  struct Sensor {
    PartsCounter counter;
    bool read = false;  ///< Since the line was last empty.
  };

  Floor declared(Time time) const;
  void restart(Time time);
  void follow_counter(const Sample& sample, std::uint32_t machine);

  const LineBlueprint* blueprint_;
  std::uint64_t seed_;
  std::vector<Sample> own_;
  Floor floor_;
  std::vector<Sensor> sensors_;  ///< By channel.
  bool started_ = false;
  bool told_of_overflow_ = false;
};

/// What to tell a user of a queue that has reached kMostQueued.
std::string overflow_message(const Store& queue);

}  // namespace twind::line
