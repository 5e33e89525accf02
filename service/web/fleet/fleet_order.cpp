#include "service/web/fleet/fleet_order.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "service/alarms/alarmed_state.hpp"
#include "service/web/fleet/overview.hpp"
#include "service/web/fleet/search.hpp"

namespace twind::service {
namespace {

double status_rank(const Fleet::Member& member) {
  if (member.status == "live") return 2;
  return member.status == "waiting" ? 1 : 0;
}

/// First the twins whose trouble is here, by how many alarms they have; then those for which it is
/// forecast, by the time left; then those of which least is known.
std::array<double, 3> urgency_of(const Fleet::Member& member, Time now) {
  const auto active = static_cast<double>(std::ranges::count(member.alarmed, true));
  if (active == 0) return {2, status_rank(member), is_shown(member, Show::unjudged) ? 0.0 : 1.0};
  const TimeLeft soonest = time_left(member, now);
  const double left = soonest.alarm ? soonest.seconds : std::numeric_limits<double>::infinity();
  const auto& present = member.twin->spec().present_alarms;
  const auto future = member.alarmed.begin() + (present ? std::ssize(present->list) : 0);
  if (left == 0 || std::find(member.alarmed.begin(), future, true) != future)
    return {0, -active, left};
  return {1, left, -active};
}

}  // namespace

TimeLeft time_left(const Fleet::Member& member, Time now) {
  TimeLeft soonest;
  if (!is_shown(member, Show::alarms)) return soonest;
  Report report;
  member.twin->scheduler().show(now, report);
  for (std::size_t i = 0; i < report.alarms.size(); ++i) {
    const double seconds = report.alarms[i].in;
    if (member.alarmed[i] && !std::isnan(seconds) && (!soonest.alarm || seconds < soonest.seconds))
      soonest = {seconds, &member.twin->spec().alarm_names[i]};
  }
  return soonest;
}

// A sender's clock may be a little ahead.
double data_age(const Fleet::Member& member, Time now) {
  return member.newest == kDawn ? kNoValue : std::max(0.0, to_seconds(now - member.newest));
}

double latest_value(const Fleet::Member& member, const Quantity* quantity) {
  if (quantity == nullptr || !member.report.started) return kNoValue;
  const Quantity* first = member.twin->spec().blueprint->quantities.data();
  return member.report.values[static_cast<std::size_t>(quantity - first)];
}

Ranking::Ranking(FleetOrder order, Time now, std::size_t most)
    : order_(std::move(order)), now_(now) {
  entries_.reserve(most);
}

void Ranking::add(const Fleet::Members::value_type& twin, const Quantity* quantity) {
  const bool natural = order_.by != FleetOrder::By::bytes;
  entries_.push_back(
      {key_of(twin.second, quantity), natural ? case_folded(twin.first) : "", &twin});
}

Ranking::Key Ranking::key_of(const Fleet::Member& member, const Quantity* quantity) const {
  using By = FleetOrder::By;
  const auto of_number = [](double number, std::string_view text = {}) {
    return std::isfinite(number) ? Key{text, {number}} : Key{.unknown = true};
  };
  if (order_.by == By::urgency) return {.numbers = urgency_of(member, now_)};
  if (order_.by == By::model) return {member.twin->spec().model};
  if (order_.by == By::status) return of_number(status_rank(member));
  if (order_.by == By::left) return of_number(time_left(member, now_).seconds);
  if (order_.by == By::age) return of_number(data_age(member, now_));
  if (order_.by != By::value) return {};
  const double value = latest_value(member, quantity);
  if (std::isnan(value)) return {.unknown = true};
  // Numbers in different units do not compare, so each unit's come together.
  return quantity->words.empty() ? of_number(value, quantity->unit) : Key{quantity->word(value)};
}

bool Ranking::precedes(const Entry& a, const Entry& b) const {
  if (a.key.unknown != b.key.unknown) return b.key.unknown;
  if (a.key.text != b.key.text) return (a.key.text < b.key.text) != order_.reversed;
  if (a.key.numbers != b.key.numbers) return (a.key.numbers < b.key.numbers) != order_.reversed;
  int by_id = strverscmp(a.folded_id.c_str(), b.folded_id.c_str());
  if (by_id == 0) by_id = a.twin->first.compare(b.twin->first);
  return order_.reversed && order_.by == FleetOrder::By::id ? by_id > 0 : by_id < 0;
}

std::vector<const Fleet::Member*> Ranking::page(std::size_t offset, std::size_t limit) const {
  if (offset >= size() || limit == 0) return {};
  std::vector<const Entry*> places;
  places.reserve(size());
  for (const Entry& entry : entries_) places.push_back(&entry);
  const auto first = places.begin() + static_cast<std::ptrdiff_t>(offset);
  const auto last = first + static_cast<std::ptrdiff_t>(std::min(limit, size() - offset));
  if (order_.by != FleetOrder::By::bytes) {  // That is the order in which a fleet holds them.
    const auto before = [this](const Entry* a, const Entry* b) { return precedes(*a, *b); };
    std::nth_element(places.begin(), last, places.end(), before);
    std::nth_element(places.begin(), first, last, before);
    std::sort(first, last, before);
  }
  std::vector<const Fleet::Member*> members;
  std::for_each(first, last, [&](const Entry* entry) { members.push_back(&entry->twin->second); });
  return members;
}

}  // namespace twind::service
