#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"
#include "sim_core/equations/graph/lowering.hpp"
#include "sim_core/equations/model/bounds.hpp"
#include "sim_core/equations/model/model_builder.hpp"

namespace twind {
namespace {

constexpr double kUsualHistory = 60;  // seconds, for a delay that varies
constexpr double kRoomToLearn = 2;    // times a delay that is computed from parameters
constexpr double kEndSlack = 1e-9;    // of a spacing

/// Sets Term::as_shown, going from each operator down to its operands.
void mark_shown(Syntax& syntax, const ModelNames& names) {
  constexpr std::array kComparisons{"<", "<=", ">", ">=", "==", "!=", "floor", "ceil", "round"};
  std::vector<bool> pending{false};
  for (auto term = syntax.rbegin(); term != syntax.rend(); ++term) {
    const std::string& text = term->token.text;
    const Meaning* named = term->token.kind == Token::Kind::name ? names.find(text) : nullptr;
    term->as_shown = pending.back();
    pending.pop_back();
    const bool is_periodic = text == "sin" || text == "cos" || text == "tan";
    const bool shows =
        named ? named->kind == Meaning::Kind::table
              : std::ranges::count(kComparisons, text) > 0 || (term->as_shown && !is_periodic);
    pending.insert(pending.end(), term->operand_count, shows);
  }
}

}  // namespace

ModelBuilder::Site ModelBuilder::parse(const Expression& source, Wanted wanted,
                                       std::optional<std::size_t> field) const {
  Syntax syntax;
  for (Term& term : parse_expression(source)) {
    const Meaning* called = term.operand_count == 1 ? names_.find(term.token.text) : nullptr;
    const bool is_present = called && called->kind == Meaning::Kind::variable &&
                            !term.at_position && term.token.kind == Token::Kind::name &&
                            syntax.back().is_variable() && syntax.back().token.text == "t" &&
                            !names_.find("t");
    if (is_present) {  // x(t) is x.
      syntax.pop_back();
      term.operand_count = 0;
    }
    syntax.push_back(std::move(term));
  }
  mark_shown(syntax, names_);
  return {
      .source = &source, .syntax = std::move(syntax), .wanted = std::move(wanted), .field = field};
}

Operand ModelBuilder::scale(Site& site) {
  NameUnits position;
  if (site.field) position.value = names_.units(model_.fields_[*site.field].name).argument;
  const auto units_of = [&](const std::string& name) -> const NameUnits* {
    if (const Meaning* meaning = names_.find(name)) return &meaning->units;
    return site.field && name == source_.fields[*site.field].position ? &position : nullptr;
  };
  CheckedSyntax checked = check_units(site.syntax, *site.source, units_of, site.wanted);
  model_.notes_.insert(model_.notes_.end(), checked.notes.begin(), checked.notes.end());
  site.syntax = std::move(checked.syntax);
  site.is_scaled = true;
  return std::move(checked.result);
}

const Expression& ModelBuilder::as_comparison(const Declaration& output) {
  Expression source = *output.equation;
  for (std::size_t at = 1; at < source.text.size(); ++at) {
    const bool is_alone =
        source.text[at] == '=' && source.text[at + 1] != '=' &&
        std::string_view("<>!=").find(source.text[at - 1]) == std::string_view::npos;
    if (is_alone && std::count(source.text.data(), source.text.data() + at, '`') % 2 == 0)
      source.text.insert(at, "=");
  }
  if (parse_expression(source).back().token.text != "==") {
    throw InputError(
        source.place,
        fmt::format(R"({} solves {}, which is no equation; write both sides, as in "x * x = 2")",
                    in_quotes(output.variable.name), in_quotes(output.equation->text)));
  }
  return comparisons_.emplace_back(std::move(source));
}

/// Its sides meet as those of a comparison do, and it becomes their difference.
void ModelBuilder::scale_equation(Site& site) {
  scale(site);
  site.syntax.back().token.text = "-";
  mark_shown(site.syntax, names_);
}

ModelBuilder::Site ModelBuilder::prepare(const Expression& source, Wanted wanted,
                                         std::optional<std::size_t> field) {
  Site site = parse(source, std::move(wanted), field);
  scale(site);
  return site;
}

Symbolic ModelBuilder::lower_at(const Site& site) {
  graph_.blame(site.source->place);
  terms_ += site.syntax.size();
  if (terms_ > kMostTerms) {
    throw InputError(site.source->place,
                     fmt::format("the expressions have more than {} terms over all points; shorten "
                                 "them or use fewer points",
                                 kMostTerms));
  }
  const auto meaning = [&](const Term& term, std::span<const NodeId> operands) {
    const std::optional<Symbolic> result = resolve(site, term, operands);
    return result ? std::optional(result->node()) : std::nullopt;
  };
  const Scope scope{meaning, names_.spellings(), &model_.range_checks_, &model_.written_};
  return node(lower(site.syntax, *site.source, scope, graph_));
}

std::optional<Symbolic> ModelBuilder::resolve(const Site& site, const Term& term,
                                              std::span<const NodeId> operands) {
  const std::string& name = term.token.text;
  const auto refuse = [&](std::string_view complaint) {
    site.source->refuse(term.token.offset, in_quotes(name) + " " + std::string(complaint));
  };
  const Meaning* meaning = names_.find(name);
  if (meaning == nullptr) {
    if (!operands.empty()) return std::nullopt;
    if (site.field && name == source_.fields[*site.field].position)
      return grids_[*site.field].position(site.point);
    const auto clock = site.is_start ? std::nullopt : model_.clock_node(name, graph_);
    return clock ? std::optional(node(*clock)) : std::nullopt;
  }
  const bool is_call = !operands.empty() && !term.at_position;
  if (meaning->kind == Meaning::Kind::table) {
    const bool has_two = source_.tables[meaning->index]->columns > 0;
    if (!is_call || operands.size() != (has_two ? 2U : 1U))
      refuse(fmt::format("is a table; write {}({})", name, has_two ? "x, y" : "x"));
    return table(site, meaning->index, operands);
  }
  const bool is_field = meaning->kind == Meaning::Kind::field;
  const bool is_parameter = !is_field && meaning->index < model_.first_input();
  if (site.is_start && !is_parameter) refuse("is not a parameter; a start may use only parameters");
  if (is_field) {
    if (is_call) {
      refuse(
          fmt::format("is a field; write {}[position], and to delay that make it an output", name));
    }
    return term.at_position ? field_at(site, term.token, *meaning, node(operands[0]))
                            : field_here(site, term.token, *meaning);
  }
  if (!operands.empty() && (!is_call || is_parameter || operands.size() > 1)) return std::nullopt;
  if (site.is_start) return node(static_cast<NodeId>(meaning->index));
  if (operands.empty() && site.driven == meaning->index)
    return node(model_.node_of(meaning->index));
  const Symbolic value = operands.empty()
                             ? variable(meaning->index)
                             : recall(site, term.token, meaning->index, node(operands[0]));
  const std::optional<Wrap>& wrap = model_.variable(meaning->index).wrap;
  return wrap && term.as_shown ? within_turn(value, *wrap) : value;
}

Symbolic ModelBuilder::variable(std::size_t index) {
  if (index >= model_.first_output())
    return defined(output_definitions_[index - model_.first_output()]);
  if (const auto rule = rule_definitions_.find(index); rule != rule_definitions_.end())
    return defined(rule->second);
  const Symbolic value = node(model_.node_of(index));
  return index < model_.first_state() ? value : within_bounds(value, model_.variable(index));
}

Symbolic ModelBuilder::defined(std::size_t definition) {
  const auto loop = loop_of_.find(definition);
  if (definitions_[definition].progress == Definition::Progress::done ||
      (loop != loop_of_.end() && loop->second == lowering_loop_))
    return node(results_[definition]);
  missing_.push_back(definition);
  return node(model_.time_node());  // Anything that varies will do: the attempt is discarded.
}

Symbolic ModelBuilder::given(std::size_t field, std::size_t end) {
  const std::size_t definition = 2 * field + end;
  if (!reading_anywhere_ || definitions_[definition].progress != Definition::Progress::underway) {
    return defined(definition);
  }
  // The end rests on this very reading, which could lie next to it. Extrapolating breaks the loop.
  const Grid& grid = grids_[field];
  const Symbolic near = grid.state(end == 0 ? 1 : grid.last() - 1);
  const Symbolic far = grid.state(end == 0 ? 2 : grid.last() - 2);
  if (grid.ends[end] == FieldEnd::Kind::value) return near * 2 - far;
  return (end == 0 ? far - near : near - far) / grid.spacing();
}

Symbolic ModelBuilder::recall(const Site& site, const Token& token, std::size_t variable,
                              Symbolic when) {
  const std::string name = in_quotes(token.text);
  if (const std::optional<Symbolic> delay = fixed_delay(when.node())) {
    const bool is_number = graph_[delay->node()].operation == Operation::constant;
    longest_delay_ = longest_delay_.at_least(*delay * (is_number ? 1 : kRoomToLearn));
    checks_.push_back(
        {(*delay < number(0)).node(), site.source->place,
         fmt::format("in {}: {} is read in the future; make its delay positive, as in {}(t - 5)",
                     in_quotes(site.source->text), name, token.text)});
  } else if (!when.is(0) && missing_.empty()) {
    longest_delay_ = longest_delay_.at_least(number(kUsualHistory));
    if (!sources_of(when.node()).time) {
      warn(site.source->place.say(fmt::format(
          "{}(...) is {} at the time in brackets, and that has no t in it; to multiply, write *",
          token.text, name)));
    }
  }
  std::vector<std::size_t>& remembered = model_.remembered_;
  const auto buffer = std::ranges::find(remembered, variable) - remembered.begin();
  if (buffer == std::ssize(remembered)) remembered.push_back(variable);
  return when.apply(Operation::recall, number(static_cast<double>(buffer)),
                    node(model_.time_node()));
}

/// The delay, if `when` is t less something that is computed from parameters.
std::optional<Symbolic> ModelBuilder::fixed_delay(NodeId when) {
  Symbolic delay = number(0);
  double scale = 1;  // of `when`, in what is left to look at
  while (when != model_.time_node()) {
    const Operation operation = graph_[when].operation;
    auto [moving, fixed, unused] = graph_[when].operands;
    const bool commutes = operation == Operation::add || operation == Operation::multiply;
    if (commutes && is_fixed(moving)) std::swap(moving, fixed);
    if (!is_fixed(fixed)) return std::nullopt;
    if (operation == Operation::add || operation == Operation::subtract) {
      delay = delay + node(fixed) * (operation == Operation::add ? -scale : scale);
    } else if (operation == Operation::multiply && graph_[fixed].operation == Operation::constant) {
      scale *= graph_[fixed].value;
      if (!std::isfinite(scale)) return std::nullopt;
    } else {
      return std::nullopt;
    }
    when = moving;
  }
  return std::abs(scale - 1) < 1e-12 ? std::optional(delay) : std::nullopt;
}

// Linear in one argument, and bilinear in two.
Symbolic ModelBuilder::table(const Site& site, std::size_t index,
                             std::span<const NodeId> arguments) {
  const LookupTable& table = *source_.tables[index];
  const auto entry = [&](Symbolic row, Operation column, std::size_t of, std::size_t next) {
    return row.apply(column, number(static_cast<double>(of)), number(static_cast<double>(next)));
  };
  // The row that starts an argument's segment, and how far along that it is.
  const auto locate = [&](std::size_t argument) {
    const Symbolic x = node(arguments[argument]);
    const std::vector<double>& axis = source_.tables[index + argument]->x;
    model_.range_checks_.push_back({x.outside(axis.front(), axis.back()).node(), x.node(),
                                    table.name, site.source->place,
                                    fmt::format("{:g} to {:g}", axis.front(), axis.back())});
    const Symbolic row = entry(x, Operation::table_row, index + argument, 0);
    const Symbolic x0 = entry(row, Operation::table_x, index + argument, 0);
    const Symbolic x1 = entry(row, Operation::table_x, index + argument, 1);
    return std::pair(row, (x.at_least(x0).at_most(x1) - x0) / (x1 - x0));
  };
  const auto between = [&](Symbolic first, std::size_t next, Symbolic share) {
    const Symbolic y0 = entry(first, Operation::table_y, index, next);
    return y0 + (entry(first, Operation::table_y, index, next + 1) - y0) * share;
  };
  const auto [row, down] = locate(0);
  if (table.columns == 0) return between(row, 0, down);
  const auto [column, across] = locate(1);
  const Symbolic corner = row * static_cast<double>(table.columns) + column;
  const Symbolic upper = between(corner, 0, across);
  return upper + (between(corner, table.columns, across) - upper) * down;
}

Symbolic ModelBuilder::field_here(const Site& site, const Token& token, const Meaning& meaning) {
  const Grid& grid = grids_[meaning.index];
  const Grid* here = site.field ? &grids_[*site.field] : nullptr;
  if (!here || here->points != grid.points || here->from.node() != grid.from.node() ||
      here->to.node() != grid.to.node()) {
    site.source->refuse(token.offset, fmt::format("{} is a field{}; say where with {}[position]",
                                                  in_quotes(token.text),
                                                  here ? " on another grid" : "", token.text));
  }
  if (here == &grid && meaning.order == 1 && site.slope) return node(*site.slope);
  if (here == &grid && meaning.order == 2 && site.curvature) return node(*site.curvature);
  return grid.at(meaning.order, site.point);
}

Symbolic ModelBuilder::field_at(const Site& site, const Token& token, const Meaning& meaning,
                                Symbolic position) {
  const Grid& grid = grids_[meaning.index];
  const FieldDeclaration& field = source_.fields[meaning.index];
  const Symbolic index = grid.index_of(position);
  const Symbolic outside = index.outside(-kEndSlack, static_cast<double>(grid.last()) + kEndSlack);
  const std::string range =
      fmt::format("{} to {}", in_quotes(field.from.text), in_quotes(field.to.text));
  if (outside.is(0)) return grid.between(meaning.order, graph_[index.node()].value);
  if (outside.is(1)) {
    site.source->refuse(token.offset,
                        fmt::format("{} is read beyond its ends; give a position from {}",
                                    in_quotes(token.text), range));
  }
  model_.range_checks_.push_back(
      {outside.node(), position.node(), field.state.variable.name, site.source->place, range});
  terms_ += grid.points;
  reading_anywhere_ = true;
  const Symbolic value = grid.between(meaning.order, index);
  reading_anywhere_ = false;
  return value;
}

ModelBuilder::Sources ModelBuilder::sources_of(NodeId id) {
  for (auto next = static_cast<NodeId>(sources_.size()); next <= id; ++next) {
    const bool is_leaf = graph_[next].operation == Operation::leaf;
    Sources sources{.time = next == model_.time_node() || next == model_.hour_node(),
                    .any = is_leaf && next >= model_.first_input()};
    for (const NodeId operand : graph_[next].used_operands()) {
      sources = {sources.time || sources_[operand].time, sources.any || sources_[operand].any};
    }
    sources_.push_back(sources);
  }
  return sources_[id];
}

void ModelBuilder::warn(const std::string& warning) {
  if (warned_.insert(warning).second) model_.warnings_.push_back(warning);
}

}  // namespace twind
