#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim_core/base/wrap.hpp"
#include "sim_core/kernel/state.hpp"

namespace twind {

/// One entry of a Report's values.
struct Quantity {
  std::string name;
  std::string unit;
  std::string role;       ///< "input", "state", "output" or "parameter".
  bool estimated = true;  ///< Has an sd, and a column in `twind estimate`.

  /// Of a status or a name: its values are positions among these, and it is not `estimated`.
  std::vector<std::string> words{};

  std::optional<Wrap> wrap{};  ///< Of an angle. A Report has it within that turn.
  std::string description{};

  double shown(double value) const { return wrap ? (*wrap)(value) : value; }

  /// How far `a` is above `b`; of an angle, the short way round.
  double difference(double a, double b) const { return wrap ? wrap->nearest(a - b, 0) : a - b; }

  const std::string& word(double value) const { return words.at(static_cast<std::size_t>(value)); }
};

/// One entry of a Report's signals. A Sample's `signal` is its position.
struct Channel {
  std::string name;
  SampleKind kind = SampleKind::input;
  std::size_t quantity = 0;   ///< What it feeds or measures.
  bool reference = false;     ///< Plotted and scored, never fused.
  bool optional = false;      ///< Nothing is amiss while it has not reported.
  bool filtered = false;      ///< A sensor that a filter fuses, and so has a noise and a nis.
  bool interpolated = false;  ///< An input that moves in a straight line between its samples.
};

/// What the settings with one `signal` act on.
struct Settable {
  std::string name;
  std::uint32_t signal = 0;
  std::vector<std::string> words{};  ///< If there are any, a value is a position among them.
  std::string unit{};
  std::optional<double> value{};  ///< As the files give it, if it is a number that states hold.
  bool whole = false;             ///< It counts something.
  bool takes_rule = false;        ///< In a plan, text for it is a Rule.
  std::string description{};
};

/// A model's places, and the ways between them, for a client to draw. Most kinds have none.
struct Flow {
  struct Node {
    std::string name, kind;
    std::optional<std::int64_t> capacity{};
  };
  struct Link {
    std::string from, to;
    double chance = 1;
    bool on_failure = false;
  };

  std::vector<Node> nodes;
  std::vector<Link> links;
};

/// What sets one asset of a fleet apart from the rest.
struct Asset {
  std::string id;
  std::map<std::string, double> parameters{};
};

/// A kind of twin: the constant part that a whole fleet shares. It must outlive its states.
class Blueprint {
 public:
  virtual ~Blueprint() = default;

  /// A state that has taken no sample yet.
  virtual std::unique_ptr<State> make_state(const Asset& asset) const = 0;

  /// The sample that makes a value so, in a live state or in a plan. Throws InputError for an
  /// unknown name, an output, or a value that it cannot have.
  virtual Sample setting(const std::string& name, const std::variant<double, std::string>& value,
                         Time time) const = 0;

  /// The sample that starts a live state afresh.
  virtual Sample reset(Time time) const = 0;

  /// For a kind that runs by its own events, the sample that starts it without waiting for a
  /// signal.
  virtual std::optional<Sample> launch(Time /*time*/) const { return std::nullopt; }

  bool runs_by_itself() const { return launch({}).has_value(); }

  std::string kind_name;        ///< A stored word: no state goes on from one of another kind.
  bool routine_events = false;  ///< Its own events are part of normal running, not trouble.
  Flow flow;
  std::vector<Quantity> quantities;
  std::vector<Channel> channels;
  std::vector<Settable> settables;  ///< Other than the reset and the launch.
};

}  // namespace twind
