// How a floor saves itself by name, and goes on in a layout that may have changed.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "sim_core/base/archive.hpp"
#include "sim_core/base/text.hpp"
#include "sim_core/line/floor.hpp"

namespace twind::line {
namespace {

void lose_setting(Archive& archive, const std::string& name, bool was_set) {
  archive.losses().variables.insert(name);
  if (!was_set) return;
  archive.losses().lines.push_back(
      fmt::format("the setting of {} is dropped: it was edited", in_quotes(name)));
}

/// False if the files now declare another time, which `time` then stays.
bool serialise_distribution(Archive& archive, const std::string& name, const Distribution& declared,
                            Distribution& time) {
  Distribution then = declared, saved = time;
  archive.serialise("declared_seconds", std::span<double>(then.arguments));
  archive.serialise("seconds", std::span<double>(saved.arguments));
  if (then.arguments != declared.arguments) {
    lose_setting(archive, name, saved.arguments != then.arguments);
    return false;
  }
  const double mean = saved.mean();
  const auto alike = [](double a, double b) { return std::abs(a - b) <= 1e-6 * std::abs(b); };
  archive.require(
      mean > kShortestMean / 2 && mean < 2 * kLongestMean &&
          std::ranges::equal(saved.arguments, declared.with_mean(mean).arguments, alike),
      name);
  time = saved;
  return true;
}

/// Calls `serialise_one` for each of `parts` that has been saved, and reports those that are no
/// more.
template <class Part, class SerialiseOne>
void serialise_parts(Archive& archive, std::string_view what, const std::vector<Part>& parts,
                     SerialiseOne serialise_one) {
  archive.group(what, [&](Archive& all) {
    for (std::uint32_t i = 0; i < parts.size(); ++i) {
      all.group(parts[i].name, [&](Archive& one) { serialise_one(one, i); });
    }
    for (const std::string& name : all.unread()) {
      all.losses().lines.push_back(fmt::format(
          "{} is dropped, with its parts and counts: the line no longer has it", in_quotes(name)));
    }
  });
}

/// Stores that are no more are left out.
void serialise_stores(Archive& archive, std::string_view name, const Layout& layout,
                      std::vector<std::uint32_t>& stores) {
  Record::Words names(stores.size());
  std::ranges::transform(stores, names.begin(),
                         [&](std::uint32_t s) { return layout.stores[s].name; });
  archive.serialise(name, names);
  if (!archive.reading()) return;
  stores.clear();
  for (const std::string& store : names) {
    const auto found = std::ranges::find(layout.stores, store, &Store::name);
    if (found == layout.stores.end()) continue;
    stores.push_back(static_cast<std::uint32_t>(found - layout.stores.begin()));
  }
}

/// The parts in the line and its sinks, less those that its sources let in.
std::int64_t surplus_of(const Floor& floor) {
  double parts = 0;
  for (const Floor::Stock& stock : floor.stocks()) {
    parts += static_cast<double>(stock.count + std::ssize(stock.parts));
  }
  for (const Floor::Station& station : floor.stations()) parts += station.part ? 1 : 0;
  for (const Floor::Inlet& inlet : floor.inlets()) parts -= static_cast<double>(inlet.count);
  return std::llround(std::clamp(parts, -1e18, 1e18));
}

bool is_coherent(const Floor::Station& station, Time now) {
  const auto negative = [](Duration time) { return time < Duration(); };
  if (station.since > now || station.mode_since > now || negative(station.worked) ||
      negative(station.needed) || std::ranges::any_of(station.spent, negative) ||
      (station.bound_for && !station.part)) {
    return false;
  }
  if (station.mode == Mode::failed) return station.status == Status::failed;
  if (station.mode == Mode::off) return station.status == Status::off;
  if (!station.part) return station.status == Status::idle;
  if (station.bound_for) return station.status == Status::blocked;
  return station.status == Status::busy && station.needed - station.worked >= now - station.since;
}

}  // namespace

void Floor::serialise(Archive& archive, const Floor& declared) {
  archive.serialise("start", start_);
  archive.require(start_ <= now_, "start");
  archive.serialise("adjusted", adjusted_);
  serialise_parts(archive, "sources", layout_->sources, [&](Archive& one, std::uint32_t s) {
    serialise_inlet(one, s, declared.inlets_[s]);
  });
  serialise_parts(archive, "stores", layout_->stores, [&](Archive& one, std::uint32_t s) {
    serialise_stock(one, s, declared.stocks_[s]);
  });
  serialise_parts(archive, "machines", layout_->machines, [&](Archive& one, std::uint32_t m) {
    serialise_station(one, m, declared.stations_[m]);
  });
  std::int64_t surplus = surplus_of(*this);
  archive.serialise("surplus", surplus);
  if (!archive.reading()) return;
  adjusted_ += surplus_of(*this) - surplus;  // What has been dropped, so that parts are conserved.

  // A new layout may have work for a machine that was waiting.
  for (std::uint32_t m = 0; m < stations_.size(); ++m) {
    const Station& station = stations_[m];
    const std::vector<std::uint32_t>& from = layout_->machines[m].from;
    const auto stocked = [&](std::uint32_t queue) { return !stocks_[queue].parts.empty(); };
    const bool fed = from.empty() || std::ranges::any_of(from, stocked);
    if (station.bound_for ? has_room(*station.bound_for) : !station.part && fed) carry_on(m);
  }
}

void Floor::serialise_inlet(Archive& archive, std::uint32_t source, const Inlet& declared) {
  Inlet& inlet = inlets_[source];
  archive.serialise("gaps", inlet.gaps);
  archive.serialise("routes", inlet.routes);
  archive.serialise("last", inlet.last);
  archive.serialise("count", inlet.count);
  archive.serialise("lost", inlet.lost);
  const std::string& name = layout_->sources[source].name;
  if (!serialise_distribution(archive, name + ".every", declared.every, inlet.every)) return;
  Time next = std::ranges::find_if(calendar_.events(), [&](const Event& event) {
                return event.kind == Kind::arrived && event.subject == source;
              })->time;
  archive.serialise("next", next);
  archive.require(inlet.last <= now_ && next >= now_, name);
  calendar_.cancel(Kind::arrived, source);
  calendar_.schedule({next, Kind::arrived, source});
}

void Floor::serialise_stock(Archive& archive, std::uint32_t store, const Stock& declared) {
  Stock& stock = stocks_[store];
  const Store& plan = layout_->stores[store];
  if (!archive.same("role", std::string(plan.sink ? "sink" : "queue"))) {
    archive.losses().lines.push_back(
        fmt::format("the parts in {} are dropped: it has another role now", in_quotes(plan.name)));
    return;
  }
  if (plan.sink) {
    archive.serialise("count", stock.count);
    archive.serialise("lead_seconds", stock.lead_seconds);
    archive.require(std::isfinite(stock.lead_seconds), plan.name);
    return;
  }
  std::vector<Time> parts(stock.parts.begin(), stock.parts.end());
  std::uint64_t then = declared.capacity, capacity = stock.capacity;
  bool overflowed = overflowed_ == store;
  archive.serialise("parts", parts);
  archive.serialise("changed", stock.changed);
  archive.serialise("part_seconds", stock.part_seconds);
  archive.serialise("declared_capacity", then);
  archive.serialise("capacity", capacity);
  archive.serialise("overflowed", overflowed);
  archive.require(parts.size() <= kMostQueued + 1 && capacity <= kMostQueued, plan.name);
  stock.parts.assign(parts.begin(), parts.end());
  if (overflowed) overflowed_ = store;
  if (then != declared.capacity) {
    return lose_setting(archive, plan.name + ".capacity", capacity != then);
  }
  stock.capacity = capacity;
}

void Floor::serialise_station(Archive& archive, std::uint32_t machine, const Station& declared) {
  Station& station = stations_[machine];
  const Machine& plan = layout_->machines[machine];
  serialise_distribution(archive, plan.name + ".cycle", declared.cycle, station.cycle);
  archive.serialise("cycles", station.cycles);
  archive.serialise("routes", station.routes);
  archive.serialise("failures", station.failures);
  archive.serialise("mode", station.mode, kModeWords);
  archive.serialise("mode_since", station.mode_since);
  archive.serialise("status", station.status, kStatusWords);
  archive.serialise("since", station.since);
  archive.group("spent", [&](Archive& spent) {
    for (std::size_t i = 0; i < kStatusWords.size(); ++i)
      spent.serialise(kStatusWords[i], station.spent[i]);
  });
  archive.serialise("worked", station.worked);
  archive.serialise("needed", station.needed);
  archive.serialise("count", station.count);
  archive.serialise("ahead", station.ahead);
  archive.serialise("counted", station.counted);
  serialise_stores(archive, "sent", *layout_, station.sent);

  Time part = archive.reading() ? kNever : station.part.value_or(kNever);
  std::string bound_for = station.bound_for ? layout_->stores[*station.bound_for].name : "";
  archive.serialise("part", part);
  archive.serialise("bound_for", bound_for);
  if (!archive.reading()) return;
  station.part = part == kNever ? std::nullopt : std::optional(part);
  if (!bound_for.empty()) {
    const auto route = std::ranges::find_if(
        plan.to, [&](const Route& to) { return layout_->stores[to.store].name == bound_for; });
    station.bound_for = (route == plan.to.end() ? plan.to.front() : *route).store;
  }
  archive.require(is_coherent(station, now_) && station.sent.size() <= kMostRemembered, plan.name);
  calendar_.cancel(Kind::finished, machine);
  if (station.status != Status::busy) return;
  calendar_.schedule({station.since + (station.needed - station.worked), Kind::finished, machine});
}

}  // namespace twind::line
