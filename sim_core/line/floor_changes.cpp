// What plans and readings do to a floor. Each leaves it as consistent as its own events do.

#include <algorithm>

#include "sim_core/line/floor.hpp"

namespace twind::line {

void Floor::set_cycle(std::uint32_t machine, double mean) {
  Station& station = stations_[machine];
  const double stretch = mean / station.cycle.mean();
  station.cycle = layout_->machines[machine].cycle.with_mean(mean);
  if (!station.part || station.bound_for) return;
  stop_work(machine);
  station.worked = from_seconds(stretch * to_seconds(station.worked));
  station.needed = from_seconds(stretch * to_seconds(station.needed));
  carry_on(machine);
}

void Floor::set_gap(std::uint32_t source, double mean) {
  inlets_[source].every = layout_->sources[source].every.with_mean(mean);
  calendar_.cancel(Kind::arrived, source);
  schedule_arrival(source);
}

// Parts beyond a smaller capacity stay where they are, and the queue is full until they have gone.
void Floor::set_capacity(std::uint32_t queue, std::size_t capacity) {
  stocks_[queue].capacity = capacity;
  unblock(queue);
}

void Floor::correct_count(std::uint32_t machine, std::int64_t count) {
  while (stations_[machine].count < count) hurry(machine);
  while (stations_[machine].count > count) take_back(machine);
  stations_[machine].counted = true;
  stations_[machine].sent.clear();
}

/// The real machine has finished one more part than this one.
void Floor::hurry(std::uint32_t machine) {
  Station& station = stations_[machine];
  if (station.ahead > 0) {
    --station.ahead;
    ++station.count;
    return;
  }
  if (station.bound_for) {  // Its last part did leave, though there is no room for it here.
    station.part = std::nullopt;
    station.bound_for = std::nullopt;
    --adjusted_;
    carry_on(machine);
  }
  if (!station.part) {  // It had a part that the line knew nothing of.
    station.part = now_;
    ++adjusted_;
  }
  stop_work(machine);
  finish(machine);
}

/// The real machine has finished one part fewer.
void Floor::take_back(std::uint32_t machine) {
  Station& station = stations_[machine];
  --station.count;
  if (station.bound_for) {
    station.bound_for = std::nullopt;
    station.worked = {};
    return carry_on(machine);
  }
  if (station.sent.empty()) {
    ++station.ahead;
    return;
  }
  const Machine& plan = layout_->machines[machine];
  const std::uint32_t store = station.sent.back();
  station.sent.pop_back();
  Stock& stock = stocks_[store];
  Part part;
  if (stock.count > 0) {
    const double lead = stock.lead_seconds / static_cast<double>(stock.count--);
    stock.lead_seconds -= lead;
    part = now_ - from_seconds(lead);
  } else if (!stock.parts.empty()) {
    part = stock.parts.back();
    touch(store).pop_back();
  } else {
    ++station.ahead;  // It has gone further, so the machine works a cycle for nothing instead.
    return;
  }
  if (!plan.from.empty() && has_room(plan.from.back())) {
    put(plan.from.back(), part);
  } else {
    --adjusted_;
  }
  unblock(store);
}

// Idle machines take from a queue that is filled, and blocked ones refill one that is emptied, so
// this may take a few more parts than the difference.
void Floor::correct_length(std::uint32_t queue, std::size_t length) {
  length = std::min(length, stocks_[queue].capacity);
  while (stocks_[queue].parts.size() < length) {
    ++adjusted_;
    put(queue, now_);
  }
  while (stocks_[queue].parts.size() > length) {
    --adjusted_;
    touch(queue).pop_back();
    unblock(queue);
  }
}

}  // namespace twind::line
