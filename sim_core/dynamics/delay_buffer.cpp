#include "sim_core/dynamics/delay_buffer.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <ranges>
#include <utility>

#include "sim_core/base/archive.hpp"

namespace twind {
namespace {

constexpr std::size_t kChunkSize = 64;
constexpr double kForgotten = std::numeric_limits<double>::quiet_NaN();

// Pieces are short where much happened. A step that spans only a few cannot skip a pulse.
constexpr std::size_t kPiecesPerStep = 4;

bool is_constant(const DelayBuffer::Piece& piece) {
  return piece.powers[1] == 0 && piece.powers[2] == 0 && piece.powers[3] == 0;
}

}  // namespace

std::size_t DelayBuffer::size() const {
  return (old_ ? old_->size() * kChunkSize : 0) + recent_.size();
}

const DelayBuffer::Piece& DelayBuffer::operator[](std::size_t index) const {
  const std::size_t old = size() - recent_.size();
  return index < old ? (*(*old_)[index / kChunkSize])[index % kChunkSize] : recent_[index - old];
}

/// How many pieces start at or before `time`.
std::size_t DelayBuffer::count_until(Duration time) const {
  const auto places = std::views::iota(std::uint32_t{0}, static_cast<std::uint32_t>(size()));
  const auto has_begun = [&](std::size_t place) { return (*this)[place].from <= time; };
  return static_cast<std::size_t>(std::ranges::partition_point(places, has_begun) - places.begin());
}

double DelayBuffer::value(double seconds) const {
  const std::size_t count = count_until(from_seconds(seconds));
  if (count == 0) return seconds <= 0 ? first_ : kForgotten;
  const auto& [from, c, jumps] = (*this)[count - 1];
  const double x = seconds - to_seconds(from);
  return c[0] + x * (c[1] + x * (c[2] + x * c[3]));
}

double DelayBuffer::slope(double seconds) const {
  const std::size_t count = count_until(from_seconds(seconds));
  if (count == 0) return 0;
  const auto& [from, c, jumps] = (*this)[count - 1];
  const double x = seconds - to_seconds(from);
  return c[1] + x * (2 * c[2] + x * 3 * c[3]);
}

Duration DelayBuffer::landmark(Duration time, bool backwards) const {
  const std::size_t count = count_until(time);
  for (std::size_t i = 0; backwards ? i < count : count + i < size(); ++i) {
    const Piece& piece = (*this)[backwards ? count - 1 - i : count + i];
    if (piece.jumps || i + 1 == kPiecesPerStep) return piece.from;
  }
  return Duration::max();
}

void DelayBuffer::add(Piece piece) {
  if (empty()) first_ = piece.powers[0];
  if (!empty() && recent_.back().from == piece.from) {
    piece.jumps |= recent_.back().jumps;
    recent_.back() = piece;
    return;
  }
  if (!empty() && is_constant(piece) && piece.powers == recent_.back().powers) return;
  if (recent_.size() == kChunkSize) {
    auto chunks = old_ ? std::make_shared<Chunks>(*old_) : std::make_shared<Chunks>();
    chunks->push_back(std::make_shared<const Chunk>(recent_));
    old_ = std::move(chunks);
    recent_.clear();
  }
  recent_.push_back(piece);
}

void DelayBuffer::forget(Duration time) {
  std::size_t dropped = 0;
  while (dropped + kChunkSize < size() &&
         ((*this)[dropped + kChunkSize].from <= time || size() - dropped > kMostPieces)) {
    dropped += kChunkSize;
  }
  if (dropped == 0) return;
  const auto first = old_->begin() + static_cast<std::ptrdiff_t>(dropped / kChunkSize);
  old_ = std::make_shared<const Chunks>(first, old_->end());
}

bool DelayBuffer::operator==(const DelayBuffer& other) const {
  bool same = first_ == other.first_ && size() == other.size();
  for (std::size_t i = 0; same && i < size(); ++i) same = (*this)[i] == other[i];
  return same;
}

void DelayBuffer::serialise(Archive& archive) {
  constexpr std::size_t kPowers = Piece().powers.size();
  std::vector<Time> from(size());
  Record::Wholes jumps(size());
  Record::Numbers powers;
  powers.reserve(kPowers * size());
  for (std::size_t i = 0; i < from.size(); ++i) {
    const Piece& piece = (*this)[i];
    from[i] = Time(piece.from);
    jumps[i] = piece.jumps ? 1 : 0;
    powers.insert(powers.end(), piece.powers.begin(), piece.powers.end());
  }
  archive.serialise("first", first_);
  archive.serialise("from", from);
  archive.serialise("jumps", jumps);
  archive.serialise("powers", powers);
  if (!archive.reading()) return;
  archive.require(!from.empty() && jumps.size() == from.size() &&
                      powers.size() == kPowers * from.size() && std::ranges::is_sorted(from),
                  "past");
  Chunks chunks;
  recent_.clear();
  for (std::size_t i = 0; i < from.size(); ++i) {
    if (recent_.size() == kChunkSize) {
      chunks.push_back(std::make_shared<const Chunk>(std::exchange(recent_, {})));
    }
    recent_.push_back({from[i].time_since_epoch(), {}, jumps[i] != 0});
    std::copy_n(&powers[kPowers * i], kPowers, recent_.back().powers.begin());
  }
  old_ = std::make_shared<const Chunks>(std::move(chunks));
}

double Past::value(std::size_t buffer, double when, double now) const {
  if (std::isnan(when) || is_future(when, now) || buffer >= buffers.size()) return kForgotten;
  if (when > 0 && is_future(now - to_seconds(kept), when)) return kForgotten;
  return buffers[buffer].value(when);
}

double Past::slope(std::size_t buffer, double when, double now) const {
  return std::isfinite(value(buffer, when, now)) ? buffers[buffer].slope(when) : 0;
}

}  // namespace twind
