#include "service/diagnosis/diagnoser.hpp"

#include <algorithm>

#include "service/twin/announcer.hpp"
#include "sim_core/base/archive.hpp"

namespace twind::service {
namespace {

// Another cause takes the lead once it is this many times as likely, so that a tie is told once.
constexpr double kOddsOfANewLead = 2;

}  // namespace

bool Diagnoser::see(std::shared_ptr<const Evidence> evidence, Notices& news) {
  seen_ = evidence ? evidence->episode : 0;
  if (waiting_ && waiting_->episode > seen_) waiting_.reset();
  if (evidence && evidence->time != kDawn) {
    waiting_ = evidence->fingerprint == weighed_ ? nullptr : std::move(evidence);
  } else if (!waiting_) {
    findings_.reset();
  }
  if (episode_ <= seen_ || told_.empty()) return false;
  for (const Finding& told : told_) news.push_back(retraction(told.notice, told.notice.time));
  told_.clear();
  latest_.clear();
  weighed_ = 0;
  return true;
}

std::optional<Diagnoser::Task> Diagnoser::start(Time horizon) {
  if (busy_ || !waiting_ || waiting_->time > horizon) return std::nullopt;
  busy_ = true;
  return Task{waiting_, findings_};
}

bool Diagnoser::finish(const Task& task, Notices& news) {
  busy_ = false;
  if (waiting_ && waiting_->fingerprint == task.evidence->fingerprint) waiting_.reset();
  if (task.evidence->episode > seen_) return false;
  weighed_ = task.evidence->fingerprint;
  findings_ = task.findings;
  if (episode_ != task.evidence->episode) told_.clear();
  episode_ = task.evidence->episode;
  const Time judged = told_.empty() ? kDawn : latest_.front().time;
  for (const Finding& finding : findings_->list) {
    // The last may have been corrected by late readings.
    const bool unseen = finding.notice.time > judged || &finding == &findings_->list.back();
    if (!unseen || !is_news(finding)) continue;
    told_.push_back(finding);
    news.push_back(finding.notice);
  }
  const Notices before = std::exchange(latest_, {findings_->list.back().notice});
  return before != latest_;
}

bool Diagnoser::is_news(const Finding& finding) const {
  if (told_.empty() || finding.change != told_.back().change) return true;
  const Finding& told = told_.back();
  const std::vector<Cause>& causes = finding.notice.causes;
  if (finding.notice.subject == told.notice.subject) return finding.clear && !told.clear;
  const auto old = std::ranges::find(causes, told.notice.subject, &Cause::name);
  return old == causes.end() || causes.front().probability >= kOddsOfANewLead * old->probability;
}

void Diagnoser::serialise(Archive& archive) {
  archive.serialise("latest", latest_);
  archive.require(latest_.size() <= 1, "latest");
}

}  // namespace twind::service
