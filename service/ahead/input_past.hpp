#pragma once

#include <memory>
#include <vector>

#include "sim_core/kernel/series.hpp"

namespace twind {
class Archive;
}  // namespace twind

namespace twind::service {

/// The latest stretch of one input, in bounded memory. Samples that come closer together than a
/// 1,440th of it are kept as their mean over time. Copies share all but the newest few points.
class InputPast {
 public:
  explicit InputPast(Duration kept) : kept_(kept) {}

  /// In time order.
  void add(SeriesPoint sample);

  /// It ends with the newest sample, as that came.
  Series series() const;

  void serialise(Archive& archive);

 private:
  using Chunks = std::vector<std::shared_ptr<const Series>>;

  void close_chunk();

  Duration kept_;
  std::shared_ptr<const Chunks> chunks_;
  Series newest_;
};

/// Saves points, or reads those that were saved in order.
void serialise_series(Archive& archive, std::string_view name, Series& series);

}  // namespace twind::service
