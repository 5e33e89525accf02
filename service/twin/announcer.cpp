#include "service/twin/announcer.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "sim_core/base/archive.hpp"

namespace twind::service {
namespace {

using Run = std::vector<const Notice*>;

/// The notices of one kind and subject.
struct Series {
  Run told, open;
};

/// Which of `longer` are left over when each of `shorter` takes one of them, in order.
std::vector<bool> left_over(const Run& shorter, const Run& longer) {
  std::vector<bool> left(longer.size(), true);
  std::size_t next = 0;
  for (std::size_t i = 0; i < shorter.size(); ++i, ++next) {
    const auto distance = [&](std::size_t j) {
      return std::chrono::abs(longer[j]->time - shorter[i]->time);
    };
    const std::size_t last_choice = longer.size() - (shorter.size() - i);
    while (next < last_choice && distance(next + 1) < distance(next)) ++next;
    left[next] = false;
  }
  return left;
}

std::size_t index_in(const Notices& notices, const Notice* notice) {
  return static_cast<std::size_t>(notice - notices.data());
}

}  // namespace

Notice retraction(const Notice& undone, Time told_as) {
  return {
      told_as, NoticeKind::retracted, undone.subject,
      fmt::format("late readings undid the {} event of {}", name_of(undone.kind), undone.subject),
      undone.kind};
}

void Announcer::update(Notices open, const Horizons& horizons, Notices& news) {
  std::ranges::copy_if(told_, std::back_inserter(open),
                       [&](const Notice& told) { return told.time > horizons.reached; });
  if (open == told_) return;
  std::map<std::pair<NoticeKind, std::string_view>, Series> all;
  for (const Notice& notice : told_) all[{notice.kind, notice.subject}].told.push_back(&notice);
  for (const Notice& notice : open) all[{notice.kind, notice.subject}].open.push_back(&notice);

  std::vector<Time> told_as(open.size(), kNever);
  for (const auto& [key, series] : all) {
    const bool undone = series.told.size() > series.open.size();
    const std::vector<bool> left =
        undone ? left_over(series.open, series.told) : left_over(series.told, series.open);
    for (std::size_t i = 0, paired = 0; i < left.size(); ++i) {
      if (left[i] && !undone) continue;
      const Notice* told = series.told[undone ? i : paired];
      const Time time = times_[index_in(told_, told)];
      if (left[i]) {
        news.push_back(retraction(*told, time));
      } else {
        told_as[index_in(open, series.open[undone ? paired : i])] = time;
        ++paired;
      }
    }
  }

  const auto first_new = std::ssize(news);
  told_.clear();
  times_.clear();
  for (std::size_t i = 0; i < open.size(); ++i) {
    const bool untold = told_as[i] == kNever;
    const bool mismatch = open[i].kind == NoticeKind::mismatch;
    if (untold && open[i].time > (mismatch ? horizons.mismatches : horizons.all)) continue;
    if (untold) news.push_back(open[i]);
    told_.push_back(open[i]);
    times_.push_back(untold ? open[i].time : told_as[i]);
  }
  std::ranges::stable_sort(news.begin() + first_new, news.end(), {}, &Notice::time);
}

void Announcer::retire(const Notices& final, Notices& news) {
  // Both lists are in the timeline's order, and the final notices come first in it.
  auto told = told_.begin();
  for (const Notice& notice : final) {
    if (told != told_.end() && *told == notice) {
      ++told;
    } else {
      news.push_back(notice);
    }
  }
  times_.erase(times_.begin(), times_.begin() + (told - told_.begin()));
  told_.erase(told_.begin(), told);
}

void Announcer::serialise(Archive& archive) {
  archive.serialise("told", told_);
  archive.serialise("told_as", times_);
  archive.require(times_.size() == told_.size(), "told_as");
}

}  // namespace twind::service
