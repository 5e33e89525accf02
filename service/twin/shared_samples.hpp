#pragma once

#include <memory>
#include <vector>

#include "sim_core/kernel/sample.hpp"

namespace twind::service {

/// A queue of samples that is cheap to copy: all but the latest are in blocks that copies share.
class SharedSamples {
 public:
  std::size_t size() const { return blocks_.size() * kBlock + tail_.size() - dropped_; }

  const Sample& operator[](std::size_t index) const {
    const std::size_t block = (dropped_ + index) / kBlock;
    return (block < blocks_.size() ? *blocks_[block] : tail_)[(dropped_ + index) % kBlock];
  }

  std::vector<Sample> from(std::size_t index) const {
    std::vector<Sample> samples;
    samples.reserve(size() - index);
    for (; index < size(); ++index) samples.push_back((*this)[index]);
    return samples;
  }

  void push_back(const Sample& sample) {
    tail_.push_back(sample);
    if (tail_.size() < kBlock) return;
    blocks_.push_back(std::make_shared<const std::vector<Sample>>(std::move(tail_)));
    tail_.clear();
  }

  void drop_first(std::size_t count) {
    dropped_ += count;
    blocks_.erase(blocks_.begin(),
                  blocks_.begin() + static_cast<std::ptrdiff_t>(dropped_ / kBlock));
    dropped_ %= kBlock;
    if (!blocks_.empty()) return;
    tail_.erase(tail_.begin(), tail_.begin() + static_cast<std::ptrdiff_t>(dropped_));
    dropped_ = 0;
  }

 private:
  static constexpr std::size_t kBlock = 256;

  std::vector<std::shared_ptr<const std::vector<Sample>>> blocks_;
  std::vector<Sample> tail_;
  std::size_t dropped_ = 0;  ///< From the first block.
};

}  // namespace twind::service
