#include "sim_core/equations/graph/lowering.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"
#include "sim_core/equations/graph/symbolic.hpp"
#include "sim_core/equations/model/equation_model.hpp"

namespace twind {
namespace {

struct Spelling {
  std::string_view name;
  Operation operation;
};

// clang-format off
constexpr auto kFunctions = std::to_array<Spelling>({
    {"sin", Operation::sin},     {"cos", Operation::cos},   {"tan", Operation::tan},
    {"asin", Operation::asin},   {"acos", Operation::acos}, {"atan", Operation::atan},
    {"atan2", Operation::atan2}, {"exp", Operation::exp},   {"log", Operation::log},
    {"sqrt", Operation::sqrt},   {"abs", Operation::abs},   {"sign", Operation::sign},
    {"tanh", Operation::tanh},   {"min", Operation::min},   {"max", Operation::max},
    {"if", Operation::select},   {"log10", Operation::log10}, {"floor", Operation::floor}});

/// These are made of other operations.
constexpr std::array<std::string_view, 4> kCompounds{"clamp", "ceil", "round", "mod"};

constexpr auto kOperators = std::to_array<Spelling>({
    {"+", Operation::add},         {"-", Operation::subtract}, {"*", Operation::multiply},
    {"/", Operation::divide},      {"^", Operation::power},    {"<", Operation::less},
    {"<=", Operation::less_equal}, {"==", Operation::equal},   {"!=", Operation::not_equal}});
// clang-format on

const Spelling* find(std::span<const Spelling> spellings, std::string_view name) {
  const auto found = std::ranges::find(spellings, name, &Spelling::name);
  return found == spellings.end() ? nullptr : &*found;
}

struct Lowering {
  const Expression& source;
  const Scope& scope;
  Graph& graph;

  NodeId term(const Term& term, std::span<const NodeId> operands) const {
    const Token& token = term.token;
    if (token.kind == Token::Kind::number) return graph.constant(token.number);
    if (token.kind == Token::Kind::name) {
      if (const auto node = scope.resolve(term, operands)) return *node;
      if (term.at_position) {
        source.refuse(
            token.offset,
            in_quotes(token.text) + " is not a field, so it has no position; group with ( and )");
      }
      return operands.empty() ? variable(token) : call(token, operands);
    }
    if (operands.size() == 1) return prefix(token.text, operands[0]);
    return infix(token.text, operands[0], operands[1]);
  }

  NodeId make(Operation operation, NodeId a, NodeId b = 0, NodeId c = 0) const {
    const NodeId node = graph.make(operation, a, b, c);
    if (scope.written == nullptr) return node;
    scope.written->resize(graph.size());
    (*scope.written)[node] = true;
    return node;
  }

  /// k*v/abs(v) as k*sign(v): a solver can slide along that, and it has a value at rest.
  std::optional<NodeId> as_sign(NodeId above, NodeId below) const {
    const auto is_size_of = [&](NodeId size, NodeId of) {
      return graph[size].operation == Operation::abs && graph[size].operands[0] == of;
    };
    if (is_size_of(below, above)) return make(Operation::sign, above);
    if (is_size_of(above, below)) return make(Operation::sign, below);
    const Node node = graph[above];
    if (node.operation != Operation::multiply && node.operation != Operation::negate) return {};
    for (std::size_t i = 0; i < node.used_operands().size(); ++i) {
      if (!is_size_of(below, node.operands[i]) && !is_size_of(node.operands[i], below)) continue;
      auto operands = node.operands;
      operands[i] = *as_sign(operands[i], below);
      return make(node.operation, operands[0], operands[1]);
    }
    return std::nullopt;
  }

  NodeId variable(const Token& token) const {
    if (token.text == "pi") return graph.constant(std::numbers::pi);
    const std::string name = in_quotes(token.text);
    if (std::ranges::count(kCompounds, token.text) > 0 || find(kFunctions, token.text)) {
      source.refuse(token.offset, fmt::format("{} is a function; write {}(...)", name, token.text));
    }
    source.refuse(token.offset,
                  fmt::format("unknown name {}; {}", name, suggest(token.text, scope.names)));
  }

  NodeId call(const Token& token, std::span<const NodeId> operands) const {
    if (std::ranges::find(scope.names, token.text) != scope.names.end()) {
      source.refuse(token.offset, in_quotes(token.text) +
                                      " is a variable, not a function; write * to multiply, or "
                                      "rename the variable if it hides a function; a delay in a "
                                      "watch or an alarm must be made an output of the model");
    }
    if (std::ranges::count(kCompounds, token.text) > 0) return compound(token, operands);
    const Operation operation = function(token);
    if ((operation == Operation::min || operation == Operation::max) && operands.size() > 2) {
      NodeId result = operands[0];
      for (const NodeId next : operands.subspan(1)) result = make(operation, result, next);
      return result;
    }
    expect_arguments(token, operands.size(), static_cast<std::size_t>(operand_count(operation)));
    std::array<NodeId, 3> padded{};
    std::ranges::copy(operands, padded.begin());
    return make(operation, padded[0], padded[1], padded[2]);
  }

  NodeId compound(const Token& token, std::span<const NodeId> operands) const {
    const std::string& name = token.text;
    expect_arguments(token, operands.size(), name == "clamp" ? 3 : name == "mod" ? 2 : 1);
    if (name == "clamp") {
      return make(Operation::min, make(Operation::max, operands[0], operands[1]), operands[2]);
    }
    const auto floor = [](Symbolic x) { return x.apply(Operation::floor); };
    const auto ceil = [&](Symbolic x) { return floor(x) + (floor(x) < x); };  // Never -0.
    const Symbolic x(graph, operands[0]), half = x.number(0.5);
    if (name == "ceil") return ceil(x).node();
    if (name == "round") return (x < x.number(0)).select(ceil(x - half), floor(x + half)).node();
    const Symbolic divisor(graph, operands[1]);
    return (x - divisor * floor(x / divisor)).node();
  }

  Operation function(const Token& token) const {
    if (const Spelling* found = find(kFunctions, token.text)) return found->operation;
    std::vector<std::string> known(kCompounds.begin(), kCompounds.end());
    for (const Spelling& spelling : kFunctions) known.emplace_back(spelling.name);
    for (const auto& table : graph.tables()) known.push_back(table->name);
    const std::string remedy = token.text == "ln"    ? "'log' is the natural logarithm"
                               : token.text == "pow" ? "write a^b"
                                                     : suggest(token.text, known);
    source.refuse(token.offset,
                  fmt::format("unknown function {}; {}", in_quotes(token.text), remedy));
  }

  void expect_arguments(const Token& token, std::size_t given, std::size_t wanted) const {
    if (given == wanted) return;
    source.refuse(token.offset, fmt::format("{} takes {} argument{}, not {}", in_quotes(token.text),
                                            wanted, wanted == 1 ? "" : "s", given));
  }

  NodeId prefix(std::string_view symbol, NodeId a) const {
    if (symbol == "not") return make(Operation::equal, a, graph.constant(0));
    return symbol == "-" ? make(Operation::negate, a) : a;
  }

  NodeId infix(std::string_view symbol, NodeId a, NodeId b) const {
    if (symbol == ">") return make(Operation::less, b, a);
    if (symbol == ">=") return make(Operation::less_equal, b, a);
    if (symbol == "and") return make(Operation::select, a, truth(b), graph.constant(0));
    if (symbol == "or") return make(Operation::select, a, graph.constant(1), truth(b));
    if (const auto sign = symbol == "/" ? as_sign(a, b) : std::nullopt) return *sign;
    return make(find(kOperators, symbol)->operation, a, b);
  }

  /// `firsts` are the positions of the operands' first checks, and `end` is past their last.
  void confine(const Term& term, std::span<const NodeId> operands,
               std::span<const std::size_t> firsts, std::size_t end) const {
    const bool is_if = term.token.text == "if" && operands.size() == 3;
    const bool is_or = term.token.text == "or";
    if (!is_if && (operands.size() != 2 || (!is_or && term.token.text != "and"))) return;
    for (std::size_t i = firsts[1]; i < end; ++i) {
      NodeId& outside = (*scope.checks)[i].outside;
      const NodeId never = graph.constant(0);
      outside = is_or || (is_if && i >= firsts[2])
                    ? graph.make(Operation::select, operands[0], never, outside)
                    : graph.make(Operation::select, operands[0], outside, never);
    }
  }

  NodeId truth(NodeId a) const {
    if (is_comparison(graph[a].operation)) return a;
    return graph.make(Operation::not_equal, a, graph.constant(0));
  }
};

}  // namespace

NodeId lower(const Syntax& syntax, const Expression& source, const Scope& scope, Graph& graph) {
  const Lowering lowering{source, scope, graph};
  std::vector<NodeId> stack;
  std::vector<std::size_t> firsts;
  for (const Term& term : syntax) {
    const std::size_t checks = scope.checks ? scope.checks->size() : 0;
    const std::size_t below = stack.size() - term.operand_count;
    const auto operands = std::span(stack).subspan(below);
    const NodeId node = lowering.term(term, operands);
    lowering.confine(term, operands, std::span(firsts).subspan(below), checks);
    stack.resize(below);
    stack.push_back(node);
    firsts.resize(below + 1, checks);
  }
  return stack.back();
}

}  // namespace twind
