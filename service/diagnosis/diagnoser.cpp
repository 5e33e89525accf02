#include "service/diagnosis/diagnoser.hpp"

#include <algorithm>

#include "service/twin/announcer.hpp"
#include "sim_core/base/archive.hpp"

namespace twind::service {
namespace {

// Another cause takes the lead once it is this many times as likely, so that a tie is told once.
constexpr double kOddsOfANewLead = 2;

constexpr std::size_t kMostTold = 64;

}  // namespace

void Diagnoser::see(std::shared_ptr<const Evidence> evidence) {
  if (waiting_ && waiting_->episode > (evidence ? evidence->episode : 0)) waiting_.reset();
  if (evidence && evidence->time != kDawn) {
    waiting_ = evidence->fingerprint == weighed_ ? nullptr : std::move(evidence);
  } else if (!waiting_) {
    findings_.reset();
  }
}

void Diagnoser::hear(Notices& news) {
  Time undone = kNever;
  for (const Notice& notice : news) {
    if (notice.undoes == NoticeKind::mismatch) undone = std::min(undone, notice.time);
  }
  if (undone == kNever) return;
  waiting_.reset();
  weighed_ = 0;
  outdated_ = busy_;
  for (; !told_.empty() && told_.back().time >= undone; told_.pop_back()) {
    news.push_back(retraction(told_.back(), told_.back().time));
  }
  if (latest_.empty() || latest_.front().time < undone) return;
  latest_.clear();
  changed_ = true;
}

std::optional<Diagnoser::Task> Diagnoser::start(Time horizon) {
  if (busy_ || !waiting_ || waiting_->time > horizon) return std::nullopt;
  busy_ = true;
  return Task{waiting_, findings_};
}

void Diagnoser::finish(const Task& task, Notices& news) {
  busy_ = false;
  if (std::exchange(outdated_, false)) return;
  weighed_ = task.evidence->fingerprint;
  findings_ = task.findings;
  if (waiting_ && waiting_->fingerprint == weighed_) waiting_.reset();
  if (!told_.empty() && told_.back().time < task.evidence->mismatch) told_.clear();
  const Time judged = told_.empty() ? kDawn : (latest_.empty() ? told_ : latest_).back().time;
  for (const Finding& finding : findings_->list) {
    // The last may have been corrected by late readings.
    const bool unseen = finding.notice.time > judged || &finding == &findings_->list.back();
    if (!unseen || !is_news(finding)) continue;
    if (told_.size() >= kMostTold) told_.erase(told_.begin());
    told_.push_back({finding.notice.time, finding.notice.kind, finding.notice.subject});
    told_clear_ = finding.clear;
    told_change_ = finding.change;
    news.push_back(finding.notice);
  }
  const Notices before = std::exchange(latest_, {findings_->list.back().notice});
  changed_ = changed_ || before != latest_;
}

bool Diagnoser::is_news(const Finding& finding) const {
  if (told_.empty() || finding.change != told_change_) return true;
  const std::string& leader = told_.back().subject;
  if (finding.notice.subject == leader) return finding.clear && !told_clear_;
  const std::vector<Cause>& causes = finding.notice.causes;
  const auto old = std::ranges::find(causes, leader, &Cause::name);
  return old == causes.end() || causes.front().probability >= kOddsOfANewLead * old->probability;
}

void Diagnoser::serialise(Archive& archive) {
  archive.serialise("latest", latest_);
  archive.serialise("told", told_);
  archive.serialise("told_clear", told_clear_);
  archive.serialise("told_change", told_change_);
  archive.require(latest_.size() <= 1, "latest");
}

}  // namespace twind::service
