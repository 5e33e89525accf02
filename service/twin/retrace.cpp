#include "service/twin/retrace.hpp"

#include "service/wire/payloads.hpp"

namespace twind::service {

void Retrace::run(std::size_t most_rows) {
  Report report;
  trace_.run([&](Time time, const State& state) {
    state.report(report);
    apply_dropouts(*spec_, report);
    rows.add(time, report.values, report.sd);
    return rows.times.size() < most_rows;
  });
}

}  // namespace twind::service
