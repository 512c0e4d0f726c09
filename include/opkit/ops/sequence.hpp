// Sequences of tensors. A type follows the length of a sequence and, while they are few, each of its items.
#pragma once

#include <vector>

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/sequences.hpp"

namespace opkit::ops {

struct SequenceEmpty final {
  static constexpr std::string_view name = "SequenceEmpty";
  DType dtype = f32;

  void describe(Schema& s) {
    s.output("output", sequence_types(s)).in(Container::sequence);
    s.attribute("dtype", dtype);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(set_named_dtype(ctx, "dtype", dtype));
    ctx.set_type(0, sequence_of(ctx, dtype, {}));
    return {};
  }
};

struct SequenceConstruct final {
  static constexpr std::string_view name = "SequenceConstruct";

  void describe(Schema& s) {
    const TypeVar t = sequence_types(s);
    s.input("inputs", t).variadic();
    s.output("output_sequence", t).in(Container::sequence);
  }

  Status infer(InferContext& ctx) const {
    SequenceItems items;
    for (const Value* input : ctx.inputs) items.push_back(as_item(ctx, *input));
    ctx.set_type(0, sequence_of(ctx, ctx.output(0).dtype, items));
    return {};
  }
};

struct SequenceInsert final {
  static constexpr std::string_view name = "SequenceInsert";
  enum Input : std::uint8_t { sequence, tensor, position };

  void describe(Schema& s) {
    const TypeVar t = sequence_types(s);
    s.input("input_sequence", t).in(Container::sequence);
    s.input("tensor", t);
    s.input("position", indices).optional();
    s.output("output_sequence", t).in(Container::sequence);
  }

  Status infer(InferContext& ctx) const {
    const Type& shorter = ctx.input(sequence);
    OPKIT_TRY_ASSIGN(const auto place, listed_position(ctx, position, shorter.length()));
    SequenceItems items(place ? shorter.items() : Span<SequenceItem>());
    items.insert(place.value_or(0), as_item(ctx, *ctx.operand(tensor)));
    Type longer = sequence_of(ctx, ctx.output(0).dtype, items);
    if (!place) {
      if (shorter.length() != 0) join_shape(longer, shorter);
      set_sequence(ctx, longer, shorter.length() + 1);
    }
    ctx.set_type(0, longer);
    return {};
  }
};

struct SequenceErase final {
  static constexpr std::string_view name = "SequenceErase";
  enum Input : std::uint8_t { sequence, position };

  void describe(Schema& s) {
    const TypeVar t = sequence_types(s);
    s.input("input_sequence", t).in(Container::sequence);
    s.input("position", indices).optional();
    s.output("output_sequence", t).in(Container::sequence);
  }

  Status infer(InferContext& ctx) const {
    Type type = ctx.input(sequence);
    OPKIT_TRY_ASSIGN(const auto place, listed_position(ctx, position, type.length() - 1));
    if (place) {
      SequenceItems items(type.items());
      items.erase(*place);
      type = sequence_of(ctx, type.dtype, items);
    } else {
      type.container = Container::sequence;
      set_sequence(ctx, type, type.length() - 1);
    }
    ctx.set_type(0, type);
    return {};
  }
};

struct SequenceAt final {
  static constexpr std::string_view name = "SequenceAt";
  enum Input : std::uint8_t { sequence, position };

  void describe(Schema& s) {
    const TypeVar t = sequence_types(s);
    s.input("input_sequence", t).in(Container::sequence);
    s.input("position", indices);
    s.output("tensor", t);
  }

  Status infer(InferContext& ctx) const {
    const Type& type = ctx.input(sequence);
    OPKIT_TRY_ASSIGN(const auto place, listed_position(ctx, position, type.length() - 1));
    if (!place) return ctx.set_shape_like(0, type);
    const SequenceItem& item = type.items()[*place];
    OPKIT_TRY(ctx.set_shape_like(0, *item.type));
    if (!item.contents.empty()) ctx.set_contents(0, item.contents);
    return {};
  }
};

struct SequenceLength final {
  static constexpr std::string_view name = "SequenceLength";

  void describe(Schema& s) {
    s.input("input_sequence", sequence_types(s)).in(Container::sequence);
    s.output("length", i64);
  }

  Status infer(InferContext& ctx) const { return ctx.set_shape(0, {}); }
  void infer_contents(InferContext& ctx) const { ctx.set_contents(0, {ctx.input(0).length()}); }
};

/// `split` is the size of every piece but perhaps the last, if it is a scalar, and else that of each piece.
struct SplitToSequence final {
  static constexpr std::string_view name = "SplitToSequence";
  enum Input : std::uint8_t { data, split };

  std::int64_t axis = 0;
  bool keepdims = true;  ///< Matters only without `split`, when the pieces are of size 1.

  void describe(Schema& s) {
    const TypeVar t = sequence_types(s).since(24, bf16);
    s.handles_unknown_rank = false;
    s.input("input", t);
    s.input("split", indices).optional();
    s.output("output_sequence", t).in(Container::sequence);
    s.attribute("axis", axis);
    s.attribute("keepdims", keepdims);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY_ASSIGN(const std::int64_t cut, resolve_axis(axis, ctx.input(data).rank()));
    const Dim total = ctx.input(data).dims[cut];
    if (ctx.has_input(split) && ctx.input(split).rank() != 0) {
      OPKIT_TRY(expect_rank(ctx, split, 1));
      const std::optional<Dims> sizes = ctx.dims(split);
      return sizes ? list_pieces(ctx, cut, *sizes)
                   : count_pieces(ctx, cut, ctx.input(split).dims[0], Dim::invalid());
    }
    const Dim size = ctx.has_input(split) ? only_element(*ctx.operand(split)) : 1;
    OPKIT_TRY(ctx.require(at_least(size, 1), "split is {}, expected 1 or more", size));
    const Dim count = ceil_divide(total, size);
    if (!count.is_known() || count.value() > max_listed_items)
      return count_pieces(ctx, cut, count, provably_equal(modulo(total, size), 0) ? size : Dim::invalid());

    Dims sizes(count.value(), size);
    if (!sizes.empty()) sizes.back() = total - size * (count - 1);
    return list_pieces(ctx, cut, sizes);
  }

 private:
  Type piece(const NodeView& node, std::int64_t cut, Dim size) const {
    Type type = node.input(data);
    type.dims[cut] = size;
    if (!keepdims && !node.has_input(split)) type.dims.erase(cut);
    return type;
  }

  Status count_pieces(InferContext& ctx, std::int64_t cut, Dim count, Dim common_size) const {
    Type type = piece(ctx, cut, common_size);
    type.container = Container::sequence;
    set_sequence(ctx, type, count);
    ctx.set_type(0, type);
    return {};
  }

  Status list_pieces(InferContext& ctx, std::int64_t cut, Span<Dim> sizes) const {
    const Type& whole = ctx.input(data);
    const std::optional<Contents> contents = whole.rank() == 1 ? ctx.contents(data) : std::nullopt;
    SequenceItems items;
    Dim start = 0;
    for (const Dim size : sizes) {
      OPKIT_TRY(ctx.require(at_least(size, 0), "split is {}, expected no negative size", sizes));
      items.push_back({&ctx.arena().make<Type>(piece(ctx, cut, size))});
      const Dim stop = start + size;
      if (contents && start.is_known() && stop.is_known() && stop.value() <= contents->size())
        items.back().contents = ctx.arena().copy(contents->between(start.value(), stop.value()));
      start = stop;
    }
    OPKIT_TRY(ctx.match(start, whole.dims[cut], "the sum of split").status());
    ctx.set_type(0, sequence_of(ctx, whole.dtype, items));
    return {};
  }
};

struct ConcatFromSequence final {
  static constexpr std::string_view name = "ConcatFromSequence";
  std::int64_t axis = 0;
  bool new_axis = false;

  void describe(Schema& s) {
    const TypeVar t = sequence_types(s);
    s.input("input_sequence", t).in(Container::sequence);
    s.output("concat_result", t);
    s.attribute("axis", axis).required();
    s.attribute("new_axis", new_axis);
  }

  Status infer(InferContext& ctx) const {
    const Type& parts = ctx.input(0);
    if (parts.length() == 0) return invalid("the sequence is empty");
    if (!parts.has_rank) return {};
    OPKIT_TRY_ASSIGN(const std::int64_t joined, resolve_axis(axis, parts.rank() + (new_axis ? 1 : 0)));

    Dims result = parts.dims;
    for (std::int64_t other = 0; other < result.size(); ++other) {
      OPKIT_TRY_ASSIGN(result[other], !new_axis && other == joined ? sum(parts, other) : common(ctx, other));
    }
    if (new_axis) result.insert(joined, parts.length());
    return ctx.set_shape(0, result);
  }

  void infer_contents(InferContext& ctx) const {
    if (wrap_axis(axis, ctx.output(0).rank()) != 0) return;
    Contents joined;
    for (const SequenceItem& item : ctx.input(0).items()) joined.append(item.contents);
    ctx.set_contents(0, joined);
  }

 private:
  static Result<Dim> sum(const Type& parts, std::int64_t along) {
    if (parts.items().empty()) return parts.length() * parts.dims[along];
    Dim total = 0;
    for (const SequenceItem& item : parts.items()) total += item.type->dims[along];
    return total;
  }

  static Result<Dim> common(InferContext& ctx, std::int64_t along) {
    Dim size = ctx.input(0).dims[along];
    for (const SequenceItem& item : ctx.input(0).items()) {
      OPKIT_TRY_ASSIGN(size, ctx.match(item.type->dims[along], size, "an item's size on another axis"));
    }
    return size;
  }
};

/// Runs the body on the first items of its sequences, then on the second... A tensor is handed to it each time.
struct SequenceMap final {
  static constexpr std::string_view name = "SequenceMap";
  Subgraph body{};

  void describe(Schema& s) {
    const TypeVar t = sequence_types(s);
    s.since(17);
    s.input("input_sequence", t).in(Container::sequence);
    s.input("additional_inputs", t).mixed().optional().in_any_container();
    s.output("out_sequence", t).mixed().in(Container::sequence);
    s.attribute("body", body).required();
  }

  Status infer(InferContext& ctx) const {
    Dim length = Dim::invalid();
    for (const Value* input : ctx.inputs) {
      if (input == nullptr) return invalid("one of its inputs is missing");
      OPKIT_TRY_ASSIGN(length, ctx.match(input->type.length(), length, "the length of a sequence"));
    }
    // Each pass makes symbols of its own, so what two of them agree on is the same for every item.
    OPKIT_TRY_ASSIGN(const Block* first, infer_one_item(ctx));
    const bool compares = ctx.can_afford_another_pass();
    OPKIT_TRY_ASSIGN(const Block* second, compares ? infer_one_item(ctx) : first);

    for (std::int64_t k = 0; k < ctx.outputs.size(); ++k) {
      Type type = second->outputs[k]->type;
      if (!type.is_tensor()) return invalid("output {} of its body is {}, expected a tensor", k, type);
      join_shape(type, compares ? first->outputs[k]->type : Type());
      type.container = Container::sequence;
      set_sequence(ctx, type, length);
      ctx.set_type(k, type);
    }
    return {};
  }

 private:
  Result<const Block*> infer_one_item(InferContext& ctx) const {
    std::vector<Type> items;
    for (const Value* input : ctx.inputs) {
      Type item = input->type;
      item.container = Container::tensor;
      item.sequence = nullptr;
      items.push_back(with_fresh_dims(ctx, item));
    }
    OPKIT_TRY_ASSIGN(const Block* block, ctx.infer_body(body, items));
    if (block->outputs.size() < ctx.outputs.size())
      return invalid("its body has {} outputs, expected {}", block->outputs.size(), ctx.outputs.size());
    return block;
  }
};

using sequences = registry<SequenceEmpty, SequenceConstruct, SequenceInsert, SequenceErase, SequenceAt,
                           SequenceLength, SplitToSequence, ConcatFromSequence, SequenceMap>;

}  // namespace opkit::ops
