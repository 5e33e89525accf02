#pragma once

#include "sim_core/equations/graph.hpp"

namespace twind {

/// A node with its graph, so that a formula for nodes can be written as one.
class Operand {
 public:
  Operand(Graph& graph, NodeId node) : graph_(&graph), node_(node) {}

  NodeId node() const { return node_; }
  bool is(double value) const { return graph_->is_constant(node_, value); }
  Operand number(double value) const { return {*graph_, graph_->constant(value)}; }

  Operand apply(Operation operation) const { return {*graph_, graph_->make(operation, node_)}; }
  Operand apply(Operation operation, Operand b) const {
    return {*graph_, graph_->make(operation, node_, b.node_)};
  }
  Operand apply(Operation operation, Operand b, Operand c) const {
    return {*graph_, graph_->make(operation, node_, b.node_, c.node_)};
  }

  Operand select(Operand then, Operand otherwise) const {
    return apply(Operation::select, then, otherwise);
  }
  Operand at_least(Operand low) const { return apply(Operation::max, low); }
  Operand at_most(Operand high) const { return apply(Operation::min, high); }
  Operand outside(double low, double high) const {
    return (*this < number(low)) + (number(high) < *this);
  }

  Operand operator-() const { return apply(Operation::negate); }
  Operand operator+(Operand b) const { return apply(Operation::add, b); }
  Operand operator-(Operand b) const { return apply(Operation::subtract, b); }
  Operand operator*(Operand b) const { return apply(Operation::multiply, b); }
  Operand operator/(Operand b) const { return apply(Operation::divide, b); }
  Operand operator<(Operand b) const { return apply(Operation::less, b); }
  Operand operator*(double b) const { return *this * number(b); }
  Operand operator/(double b) const { return *this / number(b); }

 private:
  Graph* graph_;
  NodeId node_;
};

}  // namespace twind
