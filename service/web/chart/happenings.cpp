#include "service/web/chart/happenings.hpp"

#include <algorithm>
#include <functional>

#include <nlohmann/json.hpp>

#include "service/requests/request_fields.hpp"
#include "sim_core/base/input_error.hpp"

namespace twind::service {
namespace {

/// A dropout is announced when its timeout runs out, but it began with the last reading. Only its
/// message, which is all that a store has, says how long before that was, to three digits.
Time silent_since(const Notice& dropout) try {
  const std::string lead = "nothing from " + dropout.subject + " for ";
  if (!dropout.message.starts_with(lead)) return dropout.time;
  const Json silence{{"for", dropout.message.substr(lead.size())}};
  return std::chrono::round<std::chrono::milliseconds>(
      dropout.time - duration_field(silence, "for").value_or(Duration()));
} catch (const InputError&) {
  return dropout.time;
}

bool is_commonplace(const Notice& event) {
  return event.kind == NoticeKind::dropout || event.kind == NoticeKind::recovered ||
         event.kind == NoticeKind::model;
}

template <class Entry, class Test>
void erase_newest(std::vector<Entry>& entries, const Test& test) {
  const auto found = std::find_if(entries.rbegin(), entries.rend(), test);
  if (found != entries.rend()) entries.erase(std::next(found).base());
}

}  // namespace

void Happenings::add(const Notice& notice) {
  const auto is_its = [&](const SignalOutage& outage) { return outage.signal == notice.subject; };
  if (notice.kind == NoticeKind::retracted) {
    erase_newest(events, [&](const Notice& event) {
      return event.kind == notice.undoes && event.subject == notice.subject &&
             event.time == notice.time;
    });
    if (notice.undoes != NoticeKind::dropout) return;
    return erase_newest(outages, [&](const SignalOutage& outage) {
      return is_its(outage) && outage.from <= notice.time && notice.time <= outage.to;
    });
  }
  events.push_back(notice);
  if (notice.kind == NoticeKind::dropout) begin_outage(notice.subject, silent_since(notice));
  if (notice.kind != NoticeKind::recovered) return;
  for (SignalOutage& outage : outages) {
    if (outage.to == kNever && outage.from <= notice.time && is_its(outage))
      outage.to = notice.time;
  }
}

void Happenings::begin_outage(const std::string& signal, Time from) {
  const bool open = std::ranges::any_of(outages, [&](const SignalOutage& outage) {
    return outage.to == kNever && outage.signal == signal;
  });
  if (!open) outages.push_back({signal, from});
}

std::size_t Happenings::limit_to(std::size_t most) {
  const auto beyond = [](std::size_t count, std::size_t room) {
    return count - std::min(count, room);
  };
  const auto drop_oldest = [](auto& entries, std::size_t count, const auto& may_go) {
    std::erase_if(entries, [&](const auto& entry) {
      if (count == 0 || !may_go(entry)) return false;
      --count;
      return true;
    });
  };
  drop_oldest(outages, beyond(outages.size(), most),
              [](const SignalOutage& outage) { return outage.to != kNever; });
  const std::size_t excess = beyond(events.size(), most);
  if (excess == 0) return 0;
  const auto routine = static_cast<std::size_t>(std::ranges::count_if(events, is_commonplace));
  drop_oldest(events, std::min(excess, beyond(routine, most / 2)), is_commonplace);
  drop_oldest(events, beyond(events.size(), most), std::not_fn(is_commonplace));
  return excess;
}

}  // namespace twind::service
