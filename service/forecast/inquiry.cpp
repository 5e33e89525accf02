#include "service/forecast/inquiry.hpp"

#include <utility>

#include "service/ahead/input_futures.hpp"
#include "service/forecast/advice_reply.hpp"
#include "service/forecast/lasting_failures.hpp"

namespace twind::service {

Inquiry::Inquiry(Question question, const TwinSpec& spec, const State& state,
                 const Bulletins& bulletins)
    : spec_(spec.shared_from_this()), question_(std::move(question)) {
  look_ahead(question_, spec, state, bulletins);
  warn_of_lasting_failures(question_, *spec.blueprint, state);
  if (!question_.advice) {
    branch_ = state.branch(question_.forecast_spec);
    return;
  }
  question_.advice->forecast = question_.forecast_spec;
  estimation::size_up_search(state, *question_.advice);
  state_ = state.clone();
}

Forecast Inquiry::run(const std::atomic<bool>& cancelled) {
  const Blueprint& blueprint = *spec_->blueprint;
  if (!question_.advice)
    return run_forecast(*std::exchange(branch_, {}), question_, blueprint, cancelled);
  try {
    const estimation::Advice advice =
        estimation::advise(*std::exchange(state_, {}), *question_.advice, cancelled);
    return sum_up_advice(advice, question_, blueprint, cancelled);
  } catch (const std::exception& error) {
    return failed_forecast(question_, error.what());
  }
}

}  // namespace twind::service
