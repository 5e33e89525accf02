#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ingest/payload/pattern_set.hpp"
#include "ingest/payload/signal_reader.hpp"

namespace twind::ingest {

/// Reads many signals that share an `each`, by what an element holds: its values lead to the
/// signals whose `where` wants them, and then its keys to those whose `field` they are. So a
/// message costs what it holds, however many signals it does not hold.
class Sieve {
 public:
  /// The reader must stay where it is.
  void add(const SignalReader& reader);

  /// As SignalReader::read for each of them.
  void read(Decoding& decoding, KnownId id) const;

 private:
  using Node = JsonDocument::Node;
  using Scope = SignalReader::Scope;
  using Readers = std::vector<const SignalReader*>;

  /// One field of `where`, and the bin that each of its values leads to.
  struct Mesh {
    const SignalReader::Test* test = nullptr;
    PatternSet texts{};
    std::map<double, std::uint32_t> numbers{};
  };

  /// The signals whose `where` has been met so far.
  struct Bin {
    std::vector<Mesh> meshes{};
    std::map<std::pair<std::string, bool>, std::size_t> mesh_at{};  ///< By field and `gives_id`.
    Readers readers{};       ///< Those with nothing more to sift by,
    std::uint32_t fork = 0;  ///< and where their fields start.
  };

  /// One step along some fields.
  struct Fork {
    const FieldPath::Step* step = nullptr;  ///< That led here.
    PatternSet keys{};                      ///< The forks for the next.
    Readers readers{};                      ///< Whose fields end here.
  };

  std::uint32_t bin_after(std::uint32_t from, const SignalReader::Test& test);
  void sift(Decoding& decoding, Scope scope, KnownId id) const;
  void follow(Decoding& decoding, const Fork& fork, Scope scope, Node node, KnownId id) const;

  Readers readers_;
  bool has_index_ = false;  ///< Some signal may point into a top-level array.
  std::vector<Bin> bins_{1};
  std::vector<Fork> forks_{1};
  mutable std::vector<std::uint32_t> open_;  ///< The bins that the element at hand has reached.
};

}  // namespace twind::ingest
