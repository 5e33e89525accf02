#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "service/diagnosis/diagnoser.hpp"
#include "service/offline/pass.hpp"

namespace twind::service {

/// The most episodes of one twin that are diagnosed in a log.
inline constexpr int kMostLogEpisodes = 100;

/// Diagnoses the mismatches of a pass, and adds that to its events and endings.
class LogDiagnoses final : public Observer {
 public:
  explicit LogDiagnoses(const History& history) : twins_(history.twins.size()) {}

  void approach(std::uint32_t twin, const Ending& so_far, Time /*next*/) override {
    weigh(twin, so_far.state->evidence(false));
  }
  void amend(PassResult& result) override;

  /// That there were too many episodes.
  std::vector<std::string> warnings() const;

 private:
  void weigh(std::size_t twin, std::shared_ptr<const Evidence> evidence);

  struct Own {
    Diagnoser diagnoser;
    Notices news;
  };

  std::vector<Own> twins_;
  std::atomic<bool> overflowed_ = false;
};

}  // namespace twind::service
