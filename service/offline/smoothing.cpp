#include "service/offline/smoothing.hpp"

#include "estimation/smoothing/smoother.hpp"

namespace twind::service {

Smoothing::Smoothing(const TwinSpec& spec, const History& history,
                     const std::function<void(double)>& on_progress) {
  const estimation::Smoother smoother(
      filter_of(spec, "a production line cannot be smoothed; leave out --smooth"));
  twins_.reserve(history.twins.size());
  for (const LogSegment& log : history.segments()) {
    const auto done = static_cast<double>(twins_.size());
    std::deque<double>& rows = twins_.emplace_back();
    smoother.run(
        log,
        [&](Time, const Report& report) {
          rows.insert(rows.end(), report.values.begin(), report.values.end());
          rows.insert(rows.end(), report.sd.begin(), report.sd.end());
        },
        [&](double share) {
          on_progress((done + share) / static_cast<double>(history.twins.size()));
        });
  }
}

// No dropout hides or holds a value that later readings tell of.
void Smoothing::revise(std::uint32_t twin, Report& report) {
  for (std::vector<double>* numbers : {&report.values, &report.sd}) {
    for (double& number : *numbers) {
      number = twins_[twin].front();
      twins_[twin].pop_front();
    }
  }
  report.signals.clear();
}

}  // namespace twind::service
