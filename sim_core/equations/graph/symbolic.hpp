#pragma once

#include "sim_core/equations/graph/graph.hpp"

namespace twind {

/// A node with its graph, so that a formula for nodes can be written as one.
class Symbolic {
 public:
  Symbolic(Graph& graph, NodeId node) : graph_(&graph), node_(node) {}

  NodeId node() const { return node_; }
  bool is(double value) const { return graph_->is_constant(node_, value); }
  Symbolic number(double value) const { return {*graph_, graph_->constant(value)}; }

  Symbolic apply(Operation operation) const { return {*graph_, graph_->make(operation, node_)}; }
  Symbolic apply(Operation operation, Symbolic b) const {
    return {*graph_, graph_->make(operation, node_, b.node_)};
  }
  Symbolic apply(Operation operation, Symbolic b, Symbolic c) const {
    return {*graph_, graph_->make(operation, node_, b.node_, c.node_)};
  }

  Symbolic select(Symbolic then, Symbolic otherwise) const {
    return apply(Operation::select, then, otherwise);
  }
  Symbolic at_least(Symbolic low) const { return apply(Operation::max, low); }
  Symbolic at_most(Symbolic high) const { return apply(Operation::min, high); }
  Symbolic outside(double low, double high) const {
    return (*this < number(low)) + (number(high) < *this);
  }

  Symbolic operator-() const { return apply(Operation::negate); }
  Symbolic operator+(Symbolic b) const { return apply(Operation::add, b); }
  Symbolic operator-(Symbolic b) const { return apply(Operation::subtract, b); }
  Symbolic operator*(Symbolic b) const { return apply(Operation::multiply, b); }
  Symbolic operator/(Symbolic b) const { return apply(Operation::divide, b); }
  Symbolic operator<(Symbolic b) const { return apply(Operation::less, b); }
  Symbolic operator*(double b) const { return *this * number(b); }
  Symbolic operator/(double b) const { return *this / number(b); }

 private:
  Graph* graph_;
  NodeId node_;
};

}  // namespace twind
