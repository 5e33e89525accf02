#pragma once

#include "sim_core/equations/graph.hpp"

namespace twind {

/// A node with its graph, so that a formula for nodes can be written as one.
class Quantity {
 public:
  Quantity(Graph& graph, NodeId node) : graph_(&graph), node_(node) {}

  NodeId node() const { return node_; }
  bool is(double value) const { return graph_->is_constant(node_, value); }
  Quantity number(double value) const { return {*graph_, graph_->constant(value)}; }

  Quantity apply(Operation operation) const { return {*graph_, graph_->make(operation, node_)}; }
  Quantity apply(Operation operation, Quantity b) const {
    return {*graph_, graph_->make(operation, node_, b.node_)};
  }
  Quantity apply(Operation operation, Quantity b, Quantity c) const {
    return {*graph_, graph_->make(operation, node_, b.node_, c.node_)};
  }

  Quantity select(Quantity then, Quantity otherwise) const {
    return apply(Operation::select, then, otherwise);
  }
  Quantity at_least(Quantity low) const { return apply(Operation::max, low); }
  Quantity at_most(Quantity high) const { return apply(Operation::min, high); }
  Quantity outside(double low, double high) const {
    return (*this < number(low)) + (number(high) < *this);
  }

  Quantity operator-() const { return apply(Operation::negate); }
  Quantity operator+(Quantity b) const { return apply(Operation::add, b); }
  Quantity operator-(Quantity b) const { return apply(Operation::subtract, b); }
  Quantity operator*(Quantity b) const { return apply(Operation::multiply, b); }
  Quantity operator/(Quantity b) const { return apply(Operation::divide, b); }
  Quantity operator<(Quantity b) const { return apply(Operation::less, b); }
  Quantity operator*(double b) const { return *this * number(b); }
  Quantity operator/(double b) const { return *this / number(b); }

 private:
  Graph* graph_;
  NodeId node_;
};

}  // namespace twind
