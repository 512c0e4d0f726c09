// Reads a user's graph through its traits into `SourceGraph`s, and remembers the user's handles.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "opkit/core/arena.hpp"
#include "opkit/core/hash_index.hpp"
#include "opkit/core/limits.hpp"
#include "opkit/graph/attribute_sink.hpp"
#include "opkit/graph/node_order.hpp"
#include "opkit/graph/source.hpp"
#include "opkit/graph/traits.hpp"

namespace opkit {

namespace detail {

inline Status check_nesting(std::int64_t depth, const Limits& limits) {
  if (depth <= limits.max_nesting) return {};
  return error(ErrorCode::limit, "subgraphs and calls nest too deeply; max_nesting is {}", limits.max_nesting);
}

/// In nodes: a long list counts as several, and a subgraph as often as it is referred to.
inline std::int64_t expanded_size_of(const SourceNode& node) {
  constexpr std::int64_t elements_per_node = 16;
  std::int64_t elements = node.inputs.size() + node.outputs.size();
  for (const Attribute& attribute : node.attributes) {
    elements += 1 + attribute.integers.size() + attribute.reals.size() + attribute.texts.size() +
                std::ssize(attribute.text);
    if (attribute.graph != nullptr) elements += attribute.graph->expanded_size * elements_per_node;
  }
  return 1 + elements / elements_per_node;
}

}  // namespace detail

/// What analysis asks of a graph, whatever its type.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  virtual const SourceGraph& main() const = 0;
  virtual std::int64_t value_count() const = 0;
  virtual std::string_view name(SourceValue value) const = 0;
  virtual std::string_view doc_string(SourceValue value) const = 0;
  virtual const Tensor* constant(SourceValue value) const = 0;
  /// Whether a caller may feed another value in place of this constant.
  virtual bool is_overridable(SourceValue value) const = 0;
  virtual DeclaredType declared_type(SourceValue value) const = 0;

  /// Lets the graph hand over op structs for `node`. If it sets no output, the node is looked up by name.
  virtual Status emit(const SourceNode& node, Builder& builder) const = 0;
};

template <class G>
class ErasedGraph final : public Source {
  using Traits = graph_traits<G>;

 public:
  /// Fails on a value that is defined twice or never, and on a cycle.
  Status read(const G& graph, const Limits& limits = {}) {
    limits_ = limits;
    model_ = &graph;
    main_scope_.graph = &graph;
    main_ = read_graph(main_scope_);
    return fault_;
  }

  const SourceGraph& main() const override { return *main_; }
  std::int64_t value_count() const override { return std::ssize(values_); }
  std::string_view name(SourceValue value) const override { return entry(value).name; }
  std::string_view doc_string(SourceValue value) const override { return entry(value).doc_string; }
  const Tensor* constant(SourceValue value) const override { return entry(value).constant; }
  bool is_overridable(SourceValue value) const override { return entry(value).is_overridable; }

  DeclaredType declared_type(SourceValue value) const override {
    return DeclaredType(Traits::type(*entry(value).graph, entry(value).handle));
  }

  Status emit([[maybe_unused]] const SourceNode& node, [[maybe_unused]] Builder& builder) const override {
    if constexpr (EmitsItsOps<G>) return Traits::emit(*nodes_[to_size(node.id)].graph, handle(node), builder);
    return {};
  }

  NodeHandle<G> handle(const SourceNode& node) const { return nodes_[to_size(node.id)].handle; }
  ValueHandle<G> handle(SourceValue value) const { return entry(value).handle; }

  /// Among the values of the top-level graph.
  std::optional<SourceValue> find(const ValueHandle<G>& value) const {
    return find(main_scope_, value, hash_of(value));
  }

 private:
  struct ValueEntry {
    ValueHandle<G> handle;
    const G* graph;
    std::string_view name{};
    const Tensor* constant = nullptr;
    std::int32_t producer = -1;  // its position in `graph`
    std::int32_t scope = 0;      // a function's graph is read once for each call
    std::string_view doc_string{};
    bool is_overridable = false;
  };

  struct NodeEntry {
    NodeHandle<G> handle;
    const G* graph;
  };

  struct Call {
    const SourceNode* node;
    const G* body;
    Span<Attribute> attributes;  // the node's, then the function's defaults
    const Call* outer;
  };

  struct Scope {
    const G* graph = nullptr;
    Scope* outer = nullptr;
    int depth = 0;
    const Call* call = nullptr;  // if it is in the body of a function
    std::int32_t id = 0;
    HashIndex visible{};  // its own values, and the outer ones that it has read
    std::vector<SourceValue> captures{};
  };

  const ValueEntry& entry(SourceValue value) const { return values_[to_size(value)]; }

  void fail(Status fault) {
    if (fault_.ok()) fault_ = std::move(fault);
  }

  std::string_view keep(std::string_view text) { return text; }
  std::string_view keep(const char* text) { return text; }
  std::string_view keep(const std::string& text) { return text; }
  std::string_view keep(std::string&& temporary) { return arena_.copy(std::string_view(temporary)); }

  const SourceGraph* read_graph(Scope& scope) {
    auto& source = arena_.make<SourceGraph>();
    if (Status fault = detail::check_nesting(scope.depth, limits_); !fault) {
      fail(std::move(fault));
      return &source;
    }
    scope.id = scope_count_++;
    source.inputs = define_inputs(scope);
    if (scope.outer != nullptr) source.input_types = declared_types(source.inputs);

    // Outputs come first, since a node may be written before the one that it reads from.
    std::vector<SourceNode*> nodes;
    for (const auto& node : Traits::nodes(*scope.graph)) {
      nodes.push_back(&define_node(scope, NodeHandle<G>(node), static_cast<std::int32_t>(nodes.size())));
    }
    for (SourceNode* node : nodes) {
      read_operands(scope, *node);
      source.expanded_size += detail::expanded_size_of(*node) + read_call(scope, *node);
    }

    SmallVector<SourceValue> outputs;
    for (const auto& output : Traits::outputs(*scope.graph))
      outputs.push_back(resolve(scope, ValueHandle<G>(output), nullptr));
    source.outputs = arena_.copy<SourceValue>(outputs);
    source.captures = arena_.copy<SourceValue>(scope.captures);

    const auto ordered = detail::order_nodes(
        nodes, [&](SourceValue value) { return entry(value).scope == scope.id ? entry(value).producer : -1; });
    if (ordered) source.nodes = arena_.copy<const SourceNode*>(*ordered);
    fail(ordered.status());
    return &source;
  }

  Span<const DeclaredType*> declared_types(Span<SourceValue> values) {
    SmallVector<const DeclaredType*> types;
    for (const SourceValue value : values) types.push_back(&arena_.make<DeclaredType>(declared_type(value)));
    return arena_.copy<const DeclaredType*>(types);
  }

  Span<SourceValue> define_inputs(Scope& scope) {
    SmallVector<SourceValue> inputs;
    for (const auto& input : Traits::inputs(*scope.graph)) {
      const ValueHandle<G> value(input);
      if (!Traits::constant(*scope.graph, value)) {
        inputs.push_back(define(scope, value, -1));
      } else if constexpr (requires { Traits::inputs_override_constants(*model_); }) {
        if (scope.depth == 0 && Traits::inputs_override_constants(*model_))
          values_[to_size(resolve(scope, value, nullptr))].is_overridable = true;
      }
    }
    return arena_.copy<SourceValue>(inputs);
  }

  SourceNode& define_node(Scope& scope, const NodeHandle<G>& user_node, std::int32_t position) {
    const G& graph = *scope.graph;
    auto& node = arena_.make<SourceNode>();
    node.position = position;
    node.id = static_cast<std::int32_t>(nodes_.size());
    nodes_.push_back({user_node, &graph});

    if constexpr (NamesItsOps<G>) node.op = keep(Traits::op_name(graph, user_node));
    if constexpr (requires { Traits::node_name(graph, user_node); })
      node.name = keep(Traits::node_name(graph, user_node));
    if constexpr (requires { Traits::op_domain(graph, user_node); }) {
      node.domain = canonical_domain(keep(Traits::op_domain(graph, user_node)));
    }
    if constexpr (requires { Traits::opset(graph, node.domain); }) {
      if (scope.call != nullptr) node.opset = static_cast<int>(Traits::opset(*scope.call->body, node.domain));
      if (node.opset == 0) node.opset = static_cast<int>(Traits::opset(*model_, node.domain));
    }
    if (scope.call != nullptr) node.caller = scope.call->node;
    if constexpr (requires { Traits::producer_name(graph); })
      node.producer_name = keep(Traits::producer_name(*model_));
    node.outputs = number_operands(node, Traits::node_outputs(graph, user_node),
                                   [&](const ValueHandle<G>& value) { return define(scope, value, position); });
    return node;
  }

  void read_operands(Scope& scope, SourceNode& node) {
    const NodeHandle<G> user_node = handle(node);
    node.inputs = number_operands(node, Traits::node_inputs(*scope.graph, user_node),
                                  [&](const ValueHandle<G>& value) { return resolve(scope, value, &node); });

    if constexpr (requires(AttributeSink<G>& out) { Traits::attributes(*scope.graph, user_node, out); }) {
      node.attributes =
          collect_attributes(scope, [&](auto& out) { Traits::attributes(*scope.graph, user_node, out); });
    }
    if (scope.call == nullptr) return;
    expanded_size_ += detail::expanded_size_of(node);
    if (expanded_size_ > limits_.max_inlined_nodes)
      fail(error(ErrorCode::limit, "the functions expand to too many nodes; max_inlined_nodes is {}",
                 limits_.max_inlined_nodes));
  }

  Span<Attribute> collect_attributes(Scope& scope, const auto& list) {
    const auto read_subgraph = [&](const G& subgraph) {
      Scope inner{&subgraph, &scope, scope.depth + 1, scope.call};
      return read_graph(inner);
    };
    AttributeSink<G> sink(arena_, read_subgraph,
                          scope.call != nullptr ? scope.call->attributes : Span<Attribute>());
    list(sink);
    return sink.finish();
  }

  /// Reads the body of the function that `node` calls, if any, and returns its expanded size.
  std::int64_t read_call([[maybe_unused]] Scope& scope, [[maybe_unused]] SourceNode& node) {
    if constexpr (requires { Traits::function(*model_, handle(node)); }) {
      const G* body = Traits::function(*model_, handle(node));
      for (const Call* open = scope.call; open != nullptr; open = open->outer) {
        if (open->body == body) fail(invalid("function {} calls itself", node.op));
      }
      if (body == nullptr || !fault_.ok()) return 0;

      Call call{&node, body, {}, scope.call};
      Scope inner{body, nullptr, scope.depth + 1, &call};
      SmallVector<Attribute> attributes(node.attributes);
      if constexpr (requires(AttributeSink<G>& out) {
                      Traits::function_defaults(*model_, handle(node), out);
                    }) {
        attributes.append(collect_attributes(
            inner, [&](auto& out) { Traits::function_defaults(*model_, handle(node), out); }));
      }
      call.attributes = attributes;
      node.function = read_graph(inner);
      return node.function->expanded_size;
    }
    return 0;
  }

  /// Absent operands at the end are left out.
  Span<SourceValue> number_operands(SourceNode& node, auto&& operands, const auto& number) {
    SmallVector<SourceValue> values;
    for (const auto& operand : operands) {
      const std::optional<ValueHandle<G>> value(operand);
      values.push_back(value ? number(*value) : no_source_value);
    }
    if (!values.empty() && values.back() == no_source_value) node.is_trimmed = true;
    while (!values.empty() && values.back() == no_source_value) values.pop_back();
    return arena_.copy<SourceValue>(values);
  }

  std::optional<SourceValue> find(const Scope& scope, const ValueHandle<G>& value, std::size_t hash) const {
    const auto position = scope.visible.find(hash, [&](std::size_t k) { return values_[k].handle == value; });
    if (!position) return std::nullopt;
    return static_cast<SourceValue>(*position);
  }

  std::string_view name_of([[maybe_unused]] const G& graph, [[maybe_unused]] const ValueHandle<G>& value) {
    if constexpr (requires { Traits::value_name(graph, value); }) {
      return keep(Traits::value_name(graph, value));
    } else {
      return keep(format("%{}", values_.size()));
    }
  }

  SourceValue define(Scope& scope, const ValueHandle<G>& value, std::int32_t producer) {
    const std::size_t hash = hash_of(value);
    if (const auto twin = find(scope, value, hash)) fail(invalid("value \"{}\" is defined twice", name(*twin)));
    scope.visible.insert(hash, values_.size());
    values_.push_back({value, scope.graph, name_of(*scope.graph, value), nullptr, producer, scope.id});
    if constexpr (requires { Traits::doc_string(*scope.graph, value); }) {
      if (producer < 0) values_.back().doc_string = keep(Traits::doc_string(*scope.graph, value));
    }
    return static_cast<SourceValue>(values_.size() - 1);
  }

  SourceValue resolve(Scope& scope, const ValueHandle<G>& value, const SourceNode* reader) {
    const std::size_t hash = hash_of(value);
    if (const auto known = find(scope, value, hash)) return *known;

    if (const auto& tensor = Traits::constant(*scope.graph, value)) {
      const SourceValue defined = define(scope, value, -1);
      values_.back().constant = &arena_.make<Tensor>(*tensor);
      return defined;
    }
    if (scope.outer == nullptr) {
      const std::string who = reader != nullptr ? to_string(*reader) + " reads" : "the graph returns";
      fail(invalid("{} \"{}\", which nothing defines", who, name_of(*scope.graph, value)));
      return no_source_value;
    }
    const SourceValue outer = resolve(*scope.outer, value, reader);
    if (outer != no_source_value) {
      scope.visible.insert(hash, to_size(outer));
      scope.captures.push_back(outer);
    }
    return outer;
  }

  Limits limits_;
  Arena arena_;
  std::vector<ValueEntry> values_;
  std::vector<NodeEntry> nodes_;
  const G* model_ = nullptr;
  Scope main_scope_;
  const SourceGraph* main_ = nullptr;
  std::int32_t scope_count_ = 0;
  std::int64_t expanded_size_ = 0;
  Status fault_;
};

}  // namespace opkit
