#include "service/reports/estimate_report.hpp"

#include <nlohmann/json.hpp>

#include "service/wire/payloads.hpp"

namespace twind::service {

std::string report_text(const TwinSpec& spec, const History& history, const PassResult& result,
                        const Scores& scores) {
  Json report;
  report["states"] = Json::array();
  for (std::size_t twin = 0; twin < history.twins.size(); ++twin) {
    const Ending& end = result.endings[twin];
    if (!end.state) continue;
    report["states"].push_back(state_payload(spec, history.twins[twin].id, end.time, end.report));
  }
  report["events"] = Json::array();
  for (const TwinEvent& event : result.events) {
    report["events"].push_back(event_payload(history.twins[event.twin].id, event.notice));
  }
  report["diagnoses"] = Json::array();
  for (std::size_t twin = 0; twin < history.twins.size(); ++twin) {
    if (const std::optional<Notice>& latest = result.endings[twin].diagnosis) {
      report["diagnoses"].push_back(event_payload(history.twins[twin].id, *latest));
    }
  }
  report["counts"] = counts_payload(result.counts);
  report["sensors"] = Json::object();
  const std::vector<Channel>& channels = spec.blueprint->channels;
  for (std::size_t signal = 0; signal < channels.size(); ++signal) {
    if (channels[signal].kind != SampleKind::sensor) continue;
    Json own{{"rmse", scores.rmse(signal)},
             {"rmse_predicted", scores.rmse_predicted(signal)},
             {"nis", scores.nis(signal)}};
    if (channels[signal].reference) own["coverage"] = scores.coverage(signal);
    add_member(report["sensors"], channels[signal].name, std::move(own));
  }
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace twind::service
