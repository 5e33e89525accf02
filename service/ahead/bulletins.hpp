#pragma once

#include <memory>
#include <string>
#include <vector>

#include "service/twin/twin_spec.hpp"
#include "service/twin/usual_gap.hpp"
#include "sim_core/kernel/series.hpp"

namespace twind::service {

/// The most points that are kept of one topic. The furthest go first.
inline constexpr std::size_t kMostBulletinPoints = 10'000;

/// One message's readings of an input's future. Its times are on the wall clock.
struct BulletinIssue {
  std::size_t ahead = 0;  ///< Its place in aheads_of().
  std::string id{};       ///< Empty if it is for every twin of the file.
  Time arrival{};
  bool retained = false;
  Series points{};
};

/// What a topic has said of an input's future.
struct Bulletin {
  Series latest;       ///< An issue replaces what was known of the times that it spans.
  Series day_ahead;    ///< The same, but nothing is replaced within a day of coming true.
  UsualGap issues;     ///< Their arrivals, a minute or more apart.
  Time heard = kDawn;  ///< The arrival of the newest.

  void take(const BulletinIssue& issue);
  void serialise(Archive& archive);
};

/// The bulletins of one twin. They depend on when messages came, so they are no part of its state.
class Bulletins {
 public:
  /// The spec must outlive it.
  explicit Bulletins(const TwinSpec& spec);

  /// Of an ahead that is a topic.
  const Bulletin& of(std::size_t ahead) const { return *all_[ahead]; }
  void take(const BulletinIssue& issue) { all_[issue.ahead]->take(issue); }

  /// From now on, those of topics with no id are the very ones of `common`, which first takes over
  /// any that are newer here.
  void share(Bulletins& common);

  void serialise(Archive& archive);

 private:
  const TwinSpec* spec_;
  std::vector<std::shared_ptr<Bulletin>> all_;
};

}  // namespace twind::service
