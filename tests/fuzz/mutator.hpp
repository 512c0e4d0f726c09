// Damages a valid model and its inputs: attributes, operands, sizes, element types and the opset.
#pragma once

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "compiled/compiled.hpp"
#include "fuzz/dice.hpp"
#include "opkit/core/elements.hpp"
#include "opkit/registry/schema.hpp"
#include "support/notation.hpp"

namespace opkit::test {

class Mutator {
 public:
  /// `feeds` has a value for each input that has no initializer.
  Mutator(const Graph& graph, Span<Data> feeds, std::int64_t seed) : graph_(graph), dice_(seed) {
    std::erase_if(graph_.inputs, [&](const std::string& name) { return graph_.value(name).initializer; });
    for (const Graph::Value& value : graph.values()) {
      if (value.initializer) operands_.push_back({value.name, *value.initializer, false});
      if (value.type.container == Container::tensor) graph_.value(value.name).type = {};
    }
    for (std::int64_t k = 0; k < feeds.size(); ++k)
      operands_.push_back({graph_.inputs.at(to_size(k)), feeds[k], k == 0 || dice_.one_in(2)});
    for (std::int64_t left = dice_.pick(mutation_counts); left > 0; --left) mutate();
  }

  /// What was changed.
  const std::string& log() const { return log_; }

  /// Not if it draws random numbers, or has floats so odd that sums and maxima depend on their order.
  bool has_definite_values() const {
    return !has_odd_floats_ && std::ranges::none_of(graph_.nodes, [](const Graph::Node& node) {
      return node.op.starts_with("Random") ||
             Span<std::string_view>{"Bernoulli", "Dropout", "Multinomial"}.contains(node.op);
    });
  }

  /// Every tensor is an initializer.
  WrittenModel with_constants() { return written(false); }

  /// Some tensors are inputs, with symbolic sizes or no rank, so that faults come to light only in the run.
  WrittenModel with_inputs() { return written(true); }

 private:
  struct Operand {
    std::string name;
    Data data;
    bool is_fed;
  };

  static constexpr int mutation_counts[] = {0, 1, 1, 1, 1, 1, 2, 2, 3, 3};

  using Limits = std::numeric_limits<std::int64_t>;

  std::int64_t integer() {
    static constexpr std::int64_t huge[] = {Limits::max(), Limits::min(), Limits::max() - 1, -Limits::max(),
                                            1LL << 62,     1LL << 46,     (1LL << 40) + 1,   -(1LL << 40)};
    static constexpr std::int64_t small[] = {0, 0, 0, 1, 1, -1, -1, 2, -2, 3, 4, 5, -5, 7, 17, 64};
    if (dice_.one_in(8)) return std::numeric_limits<std::int32_t>::max();
    return dice_.one_in(4) ? dice_.pick(huge) : dice_.pick(small);
  }

  float real() {
    using Real = std::numeric_limits<float>;
    static constexpr float odd[] = {Real::quiet_NaN(),
                                    Real::infinity(),
                                    -Real::infinity(),
                                    Real::max(),
                                    Real::lowest(),
                                    Real::min(),
                                    0.5F,
                                    1e-12F};
    has_odd_floats_ = true;
    return dice_.one_in(2) ? dice_.pick(odd) : static_cast<float>(integer());
  }

  /// Another element type may round between two nodes, which magnifies the slightest difference.
  void note_rounding() { has_odd_floats_ |= graph_.nodes.size() > 1; }

  void mutate() {
    if (graph_.nodes.empty()) return;
    Graph::Node& node = dice_.pick(graph_.nodes);
    const std::int64_t kind = dice_.below(20);
    if (kind < 7) return change_attribute(node);
    if (kind < 8) return change_names(node.op + " inputs", node.inputs);
    if (kind < 9) return change_outputs(node);
    if (kind < 10) return change_opset();
    if (operands_.empty()) return;
    Operand& operand = dice_.pick(operands_);
    if (!operand.data.is_tensor()) return;
    if (kind < 13) return replace_size(operand.data.tensor().shape);
    if (kind < 14) return replace_dtype(operand.data.tensor().dtype);
    log_ += operand.name;
    operand.data = changed(operand.data.tensor());
  }

  template <class List, class Draw>
  void change_list(List& list, const Draw& draw) {
    const std::int64_t kind = list.empty() ? 0 : dice_.below(8);
    if (kind == 0) return list.push_back(draw());
    if (kind == 1) return list.pop_back();
    if (kind == 2) return list.clear();
    if (kind == 3) return std::fill(list.begin(), list.end(), draw());
    dice_.pick(list) = draw();
  }

  void change_names(const std::string& what, std::vector<std::string>& names) {
    has_odd_floats_ = true;  // a root may now get a negative operand
    change_list(names, [&] { return operands_.empty() || dice_.one_in(2) ? "" : dice_.pick(operands_).name; });
    log_ += format("{} {}; ", what, Span<std::string>(names));
  }

  void change_outputs(Graph::Node& node) {
    for (const std::string& name : node.outputs) std::erase(graph_.outputs, name);
    change_list(node.outputs, [&] { return dice_.one_in(2) ? "" : format("extra{}", dice_.below(1000)); });
    for (const std::string& name : node.outputs) {
      if (!name.empty()) graph_.add_output(name);
    }
    log_ += format("{} outputs {}; ", node.op, Span<std::string>(node.outputs));
  }

  void change_opset() {
    const int opset = 1 + static_cast<int>(dice_.below(onnx_domain.latest_opset));
    graph_.set_opset(opset);
    log_ += format("opset {}; ", opset);
  }

  /// The schema knows the attributes that the node does not have yet.
  void change_attribute(Graph::Node& node) {
    std::vector<AttributeRow> rows;
    for (const OpDef* op : compiled::all_ops().ops()) {
      if (op->name == node.op)
        rows.insert(rows.end(), op->schema().attributes.begin(), op->schema().attributes.end());
    }
    if (rows.empty()) return;
    const AttributeRow& row = dice_.pick(rows);
    auto found = std::ranges::find(node.attributes, row.name, &Graph::Attribute::name);
    if (found == node.attributes.end())
      found = node.attributes.insert(found, {std::string(row.name), blank(row.kind)});
    log_ += format("{}.{}", node.op, row.name);
    if (dice_.one_in(12)) {
      node.attributes.erase(found);
      log_ += " removed; ";
    } else {
      change_content(found->content, row);
    }
  }

  Graph::Attribute::Content blank(FieldKind kind) {
    if (kind == FieldKind::real || kind == FieldKind::optional_real) return 0.0F;
    if (kind == FieldKind::text || kind == FieldKind::choice) return std::string();
    if (kind == FieldKind::integers) return Ints(dice_.below(5), 1);
    if (kind == FieldKind::reals) return Floats(dice_.below(5), 1);
    if (kind == FieldKind::texts) return Strings();
    return std::int64_t{0};
  }

  void change_content(Graph::Attribute::Content& content, const AttributeRow& row) {
    const auto note = [&](const auto& value) { log_ += format(" = {}; ", value); };
    if (auto* number = std::get_if<std::int64_t>(&content)) {
      if (row.kind == FieldKind::dtype) note_rounding();
      note(*number = row.kind == FieldKind::flag    ? 1 - *number % 2
                     : row.kind == FieldKind::dtype ? dice_.below(dtype_count + 1)
                                                    : integer());
    } else if (auto* fraction = std::get_if<float>(&content)) {
      note(*fraction = real());
    } else if (auto* text = std::get_if<std::string>(&content)) {
      if (row.choices.empty()) change_list(*text, [&] { return dice_.pick("ij.,->*(\\[\xff"); });
      note(row.choices.empty() ? * text : * text = dice_.pick(row.choices));
    } else if (auto* integers = std::get_if<Ints>(&content)) {
      change_list(*integers, [&] { return integer(); });
      note(*integers);
    } else if (auto* reals = std::get_if<Floats>(&content)) {
      change_list(*reals, [&] { return real(); });
      note(*reals);
    } else if (auto* texts = std::get_if<Strings>(&content)) {
      change_list(*texts, [&] { return texts->empty() || dice_.one_in(2) ? "" : dice_.pick(*texts); });
      note(Span<std::string>(*texts));
    } else if (auto* tensor = std::get_if<Tensor>(&content)) {
      *tensor = changed(*tensor);
    }
  }

  /// One size becomes another in all operands, so that they still fit together.
  void replace_size(const Ints& sizes) {
    if (sizes.empty()) return;
    const std::int64_t from = dice_.pick(sizes);
    const std::int64_t to = dice_.one_in(2) ? 0 : dice_.below(4);
    for (Operand& operand : operands_) {
      if (!operand.data.is_tensor()) continue;
      Ints shape = operand.data.tensor().shape;
      std::replace(shape.begin(), shape.end(), from, to);
      if (is_modest(shape)) operand.data = refilled(operand.data.tensor(), shape);
    }
    log_ += format("every size {} is {}; ", from, to);
  }

  void replace_dtype(DType from) {
    const auto to = static_cast<DType>(1 + dice_.below(dtype_count - 1));
    if (!is_float(to) && !is_integral(to)) return;
    for (Operand& operand : operands_) {
      if (operand.data.is_tensor() && operand.data.tensor().dtype == from)
        operand.data = random_tensor(to, operand.data.tensor().shape, static_cast<unsigned>(dice_.below(1000)));
    }
    note_rounding();
    log_ += format("every {} is {}; ", from, to);
  }

  static bool is_modest(const Ints& shape) {
    constexpr std::int64_t most = 1 << 20;
    return checked_element_count(shape).value_or(most) < most;
  }

  /// The old elements, repeated as often as needed.
  static Tensor refilled(const Tensor& old, const Ints& shape) {
    Tensor tensor = *Tensor::allocate(old.dtype, shape);
    if (old.dtype == DType::string) std::fill_n(tensor.writable<std::string_view>(), tensor.size(), "a b");
    for (std::int64_t k = 0; old.dtype != DType::string && k < tensor.bytes(); ++k)
      tensor.writable<char>()[k] = old.size() > 0 ? old.as<char>()[k % old.bytes()] : '\0';
    return tensor;
  }

  Tensor changed(const Tensor& old) {
    Ints shape = old.shape;
    const bool is_numeric = is_integral(old.dtype) || old.dtype == DType::f32 || old.dtype == DType::f64;
    if (!is_numeric || dice_.one_in(3)) {
      change_list(shape, [&] { return dice_.below(4); });
      if (shape.contains(0) && dice_.one_in(3)) shape[dice_.below(shape.size())] = 1LL << 40;
      if (!is_modest(shape)) shape = old.shape;
      log_ += format(" has shape {}; ", shape);
      return refilled(old, shape);
    }
    Tensor tensor = refilled(old, shape);
    if (tensor.size() == 0) return tensor;
    const std::int64_t at = dice_.below(tensor.size());
    if (is_float(old.dtype)) {
      write_real(old.dtype, tensor.writable<void>(), at, real());
      log_ += format("[{}] = {}; ", at, read_real(tensor, at));
    } else {
      const std::int64_t number = old.dtype == DType::boolean ? dice_.below(2) : integer();
      write_bits(old.dtype, tensor.writable<void>(), at, static_cast<std::uint64_t>(number));
      log_ += format("[{}] = {}; ", at, read_integer(tensor, at));
    }
    return tensor;
  }

  WrittenModel written(bool feeds_tensors) {
    WrittenModel model{graph_, {}};
    model.graph.inputs.clear();
    for (const auto& [name, data, is_fed] : operands_) {
      if (data.is_tensor() && !(is_fed && feeds_tensors)) {
        model.graph.add_initializer(name, data.tensor());
        continue;
      }
      model.graph.add_input(name, data.is_tensor() ? vague_type(name, data.tensor()) : graph_.value(name).type);
      model.feeds.push_back(data);
    }
    return model;
  }

  DeclaredType vague_type(const std::string& name, const Tensor& tensor) {
    DeclaredType type(tensor.dtype);
    const std::int64_t vagueness = dice_.below(3);
    log_ += format("{} is fed, {}; ", name,
                   vagueness == 0   ? "of unknown rank"
                   : vagueness == 1 ? "symbolic"
                                    : "static");
    if (vagueness == 0) return type;
    type.shape.emplace();
    for (const std::int64_t size : tensor.shape)
      type.shape->push_back(vagueness == 1 ? DeclaredDim(format("s{}", ++symbols_)) : DeclaredDim(size));
    return type;
  }

  Graph graph_;
  Dice dice_;
  std::vector<Operand> operands_;
  bool has_odd_floats_ = false;
  int symbols_ = 0;
  std::string log_;
};

}  // namespace opkit::test
