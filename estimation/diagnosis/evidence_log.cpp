#include "estimation/diagnosis/evidence_log.hpp"

#include <algorithm>
#include <bit>

#include "estimation/diagnosis/hypothesis_tests.hpp"
#include "estimation/health/sensor_health.hpp"
#include "sim_core/kernel/sample_packing.hpp"

namespace twind::estimation {
namespace {

// A twin keeps between one and two segments. A young one's are short, so that its anchor is not one
// from before it had found its feet.
constexpr std::int64_t kStampsOfASegment = 128;
constexpr std::int64_t kStampsOfAFirstSegment = 2;
constexpr std::size_t kExhibitsOfASegment = 2048;

// An episode is looked at this many stamps after a mismatch, and then ever more seldom.
constexpr std::int64_t kStampsOfAFirstLook = 8;
constexpr std::int64_t kStampsOfAnEpisode = 4096;
constexpr std::size_t kExhibitsOfAnEpisode = 32'768;
constexpr std::size_t kMostLooks = 64;

std::shared_ptr<const Evidence> nothing_to_weigh(int episode) {
  auto evidence = std::make_shared<Evidence>();
  evidence->episode = episode;
  return evidence;
}

}  // namespace

struct EvidenceLog::Block {
  std::shared_ptr<const Block> before;
  Page page;
};

struct EvidenceLog::Kept final : Evidence {
  std::shared_ptr<const Findings> weigh(const Findings* earlier) const override {
    std::vector<const Segment*> segments;
    for (const Segment* one = &newest; one != nullptr; one = one->before.get()) {
      segments.insert(segments.begin(), one);
    }
    EpisodeLog episode_log{*design, *segments.front()->anchor, {}, looks};
    for (const Segment* one : segments) one->append_to(episode_log.logged);
    return test_hypotheses(episode_log, earlier);
  }

  const FilterDesign* design = nullptr;
  Segment newest;
  std::vector<Look> looks;
};

void EvidenceLog::Segment::append_to(std::vector<LoggedSample>& logged) const {
  std::vector<const Page*> pages{&tail};
  for (const Block* block = blocks.get(); block != nullptr; block = block->before.get())
    pages.push_back(&block->page);
  Sample next;
  for (; !pages.empty(); pages.pop_back()) {
    const Page& page = *pages.back();
    for (const std::uint8_t* bytes = page.bytes.data(); bytes != page.bytes.data() + page.used;) {
      bytes = unpack(bytes, next);
      logged.push_back(
          {next.time, next.value, next.signal, static_cast<LoggedSample::Kind>(next.kind)});
    }
  }
}

bool EvidenceLog::close_stamp(Time next) {
  if (std::exchange(read_, false)) ++stamps_;
  if (open_) {
    const bool full = stamps_ - opened_at_ >= kStampsOfAnEpisode ||
                      earlier_exhibits_ + segment_.size >= kExhibitsOfAnEpisode;
    if (full || stamps_ >= next_look_) {
      evidence_ = look();
      open_ = !full && static_cast<const Kept&>(*evidence_).looks.size() < kMostLooks;
      next_look_ = stamps_ + std::max(kStampsOfAFirstLook, (stamps_ - mismatch_at_) / 2);
    }
  } else if (stamps_ == opened_at_ + 2 * kStampsOfAnEpisode && evidence_) {
    evidence_ = nothing_to_weigh(evidence_->episode);
  }
  stamp_ = next;
  // An anchor costs a copy of every sensor's record, and each sensor may have stamps of its own.
  const std::int64_t longest =
      std::max<std::int64_t>(kStampsOfASegment, std::ssize(design_->fused));
  const std::int64_t length = std::clamp(anchored_at_ / 2, kStampsOfAFirstSegment, longest);
  return stamps_ - anchored_at_ >= length || segment_.size >= kExhibitsOfASegment;
}

void EvidenceLog::drop_anchor(const Belief& belief, const SilentInputs& inputs,
                              const SensorHealth& health) {
  auto anchor = std::make_shared<Anchor>(Anchor{{.context = belief.context,
                                                 .covariance = belief.covariance,
                                                 .drift = belief.drift,
                                                 .errors = belief.errors,
                                                 .decay = belief.decay,
                                                 .sizes = belief.sizes,
                                                 .dead_zone = belief.dead_zone},
                                                inputs});
  anchor->sensors.reserve(design_->fused.size());
  for (std::size_t i = 0; i < design_->fused.size(); ++i) {
    const SensorHealth::Record& own = health[i];
    anchor->sensors.push_back(
        {own.averaged > 0 ? std::max(own.nis * own.episode.stretch(), 1.0) : 0,
         own.repeats.rounding()});
  }
  if (!open_) segment_.before.reset();
  earlier_exhibits_ = (open_ ? earlier_exhibits_ : 0) + segment_.size;
  auto before = segment_.anchor ? std::make_shared<const Segment>(std::move(segment_)) : nullptr;
  segment_ = {.anchor = std::move(anchor), .before = std::move(before)};
  anchored_at_ = stamps_;
}

void EvidenceLog::add(const Sample& sample, LoggedSample::Kind kind) {
  const LoggedSample entry{sample.time, sample.value, sample.signal, kind};
  read_ = read_ || entry.is_reading();
  if (!segment_.anchor || segment_.size >= kExhibitsOfAnEpisode) return;
  constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
  fingerprint_ = (std::rotl(fingerprint_, 29) ^ std::bit_cast<std::uint64_t>(sample.value)) * kOdd +
                 static_cast<std::uint64_t>(sample.time.time_since_epoch().count());
  std::array<std::uint8_t, kLongestPackedSample> code{};
  std::uint8_t* const end =
      pack({sample.time, static_cast<SampleKind>(kind), sample.signal, sample.value},
           std::exchange(segment_.last, sample.time), code.data());
  Page& tail = segment_.tail;
  if (end - code.data() > std::ssize(tail.bytes) - tail.used) {
    segment_.blocks = std::make_shared<const Block>(Block{std::move(segment_.blocks), tail});
    tail.used = 0;
  }
  tail.used = static_cast<std::uint8_t>(std::copy(code.data(), end, &tail.bytes[tail.used]) -
                                        tail.bytes.data());
  ++segment_.size;
}

void EvidenceLog::note_mismatch() {
  if (!segment_.anchor) return;
  if (!std::exchange(open_, true)) {
    if (segment_.before && segment_.before->before) {  // The last episode has only just ended.
      auto alone = std::make_shared<Segment>(*segment_.before);
      alone->before.reset();
      earlier_exhibits_ = alone->size;
      segment_.before = std::move(alone);
    }
    evidence_ = nothing_to_weigh(evidence_ ? evidence_->episode + 1 : 1);
    opened_at_ = stamps_;
    next_look_ = stamps_ + kStampsOfAFirstLook;
  }
  mismatch_ = stamp_;
  mismatch_at_ = stamps_;
  next_look_ = std::min(next_look_, stamps_ + kStampsOfAFirstLook);
}

void EvidenceLog::start_anew() {
  segment_ = {};
  anchored_at_ = 0;
  open_ = false;
}

std::shared_ptr<const Evidence> EvidenceLog::evidence(bool up_to_now) const {
  return up_to_now && open_ && evidence_->fingerprint != fingerprint_ ? look() : evidence_;
}

std::shared_ptr<const Evidence> EvidenceLog::look() const {
  auto kept = std::make_shared<Kept>();
  kept->episode = evidence_->episode;
  kept->time = stamp_;
  kept->fingerprint = fingerprint_;
  kept->design = design_;
  kept->newest = segment_;
  if (const auto* last = dynamic_cast<const Kept*>(evidence_.get())) kept->looks = last->looks;
  kept->looks.push_back({earlier_exhibits_ + segment_.size, stamp_, mismatch_, fingerprint_});
  kept->mismatch = kept->looks.front().mismatch;
  return kept;
}

}  // namespace twind::estimation
