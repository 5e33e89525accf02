#include "service/ahead/input_past.hpp"

#include <algorithm>
#include <cmath>

#include "sim_core/base/archive.hpp"

namespace twind::service {
namespace {

constexpr int kPointsOfAPast = 1'440;
constexpr std::size_t kPointsOfAChunk = 64;

}  // namespace

void InputPast::add(SeriesPoint sample) {
  if (!newest_.empty() && newest_.back().time >= sample.time) {
    newest_.back().value = sample.value;
    return;
  }
  if (newest_.size() >= 2 && sample.time - newest_.end()[-2].time <= kept_ / kPointsOfAPast) {
    const SeriesPoint last = newest_.back();
    newest_.pop_back();
    SeriesPoint& mean = newest_.back();
    mean.value =
        std::lerp(mean.value, last.value,
                  to_seconds(sample.time - last.time) / to_seconds(sample.time - mean.time));
  }
  newest_.push_back(sample);
  if (newest_.size() == kPointsOfAChunk + 2) close_chunk();
}

void InputPast::close_chunk() {
  Chunks chunks = chunks_ ? *chunks_ : Chunks();
  const auto end = newest_.begin() + kPointsOfAChunk;
  chunks.push_back(std::make_shared<const Series>(newest_.begin(), end));
  newest_.erase(newest_.begin(), end);
  while (chunks.size() > 1 && newest_.back().time - chunks[1]->front().time >= kept_) {
    chunks.erase(chunks.begin());
  }
  chunks_ = std::make_shared<const Chunks>(std::move(chunks));
}

Series InputPast::series() const {
  Series all;
  for (std::size_t i = 0; chunks_ && i < chunks_->size(); ++i) {
    all.insert(all.end(), (*chunks_)[i]->begin(), (*chunks_)[i]->end());
  }
  all.insert(all.end(), newest_.begin(), newest_.end());
  return all;
}

void InputPast::serialise(Archive& archive) {
  Series all = series();
  serialise_series(archive, "points", all);
  if (!archive.reading()) return;
  *this = InputPast(kept_);
  for (const SeriesPoint& point : all) {
    newest_.push_back(point);
    if (newest_.size() == kPointsOfAChunk + 2) close_chunk();
  }
}

void serialise_series(Archive& archive, std::string_view name, Series& series) {
  archive.group(name, [&](Archive& own) {
    std::vector<Time> times;
    Record::Numbers values;
    for (const auto& [time, value] : series) {
      times.push_back(time);
      values.push_back(value);
    }
    own.serialise("times", times);
    own.serialise("values", values);
    own.require(times.size() == values.size() && std::ranges::all_of(times, is_real) &&
                    std::ranges::adjacent_find(times, std::greater_equal()) == times.end() &&
                    std::ranges::all_of(values, [](double x) { return std::isfinite(x); }),
                "times");
    series.clear();
    for (std::size_t i = 0; i < times.size(); ++i) series.push_back({times[i], values[i]});
  });
}

}  // namespace twind::service
