// Einsum: a sum of products, written as an equation such as `bij,bjk->bik`.
#pragma once

#include "opkit/ops/binary.hpp"
#include "opkit/ops/concat.hpp"
#include "opkit/ops/constant.hpp"
#include "opkit/ops/matmul.hpp"
#include "opkit/ops/reduce.hpp"
#include "opkit/ops/reshape.hpp"
#include "opkit/ops/rules/equation.hpp"
#include "opkit/ops/slice.hpp"
#include "opkit/ops/transpose.hpp"

namespace opkit::ops {
namespace detail {

/// Multiplies the operands from left to right, and sums over each label as soon as nothing later has it.
class EinsumBuilder {
 public:
  EinsumBuilder(Builder& builder, const Equation& equation) : b_(builder), equation_(equation) {}

  const Value* build() {
    Term result = operand(0);
    for (std::int64_t k = 1; k < b_.inputs.size(); ++k) {
      Ints needed = equation_.operands_from(k + 1);
      needed.append(equation_.output);
      needed.append(equation_.ellipsis_labels());  // which broadcast, as the inner axis of a product does not
      result = multiply(result, operand(k), needed);
    }
    return arranged(summed(result, equation_.output), equation_.output);
  }

 private:
  struct Term {
    const Value* value;
    Ints labels;

    Dim size_of(std::int64_t label) const {
      return value->type.has_rank ? value->type.dim(position_of(labels, label)) : Dim::invalid();
    }
  };

  static Ints among(const Ints& labels, const Ints& others, bool is_among = true) {
    Ints chosen;
    for (const std::int64_t label : labels) {
      if (others.contains(label) == is_among) chosen.push_back(label);
    }
    return chosen;
  }

  static Ints without(const Ints& labels, const Ints& others) { return among(labels, others, false); }

  static Ints joined(Ints labels, const Ints& second, const Ints& third = {}) {
    labels.append(second);
    labels.append(third);
    return labels;
  }

  static Ints positions(const Term& term, const Ints& labels) {
    Ints axes;
    for (const std::int64_t label : labels) axes.push_back(position_of(term.labels, label));
    return axes;
  }

  Term summed(const Term& term, const Ints& kept) {
    const Ints axes = positions(term, without(term.labels, kept));
    if (axes.empty()) return term;
    return {b_.add(ReduceSum{.keepdims = false}, {term.value, b_.add_ints(axes)}), among(term.labels, kept)};
  }

  const Value* arranged(const Term& term, const Ints& order) {
    return term.labels == order ? term.value : b_.add(Transpose{.perm = positions(term, order)}, {term.value});
  }

  /// The product of the sizes of some axes, as a vector of one element.
  const Value* extent(const Term& term, const Ints& labels) {
    Dim known = 1;
    const Value* measured = nullptr;
    for (const std::int64_t label : labels) {
      if (term.size_of(label).is_known()) {
        known *= term.size_of(label);
        continue;
      }
      const std::int64_t axis = position_of(term.labels, label);
      const Value* size = b_.add(Shape{.start = axis, .end = axis + 1}, {term.value});
      measured = measured != nullptr ? b_.add(Mul{}, {measured, size}) : size;
    }
    if (measured != nullptr && known == 1) return measured;
    const Value* factor = b_.add_ints({known.value()});
    return measured != nullptr ? b_.add(Mul{}, {measured, factor}) : factor;
  }

  void append_sizes(Operands& sizes, const Term& term, const Ints& labels) {
    for (const std::int64_t label : labels) sizes.push_back(extent(term, {label}));
  }

  const Value* reshaped(const Value* value, const Operands& sizes) {
    const Value* shape = sizes.empty() ? b_.add_ints({}) : b_.add(Concat{.axis = 0}, sizes);
    const std::optional<Dims> target = dims_of(*shape);
    return b_.add(Reshape{.allowzero = !target || !provably_different(product(*target), 0)}, {value, shape});
  }

  /// With each label once.
  Term operand(std::int64_t k) {
    Term term{b_.operand(k), equation_.operand(k)};
    for (std::int64_t axis = 0; axis < term.labels.size(); ++axis) {
      const std::int64_t first = position_of(term.labels, term.labels[axis]);
      if (first == axis) continue;
      term = diagonal(term, first, axis);
      axis = 0;
    }
    return term;
  }

  /// The two axes go last and are merged. Their diagonal is then evenly spaced.
  Term diagonal(const Term& term, std::int64_t first, std::int64_t second) {
    const std::int64_t label = term.labels[first];
    const Ints others = without(leading_axes(term.labels.size()), {first, second});
    Ints labels;
    for (const std::int64_t axis : others) labels.push_back(term.labels[axis]);
    Operands sizes;
    append_sizes(sizes, term, labels);
    sizes.push_back(extent(term, {label, label}));
    const Value* merged =
        reshaped(b_.add(Transpose{.perm = joined(others, {first, second})}, {term.value}), sizes);
    const Value* step = b_.add(Add{}, {extent(term, {label}), b_.add_ints({1})});
    return {b_.add(Slice{},
                   {merged, b_.add_ints({0}), b_.add_ints({INT64_MAX}), b_.add_ints({others.size()}), step}),
            joined(labels, {label})};
  }

  /// A stack of matrices.
  const Value* matrices(const Term& term, const Ints& stack, const Ints& rows, const Ints& columns) {
    const Value* ordered = arranged(term, joined(stack, rows, columns));
    if (rows.size() == 1 && columns.size() == 1) return ordered;
    Operands sizes;
    append_sizes(sizes, term, stack);
    sizes.append({extent(term, rows), extent(term, columns)});
    return reshaped(ordered, sizes);
  }

  /// A label along which one side is constant can be summed on the other side alone.
  static Ints linking_labels(const Term& left, const Term& right) {
    Ints linking;
    for (const std::int64_t label : among(left.labels, right.labels)) {
      if (left.size_of(label) != 1 && right.size_of(label) != 1) linking.push_back(label);
    }
    return linking;
  }

  Term multiply(const Term& first, const Term& second, const Ints& needed) {
    const Ints kept = joined(needed, linking_labels(first, second));
    const Term left = summed(first, kept);
    const Term right = summed(second, kept);
    const Ints shared = among(left.labels, right.labels);
    const Ints stack = among(shared, needed);
    const Ints inner = without(shared, needed);
    const Ints rows = without(left.labels, shared);
    const Ints columns = without(right.labels, shared);

    const Operands factors{matrices(left, stack, rows, inner), matrices(right, stack, inner, columns)};
    const Term result{inner.empty() ? b_.add(Mul{}, factors) : b_.add(MatMul{}, factors),
                      joined(stack, rows, columns)};
    if (rows.size() == 1 && columns.size() == 1) return result;
    Operands sizes;
    append_sizes(sizes, result, stack);
    append_sizes(sizes, left, rows);
    append_sizes(sizes, right, columns);
    return {reshaped(result.value, sizes), result.labels};
  }

  Builder& b_;
  const Equation& equation_;
};

}  // namespace detail

struct Einsum final {
  static constexpr std::string_view name = "Einsum";
  using Parts = registry<Transpose, Reshape, Shape, Concat, Slice, Add, Mul, MatMul, ReduceSum>;

  std::string equation{};

  void describe(Schema& s) {
    s.since(12);
    const TypeVar t = s.type(numbers);
    s.input("Inputs", t).variadic();
    s.output("Output", t);
    s.attribute("equation", equation).required();
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY_ASSIGN(const Equation parsed, parse(ctx));
    Dims sizes(parsed.label_count(), 1);
    for (std::int64_t k = 0; k < ctx.inputs.size(); ++k) {
      const Ints labels = parsed.operand(k);
      const Type& x = ctx.input(k);
      for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
        OPKIT_TRY(
            ctx.match(x.dim(axis), x.dim(position_of(labels, labels[axis])), "a side of a diagonal").status());
        Dim& size = sizes[labels[axis]];
        OPKIT_TRY_ASSIGN(size, join_sizes(ctx, labels[axis], size, x.dim(axis)));
      }
    }
    Dims shape;
    for (const std::int64_t label : parsed.output) shape.push_back(sizes[label]);
    return ctx.set_shape(0, shape);
  }

  /// As written: one product of all operands for each combination of the labels.
  Dim multiply_adds(const NodeView& node) const {
    const Result<Equation> parsed = parse(node);
    if (!parsed) return Dim::invalid();
    Dims sizes(parsed->label_count(), 1);
    for (std::int64_t k = 0; k < node.inputs.size(); ++k) {
      const Dim* size = node.input(k).dims.begin();
      for (const std::int64_t label : parsed->operand(k)) sizes[label] = broadcast(sizes[label], *size++);
    }
    return product(sizes) * (node.inputs.size() - 1);
  }

  /// Nothing for unknown ranks, which have no decomposition.
  std::optional<Equation> as_products(const NodeView& node) const {
    const Result<Equation> parsed = parse(node);
    return parsed ? std::optional(*parsed) : std::nullopt;
  }

  Status decompose(Builder& b) const {
    const std::optional<Equation> parsed = as_products(b);
    return parsed ? b.replace(detail::EinsumBuilder(b, *parsed).build()) : Status();
  }

 private:
  Result<Equation> parse(const NodeView& node) const {
    Ints ranks;
    for (const Value* input : node.inputs) {
      if (!input->type.has_rank) return error(ErrorCode::undecided, "an input's rank is unknown");
      ranks.push_back(input->type.rank());
    }
    return Equation::parse(equation, ranks);
  }

  /// The axes of an ellipsis broadcast. A letter has one size, though runtimes let a plain 1 stretch too.
  static Result<Dim> join_sizes(InferContext& ctx, std::int64_t label, Dim earlier, Dim size) {
    if (Equation::is_letter(label) && earlier != 1 && size != 1) {
      ctx.assume(equals(size, earlier));  // a symbol may yet be 1, so this is no requirement
      return ctx.match(size, earlier, "the size of a repeated letter");
    }
    OPKIT_TRY_ASSIGN(const Dims stretched, broadcast_shapes(ctx, {earlier}, {size}));
    return stretched.front();
  }
};

}  // namespace opkit::ops
