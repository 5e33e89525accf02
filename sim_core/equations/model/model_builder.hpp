#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sim_core/equations/model/grid.hpp"
#include "sim_core/equations/model/model_names.hpp"
#include "sim_core/equations/model/output_order.hpp"

namespace twind {

/// The most terms in all expressions, where those of a field count once for each point.
inline constexpr std::size_t kMostTerms = 5'000'000;

/// Turns a model's source into its graph. model_builder.cpp goes through the parts of the model,
/// and model_terms.cpp gives the names in their expressions a meaning.
class ModelBuilder {
 public:
  /// The model has its source and variables.
  explicit ModelBuilder(EquationModel& model);
  void build();

 private:
  /// An expression that is parsed and scaled, and where it is being lowered.
  struct Site {
    const Expression* source = nullptr;
    Syntax syntax{};
    Wanted wanted{};
    bool is_scaled = false;
    std::optional<std::size_t> field{};  ///< The field that it belongs to, and the point of that.
    std::size_t point = 0;
    bool is_start = false;  ///< It may use only parameters.

    /// Of a rule: when it holds, the variable that it drives, and the definition of any rule
    /// before.
    const RuleDeclaration* rule = nullptr;
    std::optional<std::size_t> driven{}, earlier{};

    /// Take the place of the field's own derivatives.
    std::optional<NodeId> slope{}, curvature{};
  };

  /// The load fails if `broken` is true with the default parameters.
  struct LoadCheck {
    NodeId broken;
    Place place;
    std::string complaint;
  };

  /// What a node is computed from, beside parameters.
  struct Sources {
    bool time = false, any = false;
  };

  /// Definitions that depend on each other, and are solved together.
  struct Loop {
    std::vector<std::size_t> unknowns, others;
  };

  // model_solutions.cpp
  bool is_unknown(std::size_t definition) const;
  std::vector<std::size_t> named_by(std::size_t definition) const;
  void find_loops();
  std::vector<std::size_t> attempt_loop(std::size_t index);
  void lower_loop(const Loop& loop);
  std::vector<NodeId> lower_loop_at(const Loop& loop, std::span<const NodeId> unknowns);
  void check_solvable(const Loop& loop, std::span<const NodeId> residuals,
                      std::span<const NodeId> unknowns) const;

  void lay_grids();
  void lower_starts();
  void lower_definitions();
  void define(const std::string& name, Site site, const Declaration* output = nullptr);
  void scale_definition(std::size_t definition);
  void define_rules();
  Symbolic lower_definition(std::size_t definition);
  void lower_rates();
  void lower_field_rates(std::size_t field);
  Symbolic carried_slope(Site site, std::size_t field);
  EquationEvent lower_event(const EventDeclaration& declared);
  void lower_setting(const EventDeclaration::Setting& setting, EquationEvent& event);
  void settle_defaults();

  Site parse(const Expression& source, Wanted wanted, std::optional<std::size_t> field = {}) const;
  Operand scale(Site& site);
  const Expression& as_comparison(const Declaration& output);
  void scale_equation(Site& site);
  Site prepare(const Expression& source, Wanted wanted, std::optional<std::size_t> field = {});
  Symbolic lower_at(const Site& site);
  std::optional<Symbolic> resolve(const Site& site, const Term& term,
                                  std::span<const NodeId> operands);
  Symbolic variable(std::size_t index);
  Symbolic defined(std::size_t definition);
  Symbolic given(std::size_t field, std::size_t end);
  Symbolic recall(const Site& site, const Token& token, std::size_t variable, Symbolic when);
  std::optional<Symbolic> fixed_delay(NodeId when);
  Symbolic table(const Site& site, std::size_t index, std::span<const NodeId> arguments);
  Symbolic field_here(const Site& site, const Token& token, const Meaning& meaning);
  Symbolic field_at(const Site& site, const Token& token, const Meaning& meaning,
                    Symbolic position);

  Symbolic node(NodeId id) { return {graph_, id}; }
  Symbolic number(double value) { return node(graph_.constant(value)); }
  Sources sources_of(NodeId id);
  bool is_fixed(NodeId id) { return !sources_of(id).any; }
  void warn(const std::string& warning);

  EquationModel& model_;
  const ModelSource& source_;
  Graph& graph_;
  ModelNames names_;
  std::vector<Grid> grids_;

  // Two definitions for each field, its ends, then the declared outputs, and then any rules.
  std::vector<Definition> definitions_;
  std::vector<Site> sites_;
  std::vector<const Declaration*> declarations_;  ///< Null for the end of a field.
  std::vector<NodeId> results_;
  std::vector<std::size_t> output_definitions_;
  std::map<std::size_t, std::size_t> rule_definitions_;  ///< The last of each variable with any.
  std::vector<std::size_t> missing_;  ///< What the present attempt has had to do without.
  std::vector<Loop> loops_;
  std::map<std::size_t, std::size_t> loop_of_;  ///< By definition.
  std::optional<std::size_t> lowering_loop_;
  std::deque<Expression> comparisons_;  ///< The equations of unknowns, with `==`.
  bool reading_anywhere_ = false;       ///< A field is being read at a position that may change.

  std::vector<LoadCheck> checks_;
  std::vector<Sources> sources_;
  std::set<std::string> warned_;
  Symbolic longest_delay_;
  std::size_t terms_ = 0;
};

}  // namespace twind
