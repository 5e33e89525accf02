#include "service/ahead/past_keeping_state.hpp"

#include <map>

#include "service/ahead/ahead.hpp"
#include "service/ahead/input_past.hpp"
#include "service/twin/state_decorator.hpp"
#include "sim_core/base/archive.hpp"

namespace twind::service {
namespace {

using InputPasts = std::map<std::uint32_t, InputPast>;  // By channel.

class PastKeepingState : public StateDecorator<PastKeepingState> {
 public:
  PastKeepingState(const Blueprint& blueprint, InputPasts pasts, std::unique_ptr<State> inner)
      : StateDecorator(std::move(inner)), blueprint_(&blueprint), pasts_(std::move(pasts)) {}

  void advance(Time until, Notices& notices) override { inner_->advance(until, notices); }

  Verdict take(const Sample& sample, Notices& notices) override {
    const auto past = sample.kind == SampleKind::input ? pasts_.find(sample.signal) : pasts_.end();
    if (past != pasts_.end()) past->second.add({sample.time, sample.value});
    return inner_->take(sample, notices);
  }

  void report(Report& report) const override { inner_->report(report); }
  void report_values(Report& into) const override { inner_->report_values(into); }

  Series past_of(std::uint32_t signal) const override {
    const auto past = pasts_.find(signal);
    return past == pasts_.end() ? Series() : past->second.series();
  }

  void serialise(Archive& archive) override {
    inner_->serialise(archive);
    archive.group("input_pasts", [&](Archive& all) {
      for (auto& [signal, past] : pasts_) all.serialise(stored_name(*blueprint_, signal), past);
    });
  }

 private:
  const Blueprint* blueprint_;
  InputPasts pasts_;
};

}  // namespace

std::unique_ptr<State> with_input_pasts(const TwinSpec& spec, std::unique_ptr<State> state) {
  InputPasts pasts;
  for (const Ahead& ahead : aheads_of(spec)) {
    if (ahead.past_kept() > Duration()) pasts.emplace(ahead.channel, ahead.past_kept());
  }
  if (pasts.empty()) return state;
  return std::make_unique<PastKeepingState>(*spec.blueprint, std::move(pasts), std::move(state));
}

}  // namespace twind::service
