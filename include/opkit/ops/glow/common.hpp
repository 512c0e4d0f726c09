// What Glow's ops share: how they are matched, and how they pass between stored and real values.
#pragma once

#include "opkit/ops/activation.hpp"
#include "opkit/ops/glow/element_type.hpp"
#include "opkit/ops/rules/sizes.hpp"
#include "opkit/ops/term.hpp"
#include "opkit/ops/unary.hpp"

namespace opkit::glow {

using namespace ops::terms;

inline constexpr DTypeSet real_types = floats | bf16;
inline constexpr DTypeSet plain_numbers = real_types | indices;
inline constexpr DTypeSet quantized_types = i8 | u8 | i16 | i32;
inline constexpr DTypeSet any_type = plain_numbers | quantized_types | boolean;

using basic_parts =
    registry<ops::term_parts, ops::Identity, ops::Clip, ops::Round, ops::Floor, ops::Abs, ops::Sign>;

/// Glow goes by an op's name alone, and reads only the attributes that it knows.
struct GlowOp {
  static constexpr Domain domain = any_domain;
  using Parts = basic_parts;

 protected:
  /// The inputs and the first output have the same element type, which is returned.
  static TypeVar describe_alike(Schema& s, DTypeSet allowed, Span<std::string_view> inputs) {
    s.ignores_other_attributes = true;
    const TypeVar t = s.type(allowed);
    for (const std::string_view input : inputs) s.input(input, t);
    s.output("Result", t);
    return t;
  }

  /// The inputs have one element type, and the first output has another.
  static void describe_unlike(Schema& s, DTypeSet allowed, Span<std::string_view> inputs, DTypeSet results) {
    describe_alike(s, allowed, inputs);
    s.outputs.back().type = s.type(results);
  }
};

/// An op whose meaning depends on the kinds and scales of its first inputs. They are noted as the node is read,
/// since the standard ops that its neighbours decompose into do not carry them.
struct TypedOp : GlowOp {
  std::array<ElementType, 5> input_types{};

  Status upgrade(const SourceNode& /*written*/, Builder& b) {
    OPKIT_TRY(ops::expect_known_ranks(b));
    for (std::int64_t k = 0; k < std::ssize(input_types); ++k) {
      if (!b.has_input(k)) continue;
      OPKIT_TRY_ASSIGN(input_types[to_size(k)], element_type_of(*b.operand(k)));
    }
    return {};
  }

 protected:
  const ElementType& type_of(std::int64_t k) const { return input_types[to_size(k)]; }

  Status expect_quantized(std::int64_t k) const {
    return is_quantized(type_of(k).kind)
               ? Status()
               : invalid("input {} is {}, expected a quantized kind", k, type_of(k).kind);
  }

  /// The stored integers less their offset.
  Term centred(Builder& b, std::int64_t k, DType dtype) const {
    return cast(Term(b, k), dtype) - type_of(k).offset;
  }

  /// What the input stands for. One that is not quantized stays as it is.
  Term real(Builder& b, std::int64_t k, DType dtype = f32) const {
    return is_quantized(type_of(k).kind) ? centred(b, k, dtype) * type_of(k).scale : Term(b, k);
  }
};

enum class Ties : std::uint8_t { to_even, away_from_zero };

inline Term rounded(Term x, Ties ties) {
  if (ties == Ties::to_even) return x.then(ops::Round{});
  return (x.then(ops::Abs{}) + 0.5).then(ops::Floor{}) * x.then(ops::Sign{});
}

/// The least and the greatest of an integer type of up to 32 bits.
constexpr std::array<double, 2> stored_range(DType dtype) {
  const auto count = static_cast<double>(std::int64_t{1} << bits_of(dtype));
  const double low = is_signed_integer(dtype) ? -count / 2 : 0;
  return {low, low + count - 1};
}

/// Whole numbers, as the nearest that such a type holds.
inline Term saturated(Term whole, DType dtype) {
  const auto [low, high] = stored_range(dtype);
  const Term exact = dtype == i32 ? cast(whole, f64) : whole;
  return cast(exact.then(ops::Clip{}, {scalar_like(exact, low), scalar_like(exact, high)}), dtype);
}

/// Real values as `type` stores them.
inline Term stored(Term x, const ElementType& type, Ties ties) {
  if (!is_quantized(type.kind)) return cast(x, storage_of(type.kind));
  const Term wide = x.dtype() == f64 ? x : cast(x, f32);
  return saturated(rounded(wide / type.scale + type.offset, ties), storage_of(type.kind));
}

}  // namespace opkit::glow
