#pragma once

#include <array>
#include <deque>
#include <optional>
#include <vector>

#include "sim_core/kernel/calendar.hpp"
#include "sim_core/line/layout.hpp"

namespace twind::line {

enum class Status { idle, busy, blocked, failed, off };
inline constexpr std::array kStatusWords{"idle", "busy", "blocked", "failed", "off"};

/// What a machine is told to be. Whether a running one is idle, busy or blocked is up to the line.
enum class Mode { running, failed, off };
inline constexpr std::array kModeWords{"running", "failed", "off"};

/// Where every part of a line is, and what is due to happen. Plain data: a copy has the same
/// future.
///
/// Parts are conserved: those that entered, plus the adjustments, are in progress or in a sink.
class Floor {
 public:
  /// A part is known by when it entered the line.
  using Part = Time;

  struct Stock {
    std::deque<Part> parts;  ///< Of a queue, oldest first.
    std::size_t capacity = 0;
    Time changed{};
    double part_seconds = 0;  ///< Its length, integrated up to `changed`.
    std::int64_t count = 0;   ///< Of a sink: the parts it has taken,
    double lead_seconds = 0;  ///< and the sum of their lead times.
  };

  struct Inlet {
    Distribution every;
    Random gaps{}, routes{};
    Time last{};
    std::int64_t count = 0, lost = 0;  ///< Parts that entered, and that met a full queue.
  };

  struct Station {
    Distribution cycle;
    Random cycles{}, routes{}, failures{};
    Mode mode = Mode::running;
    Time mode_since{};
    Status status = Status::idle;
    Time since{};
    std::array<Duration, kStatusWords.size()> spent{};  ///< Up to `since`.
    std::optional<Part> part{};
    std::optional<std::uint32_t> bound_for{};  ///< Set once the part is finished.
    Duration worked{}, needed{};               ///< On the part, up to `since`; and in all.
    std::int64_t count = 0;                    ///< Parts finished.
    std::int64_t ahead = 0;  ///< Parts passed on that the real machine has yet to finish.
    bool counted = false;    ///< A counter corrects it, so it remembers where its parts have gone:
    std::vector<std::uint32_t> sent{};  ///< the latest of those since that counter's last reading.
  };

  /// An empty line at `start`, whose machines fail only when told. `layout` must outlive it.
  Floor(const Layout& layout, std::uint64_t luck, Time start);

  /// Draws the future again from new streams, given the time that each thing has already taken,
  /// and lets machines fail and be repaired by chance. With `average`, every time is its mean.
  void imagine(Random luck, bool average = false);

  /// Lets machines fail and be repaired by chance, and changes nothing else.
  void allow_failures();

  /// Runs the events up to and including `until`. After each, `after()` says whether to go on.
  template <class After>
  void run(Time until, After after) {
    while (calendar_.next_time() <= until) {
      calendar_.run(calendar_.next_time(), [this](const Event& event) { handle(event); });
      if (!after()) return;
    }
    now_ = std::max(now_, until);
  }
  void run(Time until) {
    run(until, [] { return true; });
  }

  /// Moves to a time before which nothing is due, ahead of that instant's own events.
  void arrive_at(Time time) { now_ = time; }

  void set_mode(std::uint32_t machine, Mode mode);
  void postpone_repair(std::uint32_t machine) { calendar_.cancel(Kind::repaired, machine); }
  void set_cycle(std::uint32_t machine, double mean);
  void set_gap(std::uint32_t source, double mean);
  void set_capacity(std::uint32_t queue, std::size_t capacity);

  /// Brings the parts that a machine has finished, or that wait in a queue, to a known number.
  void correct_count(std::uint32_t machine, std::int64_t count);
  void correct_length(std::uint32_t queue, std::size_t length);

  const Layout& layout() const { return *layout_; }
  Time start() const { return start_; }
  Time now() const { return now_; }
  const std::vector<Stock>& stocks() const { return stocks_; }
  const std::vector<Inlet>& inlets() const { return inlets_; }
  const std::vector<Station>& stations() const { return stations_; }

  /// Parts that corrections have added, less those that they have removed.
  std::int64_t adjusted() const { return adjusted_; }

  /// The first queue to have reached kMostQueued, if one has.
  std::optional<std::uint32_t> overflowed() const { return overflowed_; }

  /// As State::keep, for a floor whose machines fail only when told. To read, it must be new, and
  /// start at the time that the saved one had reached. `declared` is the floor as its files make
  /// it.
  void serialise(Archive& archive, const Floor& declared);

 private:
  // At one instant a machine frees its place before a new part asks for one.
  enum class Kind : std::uint8_t { finished, repaired, failed, arrived };
  using Event = Calendar<Kind>::Event;

  static constexpr std::size_t kMostRemembered = 1000;

  void seed(Random luck);
  void draw_again(Random luck);
  Duration draw(const Distribution& time, Random& random, Duration elapsed = {}) const;
  void handle(const Event& event);
  void schedule_arrival(std::uint32_t source);
  void arrive(std::uint32_t source);
  void schedule_mode_change(std::uint32_t machine);
  void set_status(Station& station, Status status) const;

  void carry_on(std::uint32_t machine);
  void load(std::uint32_t machine);
  void finish(std::uint32_t machine);
  void stop_work(std::uint32_t machine);

  bool has_room(std::uint32_t store) const;
  std::optional<std::uint32_t> longest_in(Status status, const std::vector<std::uint32_t>& machines,
                                          std::optional<std::uint32_t> bound_for = {}) const;
  std::deque<Part>& touch(std::uint32_t queue);
  void put(std::uint32_t store, Part part);
  void unblock(std::uint32_t queue);

  void hurry(std::uint32_t machine);
  void take_back(std::uint32_t machine);

  void serialise_inlet(Archive& archive, std::uint32_t source, const Inlet& declared);
  void serialise_stock(Archive& archive, std::uint32_t store, const Stock& declared);
  void serialise_station(Archive& archive, std::uint32_t machine, const Station& declared);

  const Layout* layout_;
  Time start_, now_;
  Calendar<Kind> calendar_;
  std::vector<Stock> stocks_;
  std::vector<Inlet> inlets_;
  std::vector<Station> stations_;
  std::int64_t adjusted_ = 0;
  std::optional<std::uint32_t> overflowed_;
  bool fails_ = false, average_ = false;
};

}  // namespace twind::line
