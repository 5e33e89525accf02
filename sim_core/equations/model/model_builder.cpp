#include "sim_core/equations/model/model_builder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"
#include "sim_core/equations/compiled/diagnosis.hpp"
#include "sim_core/equations/graph/conditions.hpp"
#include "sim_core/equations/graph/derivatives.hpp"
#include "sim_core/equations/graph/program.hpp"
#include "sim_core/equations/model/bounds.hpp"

namespace twind {
namespace {

constexpr std::array kEndNames{"left", "right"};

const FieldEnd& end_of(const FieldDeclaration& field, std::size_t end) {
  return end == 0 ? field.left : field.right;
}

std::string derivative_name(const FieldDeclaration& field, int order) {
  return field.state.variable.name + "_" + field.position + (order == 2 ? field.position : "");
}

bool uses(const Syntax& syntax, const std::string& name) {
  return std::ranges::any_of(
      syntax, [&](const Term& term) { return term.is_variable() && term.token.text == name; });
}

}  // namespace

ModelBuilder::ModelBuilder(EquationModel& model)
    : model_(model),
      source_(model.source_),
      graph_(model.graph_),
      names_(model),
      longest_delay_(number(0)) {}

void ModelBuilder::build() {
  lay_grids();
  lower_starts();
  lower_definitions();
  lower_rates();
  for (const EventDeclaration& event : source_.events)
    model_.equation_events_.push_back(lower_event(event));
  model_.history_ = (source_.history ? number(*source_.history) : longest_delay_).node();
  settle_defaults();
  if (model_.state_count() > 0) graph_.blame(model_.variable(model_.first_state()).place);
  model_.meanings_ = std::make_shared<const ModelNames>(std::move(names_));
}

void ModelBuilder::lay_grids() {
  for (std::size_t i = 0; i < source_.fields.size(); ++i) {
    const FieldDeclaration& declared = source_.fields[i];
    const ModelField& field = model_.fields_[i];
    const auto lower_end = [&](const Expression& source) {
      Site site = prepare(source, {names_.units(field.name).argument});
      site.is_start = true;
      return lower_at(site);
    };
    const Grid& grid = grids_.emplace_back(
        Grid{lower_end(declared.from),
             lower_end(declared.to),
             declared.points,
             {declared.left.kind, declared.right.kind},
             [this, &field](std::size_t point) { return variable(field.points[point]); },
             [this, i](std::size_t end) { return given(i, end); }});
    checks_.push_back(
        {(number(1) - (grid.from < grid.to)).node(), declared.to.place,
         fmt::format("{} runs from {} to {}; make `from` the smaller", in_quotes(field.name),
                     in_quotes(declared.from.text), in_quotes(declared.to.text))});
  }
}

void ModelBuilder::lower_starts() {
  model_.starts_.resize(model_.state_count());
  const auto start = [&](const Declaration& state, std::span<const std::size_t> points,
                         std::optional<std::size_t> field) {
    const auto& unit = names_.units(state.variable.name).value;
    Site site = state.start ? prepare(*state.start, {unit}, field) : Site{};
    site.is_start = true;
    for (; site.point < points.size(); ++site.point) {
      if (points[site.point] >= model_.first_output()) continue;
      model_.starts_[points[site.point] - model_.first_state()] =
          (state.start ? lower_at(site) : number(state.variable.value)).node();
    }
  };
  for (const Declaration& each : source_.declarations) {
    if (each.variable.role != Role::state) continue;
    start(each, std::array{names_.find(each.variable.name)->index}, {});
  }
  for (std::size_t i = 0; i < grids_.size(); ++i) {
    start(source_.fields[i].state, model_.fields_[i].points, i);
  }
}

void ModelBuilder::define(const std::string& name, Site site, const Declaration* output) {
  if (site.source == nullptr) {
    definitions_.push_back({name, {}, Definition::Progress::done});
  } else {
    definitions_.push_back({name, site.source->place});
  }
  sites_.push_back(std::move(site));
  declarations_.push_back(output);
  results_.push_back(0);
}

/// An output hands on what its equation says of its unit, so those it reads come first.
void ModelBuilder::scale_definition(std::size_t definition) {
  Operand result = scale(sites_[definition]);
  const Declaration* output = declarations_[definition];
  if (output == nullptr) return;
  const std::string& name = output->variable.name;
  const bool is_moved = result.heat.weight != 0 && result.heat.zero != result.unit.offset;
  if (output->takes_unit && result.kind == Operand::Kind::firm) {
    std::string unit = result.unit.spelling;
    if (is_moved) unit = result.heat.zero == 0 ? "K" : "degC";
    if (is_moved && !result.unit.has_scale_of({})) unit = result.heat.zero == 0 ? "degR" : "";
    model_.variables_[names_.find(name)->index].unit = unit;
  }
  names_.imply(name, std::move(result));
}

void ModelBuilder::lower_definitions() {
  output_definitions_.resize(model_.output_count());
  for (std::size_t i = 0; i < 2 * grids_.size(); ++i) {
    const FieldDeclaration& field = source_.fields[i / 2];
    const auto& [kind, source] = end_of(field, i % 2);
    const bool is_value = kind == FieldEnd::Kind::value;
    const std::string& name = field.state.variable.name;
    const auto& unit = names_.units(is_value ? name : derivative_name(field, 1)).value;
    Site site = kind == FieldEnd::Kind::open ? Site{} : parse(source, {unit}, i / 2);
    site.point = i % 2 * (field.points - 1);
    if (is_value)
      output_definitions_[model_.fields_[i / 2].points[site.point] - model_.first_output()] = i;
    define(name + "." + kEndNames[i % 2], std::move(site));
  }
  for (const Declaration& output : source_.declarations) {
    const Variable& declared = output.variable;
    if (declared.role != Role::output) continue;
    if (!output.equation) {
      throw InputError(declared.place,
                       fmt::format(R"(the output {} has no equation; add equals = "...")",
                                   in_quotes(declared.name)));
    }
    const Meaning& meaning = *names_.find(declared.name);
    output_definitions_[meaning.index - model_.first_output()] = definitions_.size();
    define(declared.name,
           output.is_solved ? parse(as_comparison(output), {})
                            : parse(*output.equation, {meaning.units.value}),
           &output);
  }
  define_rules();
  find_loops();

  define_in_order(definitions_, [&](std::size_t i) {
    if (const auto loop = loop_of_.find(i); loop != loop_of_.end())
      return attempt_loop(loop->second);
    // The outputs that it names are plain to see. Which ends it needs shows only in lowering.
    for (const std::size_t named : named_by(i)) defined(named);
    if (missing_.empty() && !sites_[i].is_scaled) scale_definition(i);
    const std::size_t checks = model_.range_checks_.size();
    if (missing_.empty()) results_[i] = lower_definition(i).node();
    if (!missing_.empty()) model_.range_checks_.resize(checks);
    return std::exchange(missing_, {});
  });
  for (const std::size_t i : output_definitions_) model_.outputs_.push_back(results_[i]);
  for (const auto& [driven, i] : rule_definitions_) model_.value_nodes_[driven] = results_[i];
}

void ModelBuilder::define_rules() {
  for (const auto& [name, rules] : source_.rules) {
    const Meaning& meaning = *names_.find(name);
    std::optional<std::size_t> earlier;
    for (const RuleDeclaration& rule : rules) {
      Site site = parse(rule.value, {meaning.units.value});
      site.rule = &rule;
      site.driven = meaning.index;
      site.earlier = std::exchange(earlier, definitions_.size());
      rule_definitions_[meaning.index] = definitions_.size();
      define(name, std::move(site));
    }
  }
}

Symbolic ModelBuilder::lower_definition(std::size_t definition) {
  const Site& site = sites_[definition];
  const Symbolic value = lower_at(site);
  if (site.rule == nullptr || !site.driven) return value;
  const Symbolic now = node(model_.time_node());
  const Symbolic otherwise =
      site.earlier ? defined(*site.earlier) : node(model_.node_of(*site.driven));
  Symbolic begun = within_bounds(value, model_.variable(*site.driven));
  if (std::isfinite(site.rule->to)) begun = (now < number(site.rule->to)).select(begun, otherwise);
  return (now < number(site.rule->from)).select(otherwise, begun);
}

void ModelBuilder::lower_rates() {
  model_.free_rates_.assign(model_.state_count(), graph_.constant(0));
  for (const Declaration& state : source_.declarations) {
    if (state.variable.role != Role::state || !state.equation) continue;
    const Meaning& meaning = *names_.find(state.variable.name);
    const Symbolic rate = lower_at(prepare(*state.equation, {meaning.units.value, true}));
    model_.free_rates_[meaning.index - model_.first_state()] = rate.node();
  }
  for (std::size_t i = 0; i < grids_.size(); ++i) lower_field_rates(i);
  for (std::size_t state = model_.first_state(); state < model_.first_output(); ++state) {
    const std::size_t row = state - model_.first_state();
    NodeId& free = model_.free_rates_[row];
    const bool is_a_state = free >= model_.first_state() && free < model_.first_output();
    model_.disturbed_.push_back(!is_a_state && !graph_.is_constant(free, 0));
    if (model_.disturbed_.back()) {
      free = graph_.make(Operation::add, free, model_.disturbance_node(row));
    }
    const Symbolic rate = node(free);
    const Symbolic value = node(static_cast<NodeId>(state));
    model_.rates_.push_back(
        (rate.is(0) ? rate : held_at_bounds(rate, value, model_.variable(state))).node());
  }
}

void ModelBuilder::lower_field_rates(std::size_t field) {
  const FieldDeclaration& declared = source_.fields[field];
  const Variable& bounds = declared.state.variable;
  if (!declared.state.equation) return;
  Site site = prepare(*declared.state.equation, {names_.units(bounds.name).value, true}, field);
  for (std::size_t end = 0; end < 2; ++end) {
    if (end_of(declared, end).kind != FieldEnd::Kind::open) continue;
    if (!uses(site.syntax, derivative_name(declared, 2))) continue;
    throw InputError(
        bounds.place,
        fmt::format("{} has a second derivative in its rate, so it needs both ends; add "
                    "{} = {{ value = ... }}, or {{ slope = 0 }} for a closed end",
                    in_quotes(bounds.name), kEndNames[end]));
  }
  const bool is_carried = uses(site.syntax, derivative_name(declared, 1));
  for (; site.point < declared.points; ++site.point) {
    const std::size_t state = model_.fields_[field].points[site.point];
    if (state >= model_.first_output()) continue;
    if (is_carried) site.slope = carried_slope(site, field).node();
    model_.free_rates_[state - model_.first_state()] = lower_at(site).node();
  }
}

/// The rate's own derivatives in NAME_x and NAME_xx tell which way the field flows at this point,
/// and how much it diffuses.
Symbolic ModelBuilder::carried_slope(Site site, std::size_t field) {
  const Grid& grid = grids_[field];
  const NodeId central = grid.at(1, site.point).node();
  const NodeId bend = grid.at(2, site.point).node();
  const NodeId slope = site.slope.emplace(graph_.placeholder());
  const NodeId curvature = site.curvature.emplace(graph_.placeholder());
  const std::size_t checks = model_.range_checks_.size();
  const NodeId rate = lower_at(site).node();
  model_.range_checks_.resize(checks);
  const auto coefficient = [&](NodeId of) {
    const NodeId derivative = differentiate(graph_, rate, of);
    return node(graph_.substitute(graph_.substitute(derivative, slope, central), curvature, bend));
  };
  const Symbolic velocity = -coefficient(slope);
  const std::size_t end = site.point == 0 ? 0 : 1;
  const bool is_open = site.point == end * grid.last() && grid.ends[end] == FieldEnd::Kind::open;
  if (is_open && is_fixed(velocity.node())) {
    checks_.push_back(
        {(number(0) < (end == 0 ? velocity : -velocity)).node(), site.source->place,
         fmt::format("{0} flows in at its {1} end; say what enters with {1} = {{ value = ... }}",
                     in_quotes(model_.fields_[field].name), kEndNames[end])});
  }
  return grid.carried_slope(site.point, velocity, coefficient(curvature));
}

EquationEvent ModelBuilder::lower_event(const EventDeclaration& declared) {
  check_name(declared.name, declared.place);
  EquationEvent event{.name = declared.name, .place = declared.place, .stop = declared.stop};
  Symbolic condition = lower_at(prepare(declared.when, {}));
  if (!is_comparison(graph_[condition.node()].operation)) {
    condition = condition.apply(Operation::not_equal, number(0));
  }
  event.condition = condition.node();
  refuse_instants(model_, graph_, event.condition, declared.when);
  const std::size_t checks = model_.range_checks_.size();
  for (const auto& setting : declared.settings) lower_setting(setting, event);
  for (RangeCheck& check : std::span(model_.range_checks_).subspan(checks)) {
    check.outside = condition.select(node(check.outside), number(0)).node();
  }
  return event;
}

void ModelBuilder::lower_setting(const EventDeclaration::Setting& setting, EquationEvent& event) {
  const Meaning* target = names_.find(setting.state);
  const bool is_field = target && target->kind == Meaning::Kind::field && target->order == 0;
  if (!is_field && (!target || target->kind != Meaning::Kind::variable ||
                    model_.variable(target->index).role != Role::state)) {
    const auto states = model_.names().subspan(model_.first_state(), model_.state_count());
    throw InputError(setting.value.place,
                     fmt::format("the event {} sets {}, which is not a state; {}",
                                 in_quotes(event.name), in_quotes(setting.state),
                                 target ? "declare it under [states], with no rate"
                                        : suggest(setting.state, states)));
  }
  const std::vector<std::size_t> points =
      is_field ? model_.fields_[target->index].points : std::vector{target->index};
  Site site = prepare(setting.value, {target->units.value},
                      is_field ? std::optional(target->index) : std::nullopt);
  for (; site.point < points.size(); ++site.point) {
    const std::size_t state = points[site.point];
    if (state >= model_.first_output()) continue;
    event.assignments.push_back(
        {state, within_bounds(lower_at(site), model_.variable(state)).node()});
  }
}

void ModelBuilder::settle_defaults() {
  std::vector<NodeId> roots = model_.starts_;
  for (const LoadCheck& check : checks_) roots.push_back(check.broken);
  std::vector<double> registers = make_registers(graph_);
  std::ranges::copy(model_.default_values(), registers.begin());
  run(compile(graph_, roots), registers.data());
  for (const LoadCheck& check : checks_) {
    if (registers[check.broken] > 0) throw InputError(check.place, check.complaint);
  }
  for (std::size_t i = 0; i < model_.state_count(); ++i) {
    Variable& state = model_.variables_[model_.first_state() + i];
    state.value = registers[model_.starts_[i]];
    if (std::isfinite(state.value)) continue;
    throw InputError(state.place, fmt::format("the start of {} {}", in_quotes(state.name),
                                              explain(graph_, registers, model_.starts_[i])));
  }
}

}  // namespace twind
