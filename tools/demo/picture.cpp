#include "tools/demo/picture.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "service/files/twin_file.hpp"
#include "tools/offline/pass.hpp"
#include "tools/plot/figure.hpp"

namespace twind::demo {
namespace {

using plot::Style;

constexpr double kBandInSd = 2;
constexpr const char* kBand = "±2 sd";

// The first few readings throw the twin about. Axes that held all of that would hide the rest.
constexpr double kLargestErrorShown = 0.55 * kNoise;
constexpr std::pair kFrictionShown{0.95 * kTrueFriction, 1.14 * kTrueFriction};

std::size_t position_of(const Blueprint& blueprint, std::string_view name) {
  const std::vector<Quantity>& all = blueprint.quantities;
  return static_cast<std::size_t>(std::ranges::find(all, name, &Quantity::name) - all.begin());
}

void add_with_band(plot::Series& series, Time time, double value, double sd) {
  series.add(time, value, value - kBandInSd * sd, value + kBandInSd * sd);
}

class Picture final : public Observer {
 public:
  Picture(const Blueprint& blueprint, const History& history)
      : channels_(blueprint.channels),
        speed_(position_of(blueprint, "speed")),
        friction_(position_of(blueprint, "b")),
        start_(history.first) {
    outcome_.length = history.last - history.first;
    outcome_.scored_from = outcome_.length / 3;

    plot::Panel& speed = figure_.add_panel("speed", "rad/s");
    speed.height = 1.5;
    truth_line_ = &speed.add_series(Style::reference, "truth");
    sensor_dots_ = &speed.add_series(Style::readings, "sensor");
    twin_line_ = &speed.add_series(Style::estimate, "twin", kBand);

    plot::Panel& error = figure_.add_panel("error of the twin's speed", "rad/s");
    error.height = 0.8;
    error.fixed_range = {-kLargestErrorShown, kLargestErrorShown};
    error_line_ = &error.add_series(Style::estimate, "twin − truth", kBand);
    zero_line_ = &error.add_series(Style::reference, "");

    friction_panel_ = &figure_.add_panel("friction", "N m s/rad");
    friction_panel_->fixed_range = kFrictionShown;
    true_friction_line_ = &friction_panel_->add_series(Style::reference, "truth");
    friction_line_ = &friction_panel_->add_series(Style::estimate, "twin", kBand);
  }

  void see(const Row& row) override {
    const Time time(row.time - start_);
    const double truth = reading(row, true);
    const double sensor = reading(row, false);
    const double twin = row.report.values[speed_];
    outcome_.friction = row.report.values[friction_];
    outcome_.friction_sd = row.report.sd[friction_];
    if (row.time == start_) outcome_.first_friction = outcome_.friction;

    truth_line_->add(time, truth);
    sensor_dots_->add(time, sensor);
    add_with_band(*twin_line_, time, twin, row.report.sd[speed_]);
    add_with_band(*error_line_, time, twin - truth, row.report.sd[speed_]);
    zero_line_->add(time, 0);
    true_friction_line_->add(time, kTrueFriction);
    add_with_band(*friction_line_, time, outcome_.friction, outcome_.friction_sd);

    if (time.time_since_epoch() < outcome_.scored_from || std::isnan(sensor - truth)) return;
    sensor_squares_ += (sensor - truth) * (sensor - truth);
    twin_squares_ += (twin - truth) * (twin - truth);
    ++scored_;
  }

  void finish(const PassResult& /*result*/) override {
    outcome_.sensor_error = std::sqrt(sensor_squares_ / scored_);
    outcome_.twin_error = std::sqrt(twin_squares_ / scored_);
    friction_panel_->add_level(outcome_.first_friction, "the twin's first guess");
    figure_.subtitle = fmt::format(
        "Voltage and noisy speed over MQTT at {} Hz. Speed error from {} on: sensor {:.2f} rad/s, "
        "twin {:.2f} rad/s (RMS).",
        std::chrono::seconds(1) / kSamplePeriod, describe(outcome_.scored_from),
        outcome_.sensor_error, outcome_.twin_error);
  }

  const plot::Figure& figure() const { return figure_; }
  const Findings& outcome() const { return outcome_; }

 private:
  double reading(const Row& row, bool reference) const {
    for (const Taken& taken : row.samples) {
      const Channel& channel = channels_[taken.sample.signal];
      if (channel.quantity == speed_ && channel.reference == reference) return taken.sample.value;
    }
    return kNoValue;
  }

  const std::vector<Channel>& channels_;
  std::size_t speed_, friction_;
  Time start_;
  plot::Figure figure_{"The twin of a motor tracks its speed and learns its friction"};
  plot::Panel* friction_panel_;
  plot::Series *truth_line_, *sensor_dots_, *twin_line_;
  plot::Series *error_line_, *zero_line_;
  plot::Series *true_friction_line_, *friction_line_;
  double sensor_squares_ = 0, twin_squares_ = 0, scored_ = 0;
  Findings outcome_;
};

}  // namespace

Findings draw_picture(const Experiment& experiment) {
  const auto spec = load_twin(experiment.twin_file(), TwinUse::broker);
  const auto history = read_history(*spec, InputFile(experiment.recording()));
  Picture picture(*spec->blueprint, *history);
  run_pass(*spec, *history, {&picture});
  plot::write_svg(picture.figure(), experiment.plot());
  return picture.outcome();
}

}  // namespace twind::demo
