// How parts move. Each move sets off the moves that it allows, up and down the line. That ends,
// since a machine that has taken a part needs some time before it moves another.

#include "sim_core/line/floor.hpp"

#include <algorithm>
#include <utility>

namespace twind::line {
namespace {

std::uint32_t choose(const std::vector<Route>& routes, Random& random) {
  if (routes.size() == 1) return routes[0].store;
  double left = random.uniform();
  for (const Route& route : routes) {
    left -= route.chance;
    if (left < 0) return route.store;
  }
  return routes.back().store;
}

}  // namespace

Floor::Floor(const Layout& layout, std::uint64_t luck, Time start)
    : layout_(&layout), start_(start), now_(start) {
  for (const Store& store : layout.stores) stocks_.push_back({{}, store.capacity, start});
  for (const Supply& source : layout.sources)
    inlets_.push_back({.every = source.every, .last = start});
  for (const Machine& machine : layout.machines) {
    stations_.push_back({.cycle = machine.cycle, .mode_since = start, .since = start});
  }
  draw_again(Random(luck));
  for (std::uint32_t m = 0; m < stations_.size(); ++m) carry_on(m);
}

// Streams are keyed by name, so that adding a machine leaves the luck of the others as it was.
void Floor::seed(Random luck) {
  for (std::size_t s = 0; s < inlets_.size(); ++s) {
    const Random own = luck.fork(stable_hash(layout_->sources[s].name));
    inlets_[s].gaps = own.fork(0);
    inlets_[s].routes = own.fork(1);
  }
  for (std::size_t m = 0; m < stations_.size(); ++m) {
    const Random own = luck.fork(stable_hash(layout_->machines[m].name));
    stations_[m].cycles = own.fork(0);
    stations_[m].routes = own.fork(1);
    stations_[m].failures = own.fork(2);
  }
}

void Floor::imagine(Random luck, bool average) {
  average_ = average;
  draw_again(luck);
  allow_failures();
}

void Floor::draw_again(Random luck) {
  seed(luck);
  calendar_ = {};
  for (std::uint32_t s = 0; s < inlets_.size(); ++s) schedule_arrival(s);
  for (std::uint32_t m = 0; m < stations_.size(); ++m) {
    Station& station = stations_[m];
    if (!station.part || station.bound_for) continue;
    stop_work(m);
    station.needed = station.worked + draw(station.cycle, station.cycles, station.worked);
    carry_on(m);
  }
}

void Floor::allow_failures() {
  fails_ = true;
  for (std::uint32_t m = 0; m < stations_.size(); ++m) schedule_mode_change(m);
}

Duration Floor::draw(const Distribution& time, Random& random, Duration elapsed) const {
  const double spent = to_seconds(elapsed);
  double seconds = 0;
  if (!average_) {
    seconds = spent > 0 ? time.draw_rest(spent, random) : time.draw(random);
  } else {
    const bool afresh = time.shape == Distribution::Shape::exponential || spent >= time.mean();
    seconds = time.mean() - (afresh ? 0 : spent);
  }
  return std::max(from_seconds(seconds), Duration(1));
}

void Floor::handle(const Event& event) {
  now_ = event.time;
  switch (event.kind) {
    case Kind::finished:
      return finish(event.subject);
    case Kind::repaired:
      return set_mode(event.subject, Mode::running);
    case Kind::failed:
      return set_mode(event.subject, Mode::failed);
    case Kind::arrived:
      return arrive(event.subject);
  }
}

void Floor::schedule_arrival(std::uint32_t source) {
  Inlet& inlet = inlets_[source];
  calendar_.schedule(
      {now_ + draw(inlet.every, inlet.gaps, now_ - inlet.last), Kind::arrived, source});
}

void Floor::arrive(std::uint32_t source) {
  Inlet& inlet = inlets_[source];
  inlet.last = now_;
  schedule_arrival(source);
  const std::uint32_t store = choose(layout_->sources[source].to, inlet.routes);
  if (has_room(store)) {
    ++inlet.count;
    put(store, now_);
  } else {
    ++inlet.lost;
  }
}

void Floor::set_mode(std::uint32_t machine, Mode mode) {
  Station& station = stations_[machine];
  if (mode == station.mode) return;
  stop_work(machine);
  station.mode = mode;
  station.mode_since = now_;
  schedule_mode_change(machine);
  if (mode == Mode::running) return carry_on(machine);
  set_status(station, mode == Mode::failed ? Status::failed : Status::off);
  const std::optional<std::uint32_t> aside = layout_->machines[machine].on_failure;
  if (mode == Mode::failed && aside && station.part && !station.bound_for && has_room(*aside)) {
    put(*aside, *std::exchange(station.part, std::nullopt));
  }
}

void Floor::schedule_mode_change(std::uint32_t machine) {
  calendar_.cancel(Kind::failed, machine);
  calendar_.cancel(Kind::repaired, machine);
  Station& station = stations_[machine];
  const bool running = station.mode == Mode::running;
  const auto& time =
      running ? layout_->machines[machine].uptime : layout_->machines[machine].repair;
  if (!fails_ || !time || station.mode == Mode::off) return;
  calendar_.schedule({now_ + draw(*time, station.failures, now_ - station.mode_since),
                      running ? Kind::failed : Kind::repaired, machine});
}

void Floor::set_status(Station& station, Status status) const {
  station.spent[static_cast<std::size_t>(station.status)] += now_ - station.since;
  station.status = status;
  station.since = now_;
}

/// Has a machine that is not at work do the next thing it can: pass on, resume or load.
void Floor::carry_on(std::uint32_t machine) {
  Station& station = stations_[machine];
  if (station.mode != Mode::running) return;
  if (station.bound_for) {
    if (!has_room(*station.bound_for)) return set_status(station, Status::blocked);
    const std::uint32_t store = *std::exchange(station.bound_for, std::nullopt);
    if (station.sent.size() == kMostRemembered) station.sent.erase(station.sent.begin());
    if (station.counted) station.sent.push_back(store);
    set_status(station, Status::busy);  // So that nothing on the way takes it to be waiting.
    put(store, *std::exchange(station.part, std::nullopt));
  }
  if (!station.part) return load(machine);
  set_status(station, Status::busy);
  calendar_.schedule({now_ + station.needed - station.worked, Kind::finished, machine});
}

void Floor::load(std::uint32_t machine) {
  Station& station = stations_[machine];
  const std::vector<std::uint32_t>& from = layout_->machines[machine].from;
  const auto queue =
      std::ranges::find_if(from, [&](std::uint32_t q) { return !stocks_[q].parts.empty(); });
  if (!from.empty() && queue == from.end()) {
    set_status(station, Status::idle);
    for (const std::uint32_t q : from) unblock(q);  // A queue of no places has room only now.
    return;
  }
  station.part = from.empty() ? now_ : stocks_[*queue].parts.front();
  station.worked = {};
  station.needed = draw(station.cycle, station.cycles);
  carry_on(machine);
  if (from.empty()) return;
  touch(*queue).pop_front();
  unblock(*queue);
}

void Floor::finish(std::uint32_t machine) {
  Station& station = stations_[machine];
  ++station.count;
  if (station.ahead > 0) {
    // That cycle went on a part which was passed on too early. The one in hand is still to be made.
    --station.ahead;
    station.worked = {};
    station.needed = draw(station.cycle, station.cycles);
  } else {
    station.bound_for = choose(layout_->machines[machine].to, station.routes);
  }
  carry_on(machine);
}

void Floor::stop_work(std::uint32_t machine) {
  Station& station = stations_[machine];
  if (station.status != Status::busy) return;
  calendar_.cancel(Kind::finished, machine);
  station.worked += now_ - station.since;
  set_status(station, Status::busy);
}

bool Floor::has_room(std::uint32_t store) const {
  return stocks_[store].parts.size() < stocks_[store].capacity ||
         longest_in(Status::idle, layout_->stores[store].takers);
}

std::optional<std::uint32_t> Floor::longest_in(Status status,
                                               const std::vector<std::uint32_t>& machines,
                                               std::optional<std::uint32_t> bound_for) const {
  std::optional<std::uint32_t> longest;
  for (const std::uint32_t m : machines) {
    const Station& station = stations_[m];
    if (station.status != status || station.bound_for != bound_for) continue;
    if (!longest || station.since < stations_[*longest].since) longest = m;
  }
  return longest;
}

/// A queue's parts, for changing them.
std::deque<Floor::Part>& Floor::touch(std::uint32_t queue) {
  Stock& stock = stocks_[queue];
  stock.part_seconds += static_cast<double>(stock.parts.size()) * to_seconds(now_ - stock.changed);
  stock.changed = now_;
  return stock.parts;
}

void Floor::put(std::uint32_t store, Part part) {
  if (layout_->stores[store].sink) {
    ++stocks_[store].count;
    stocks_[store].lead_seconds += to_seconds(now_ - part);
    return;
  }
  touch(store).push_back(part);
  if (const auto taker = longest_in(Status::idle, layout_->stores[store].takers)) carry_on(*taker);
  if (stocks_[store].parts.size() >= kMostQueued && !overflowed_) overflowed_ = store;
}

void Floor::unblock(std::uint32_t queue) {
  while (const auto feeder = longest_in(Status::blocked, layout_->stores[queue].feeders, queue)) {
    if (!has_room(queue)) return;
    carry_on(*feeder);
  }
}

}  // namespace twind::line
