#pragma once

#include <array>
#include <memory>
#include <vector>

#include "estimation/diagnosis/episode_log.hpp"
#include "sim_core/kernel/state.hpp"

namespace twind::estimation {

class SensorHealth;

/// Keeps a filter's latest samples, and the belief before them, so that a mismatch can be diagnosed
/// (docs/reference/diagnosis.md). It is part of the state, so a rollback corrects it. Copies share
/// all but the last few samples.
class EvidenceLog {
 public:
  /// One that keeps nothing.
  EvidenceLog() = default;
  explicit EvidenceLog(const FilterDesign& design)
      : design_(design.fused.empty() ? nullptr : &design) {}

  /// Before each sample. If it is true, drop_anchor() must come next.
  bool pass_to(Time time) { return design_ != nullptr && time != stamp_ && close_stamp(time); }
  void drop_anchor(const Belief& belief, const SilentInputs& inputs, const SensorHealth& health);

  void add(const Sample& sample, LoggedSample::Kind kind);
  void note_mismatch();

  /// Someone has changed the twin, so what came before says nothing of what follows.
  void start_anew();

  /// As State::evidence.
  std::shared_ptr<const Evidence> evidence(bool up_to_now) const;

 private:
  /// Logged samples, packed as those of a journal are.
  struct Page {
    std::array<std::uint8_t, 151> bytes{};
    std::uint8_t used = 0;
  };

  struct Block;
  struct Kept;

  /// The samples from one anchor on.
  struct Segment {
    std::shared_ptr<const Anchor> anchor{};
    std::shared_ptr<const Block> blocks{};  ///< The newest first.
    Page tail{};
    Time last{};  ///< The stamp of the newest.
    std::size_t size = 0;
    std::shared_ptr<const Segment> before{};

    void append_to(std::vector<LoggedSample>& logged) const;
  };

  bool close_stamp(Time next);
  std::shared_ptr<const Evidence> look() const;

  const FilterDesign* design_ = nullptr;
  Segment segment_;
  std::shared_ptr<const Evidence> evidence_;
  std::uint64_t fingerprint_ = 0;
  Time stamp_ = kDawn;
  bool read_ = false;  ///< That stamp has had a reading. Only such stamps are counted.
  std::int64_t stamps_ = 0, anchored_at_ = 0;

  // Of the latest episode.
  bool open_ = false;
  Time mismatch_{};
  std::size_t earlier_exhibits_ = 0;  ///< In the segments before this one.
  std::int64_t opened_at_ = 0, mismatch_at_ = 0, next_look_ = 0;
};

}  // namespace twind::estimation
