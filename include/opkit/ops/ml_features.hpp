// The ops of ai.onnx.ml that select, scale and gather numeric features. Features lie along the last axis.
#pragma once

#include <array>

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/attribute_lists.hpp"
#include "opkit/ops/rules/ranks.hpp"

namespace opkit::ops {

/// A list has one element for all features, or one for each.
inline Status expect_per_feature(InferContext& ctx, std::string_view attribute, std::int64_t length) {
  if (length == 1) return {};
  return ctx.require(equals(count_features(ctx), length), "attribute {} has {} elements, and the input is {}",
                     attribute, length, ctx.input(0));
}

struct ArrayFeatureExtractor final {
  static constexpr std::string_view name = "ArrayFeatureExtractor";
  static constexpr Domain domain = ml_domain;

  void describe(Schema& s) {
    const TypeVar t = s.type(feature_types | string);
    s.input("X", t);
    s.input("Y", i64);
    s.output("Z", t);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_rank_at_least(ctx, 0, 1));
    Dims shape = ctx.input(0).dims;
    shape.back() = ctx.input(1).size();
    if (shape.size() == 1) shape.insert(0, 1);
    return ctx.set_shape(0, shape);
  }
};

struct Binarizer final {
  static constexpr std::string_view name = "Binarizer";
  static constexpr Domain domain = ml_domain;
  float threshold = 0;

  void describe(Schema& s) {
    const TypeVar t = s.type(feature_types);
    s.input("X", t);
    s.output("Y", t);
    s.attribute("threshold", threshold);
  }

  Status infer(InferContext& ctx) const { return ctx.set_shape_like(0, ctx.input(0)); }
};

/// Joins the rows of its inputs, each cut or padded with zeros to its entry of `inputdimensions`.
struct FeatureVectorizer final {
  static constexpr std::string_view name = "FeatureVectorizer";
  static constexpr Domain domain = ml_domain;
  Ints inputdimensions{};

  void describe(Schema& s) {
    s.input("X", feature_types).variadic();
    s.output("Y", f32);
    s.attribute("inputdimensions", inputdimensions);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_length("inputdimensions", inputdimensions.size(), ctx.inputs.size()));
    Dim rows = Dim::invalid();
    Dim columns = 0;
    for (std::int64_t k = 0; k < ctx.inputs.size(); ++k) {
      if (inputdimensions[k] < 0)
        return invalid("inputdimensions is {}, expected no negative size", inputdimensions);
      const Type& x = ctx.input(k);
      OPKIT_TRY_ASSIGN(rows, ctx.match(x.rank() < 2 ? 1 : x.dims[0], rows, "an input's number of rows"));
      columns += inputdimensions[k];
    }
    return ctx.set_shape(0, {rows, columns});
  }
};

struct Imputer final {
  static constexpr std::string_view name = "Imputer";
  static constexpr Domain domain = ml_domain;
  Floats imputed_value_floats{};
  Ints imputed_value_int64s{};
  float replaced_value_float = 0;
  std::int64_t replaced_value_int64 = 0;

  void describe(Schema& s) {
    const TypeVar t = s.type(feature_types);
    s.input("X", t);
    s.output("Y", t);
    s.attribute("imputed_value_floats", imputed_value_floats);
    s.attribute("imputed_value_int64s", imputed_value_int64s);
    s.attribute("replaced_value_float", replaced_value_float);
    s.attribute("replaced_value_int64", replaced_value_int64);
  }

  Status infer(InferContext& ctx) const {
    const bool has_floats = is_float(ctx.input(0).dtype);
    const std::int64_t length = has_floats ? imputed_value_floats.size() : imputed_value_int64s.size();
    OPKIT_TRY(expect_per_feature(ctx, has_floats ? "imputed_value_floats" : "imputed_value_int64s", length));
    return ctx.set_shape_like(0, ctx.input(0));
  }
};

/// Divides each row by its norm, unless that is 0.
struct Normalizer final {
  static constexpr std::string_view name = "Normalizer";
  static constexpr Domain domain = ml_domain;

  enum class Norm : std::uint8_t { max, l1, l2 };
  static constexpr std::array<std::string_view, 3> norms{"MAX", "L1", "L2"};
  Norm norm = Norm::max;

  void describe(Schema& s) {
    s.input("X", feature_types);
    s.output("Y", f32);
    s.choice("norm", norm, norms);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(count_rows(ctx).status());
    return ctx.set_shape_like(0, ctx.input(0));
  }
};

/// (x - offset) * scale
struct Scaler final {
  static constexpr std::string_view name = "Scaler";
  static constexpr Domain domain = ml_domain;
  Floats offset{};
  Floats scale{};

  void describe(Schema& s) {
    s.input("X", feature_types);
    s.output("Y", f32);
    s.attribute("offset", offset);
    s.attribute("scale", scale);
  }

  Status infer(InferContext& ctx) const {
    if (!offset.empty()) OPKIT_TRY(expect_per_feature(ctx, "offset", offset.size()));
    if (!scale.empty()) OPKIT_TRY(expect_per_feature(ctx, "scale", scale.size()));
    return ctx.set_shape_like(0, ctx.input(0));
  }
};

using ml_features = registry<ArrayFeatureExtractor, Binarizer, FeatureVectorizer, Imputer, Normalizer, Scaler>;

}  // namespace opkit::ops
