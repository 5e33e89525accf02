#include "tools/demo/picture.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "service/files/twin_file.hpp"
#include "service/offline/pass.hpp"
#include "service/plot/figure.hpp"
#include "tools/demo/truth.hpp"

namespace twind::tools::demo {
namespace {

using plot::Style;

constexpr double kBandInSd = 2;
constexpr const char* kBand = "±2 sd";

// The first few readings throw the twin about. Axes that held all of that would hide the rest.
constexpr double kLargestErrorShown = 0.55 * kNoise;
constexpr std::pair kFrictionShown{0.95 * kTrueFriction, 1.14 * kTrueFriction};
constexpr double kFaultyFrictionShown = 1.05 * kFaultyFriction;

std::size_t position_of(const Blueprint& blueprint, std::string_view name) {
  const std::vector<Quantity>& all = blueprint.quantities;
  return static_cast<std::size_t>(std::ranges::find(all, name, &Quantity::name) - all.begin());
}

class Picture final : public service::Observer {
 public:
  Picture(const Blueprint& blueprint, const service::History& history, const Experiment& experiment)
      : truth_(experiment),
        channels_(blueprint.channels),
        speed_(position_of(blueprint, "speed")),
        friction_(position_of(blueprint, "b")),
        start_(history.first) {
    findings_.length = history.last - history.first;
    findings_.scored_from = findings_.length / 3;

    speed_panel_.height = 1.5;
    error_panel_.height = 0.8;
    error_panel_.fixed_range = {-kLargestErrorShown, kLargestErrorShown};
    friction_panel_.fixed_range = {kFrictionShown.first, findings_.length > kFaultAt
                                                             ? kFaultyFrictionShown
                                                             : kFrictionShown.second};
  }

  /// Draws what the twin predicted across a gap.
  void approach(std::uint32_t /*twin*/, const service::Ending& so_far, Time next) override {
    if (next - so_far.time < kOutage / 2) return;
    figure_.add_span(Time(so_far.time - start_), Time(next - start_), "outage");
    const std::unique_ptr<State> state = so_far.state->clone();
    Report report;
    Notices unused;
    for (Time time = so_far.time + kSamplePeriod; time < next; time += kSamplePeriod) {
      settle(*state, time, unused);
      state->report(report);
      draw_twin(Time(time - start_), report);
    }
  }

  void follow(const service::Row& row) override {
    const Time time(row.time - start_);
    findings_.friction = row.report.values[friction_];
    findings_.friction_sd = row.report.sd[friction_];
    if (row.time == start_) findings_.first_friction = findings_.friction;
    draw_twin(time, row.report);
    for (const service::Taken& taken : row.samples) {
      const Channel& channel = channels_[taken.sample.signal];
      if (channel.quantity != speed_ || channel.reference) continue;
      if (taken.verdict.refused) {
        speed_panel_.mark(plot::Mark::refused, time, taken.sample.value);
        continue;
      }
      sensor_dots_.add(time, taken.sample.value);
      if (taken.late) speed_panel_.mark(plot::Mark::late, time, taken.sample.value);
      if (time.time_since_epoch() < findings_.scored_from) continue;
      const double truth = truth_.speed(time.time_since_epoch());
      sensor_squares_ += std::pow(taken.sample.value - truth, 2);
      twin_squares_ += std::pow(taken.estimate - truth, 2);
      ++scored_;
    }
  }

  void finish(const service::PassResult& /*result*/) override {
    findings_.sensor_error = std::sqrt(sensor_squares_ / scored_);
    findings_.twin_error = std::sqrt(twin_squares_ / scored_);
    friction_panel_.add_level(findings_.first_friction, "the twin's first guess");
    figure_.subtitle = fmt::format(
        "Voltage and noisy speed over MQTT at {} Hz. Speed error from {} on: sensor {:.2f} rad/s, "
        "twin {:.2f} rad/s (RMS).",
        std::chrono::seconds(1) / kSamplePeriod, describe(findings_.scored_from),
        findings_.sensor_error, findings_.twin_error);
  }

  const plot::Figure& figure() const { return figure_; }
  const Findings& findings() const { return findings_; }

 private:
  void draw_twin(Time time, const Report& report) {
    const double truth = truth_.speed(time.time_since_epoch());
    truth_line_.add(time, truth);
    twin_line_.add_within(time, report.values[speed_], kBandInSd * report.sd[speed_]);
    error_line_.add_within(time, report.values[speed_] - truth, kBandInSd * report.sd[speed_]);
    zero_line_.add(time, 0);
    true_friction_line_.add(time, true_friction(time.time_since_epoch()));
    friction_line_.add_within(time, report.values[friction_], kBandInSd * report.sd[friction_]);
  }

  Truth truth_;
  const std::vector<Channel>& channels_;
  std::size_t speed_, friction_;
  Time start_;
  plot::Figure figure_{"The twin of a motor tracks its speed and learns its friction"};
  plot::Panel& speed_panel_ = figure_.add_panel("speed", "rad/s");
  plot::Series& truth_line_ = speed_panel_.add_series(Style::reference, "truth");
  plot::Series& sensor_dots_ = speed_panel_.add_series(Style::readings, "sensor");
  plot::Series& twin_line_ = speed_panel_.add_series(Style::estimate, "twin", kBand);
  plot::Panel& error_panel_ = figure_.add_panel("error of the twin's speed", "rad/s");
  plot::Series& error_line_ = error_panel_.add_series(Style::estimate, "twin − truth", kBand);
  plot::Series& zero_line_ = error_panel_.add_series(Style::reference, "");
  plot::Panel& friction_panel_ = figure_.add_panel("friction", "N m s/rad");
  plot::Series& true_friction_line_ = friction_panel_.add_series(Style::reference, "truth");
  plot::Series& friction_line_ = friction_panel_.add_series(Style::estimate, "twin", kBand);
  double sensor_squares_ = 0, twin_squares_ = 0, scored_ = 0;
  Findings findings_;
};

}  // namespace

Findings draw_picture(const Experiment& experiment) {
  const auto spec = service::load_twin(experiment.twin_file(), service::TwinUse::broker);
  const auto history = service::read_history(*spec, ingest::InputFile(experiment.recording()));
  Picture picture(*spec->blueprint, *history, experiment);
  service::run_pass(*spec, *history, {&picture});
  plot::write_svg(picture.figure(), experiment.plot());
  return picture.findings();
}

}  // namespace twind::tools::demo
