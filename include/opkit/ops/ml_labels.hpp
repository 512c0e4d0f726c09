// The ops of ai.onnx.ml that look labels up, and those that turn maps into tensors and back.
#pragma once

#include <array>
#include <string>

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/attribute_lists.hpp"

namespace opkit::ops {

inline Status expect_keys_like(DType keys, DType given) {
  if (given == undefined || given == keys) return {};
  return invalid("it looks up {}, and its keys are {}", given, keys);
}

/// Strings to integers, or integers to strings, as the input has it.
struct CategoryMapper final {
  static constexpr std::string_view name = "CategoryMapper";
  static constexpr Domain domain = ml_domain;
  Strings cats_strings{};
  Ints cats_int64s{};
  std::string default_string = "_Unused";
  std::int64_t default_int64 = -1;

  void describe(Schema& s) {
    s.handles_unknown_rank = true;
    s.input("X", string | i64);
    s.output("Y", string | i64);
    s.attribute("cats_strings", cats_strings);
    s.attribute("cats_int64s", cats_int64s);
    s.attribute("default_string", default_string);
    s.attribute("default_int64", default_int64);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_length("cats_int64s", cats_int64s.size(), std::ssize(cats_strings)));
    ctx.set_dtype(0, ctx.input(0).dtype == string ? i64 : string);
    return ctx.set_shape_like(0, ctx.input(0));
  }
};

/// Each key to its value; of equal keys, the last counts. At opset 1, `classes_strings` to their positions or
/// back.
struct LabelEncoder final {
  static constexpr std::string_view name = "LabelEncoder";
  static constexpr Domain domain = ml_domain;
  Strings classes_strings{};
  Strings keys_strings{};
  Ints keys_int64s{};
  Floats keys_floats{};
  Tensor keys_tensor{};
  Strings values_strings{};
  Ints values_int64s{};
  Floats values_floats{};
  Tensor values_tensor{};
  std::string default_string = "_Unused";
  std::int64_t default_int64 = -1;
  float default_float = -0.0F;
  Tensor default_tensor{};

  void describe(Schema& s) {
    s.handles_unknown_rank = true;
    s.input("X", s.type(string | i64).since(2, f32).since(4, f64 | i32 | i16));
    s.output("Y", s.type(string | i64).since(2, f32).since(4, f64 | i32 | i16));
    s.attribute("classes_strings", classes_strings).until(2);
    s.attribute("keys_strings", keys_strings).since(2);
    s.attribute("keys_int64s", keys_int64s).since(2);
    s.attribute("keys_floats", keys_floats).since(2);
    s.attribute("keys_tensor", keys_tensor).since(4);
    s.attribute("values_strings", values_strings).since(2);
    s.attribute("values_int64s", values_int64s).since(2);
    s.attribute("values_floats", values_floats).since(2);
    s.attribute("values_tensor", values_tensor).since(4);
    s.attribute("default_string", default_string);
    s.attribute("default_int64", default_int64);
    s.attribute("default_float", default_float).since(2);
    s.attribute("default_tensor", default_tensor).since(4);
  }

  Result<AttributeList> keys() const {
    return only_given("keys", {keys_strings, keys_int64s, keys_floats, keys_tensor});
  }
  Result<AttributeList> values() const {
    return only_given("values", {values_strings, values_int64s, values_floats, values_tensor});
  }

  Status infer(InferContext& ctx) const {
    const DType given = ctx.input(0).dtype;
    ctx.set_dtype(0, given == string ? i64 : string);
    if (!classes_strings.empty()) return ctx.set_shape_like(0, ctx.input(0));

    OPKIT_TRY_ASSIGN(const AttributeList from, keys());
    OPKIT_TRY_ASSIGN(const AttributeList to, values());
    OPKIT_TRY(expect_keys_like(from.dtype(), given));
    OPKIT_TRY(expect_length("values_*", to.size(), from.size()));
    if (default_tensor.dtype != undefined && (default_tensor.dtype != to.dtype() || default_tensor.size() != 1))
      return invalid("attribute default_tensor is {}, expected one {}", default_tensor, to.dtype());
    ctx.set_dtype(0, to.dtype());
    return ctx.set_shape_like(0, ctx.input(0));
  }
};

/// Numbers are cut to integers before they are looked up.
struct OneHotEncoder final {
  static constexpr std::string_view name = "OneHotEncoder";
  static constexpr Domain domain = ml_domain;
  Ints cats_int64s{};
  Strings cats_strings{};
  bool zeros = true;  ///< If not, an unknown category is an error.

  void describe(Schema& s) {
    s.input("X", feature_types | string);
    s.output("Y", f32);
    s.attribute("cats_int64s", cats_int64s);
    s.attribute("cats_strings", cats_strings);
    s.attribute("zeros", zeros);
  }

  Result<AttributeList> categories() const { return only_given("categories", {cats_strings, cats_int64s}); }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY_ASSIGN(const AttributeList keys, categories());
    OPKIT_TRY(expect_keys_like(keys.dtype(), ctx.input(0).dtype == string ? string : i64));
    Dims shape = ctx.input(0).dims;
    shape.push_back(keys.size());
    return ctx.set_shape(0, shape);
  }
};

/// The values of a map in the order of their keys, or in the sparse form each at the position of its key.
struct CastMap final {
  static constexpr std::string_view name = "CastMap";
  static constexpr Domain domain = ml_domain;

  enum class CastTo : std::uint8_t { to_float, to_string, to_int64 };
  enum class MapForm : std::uint8_t { dense, sparse };
  static constexpr std::array<std::string_view, 3> casts{"TO_FLOAT", "TO_STRING", "TO_INT64"};
  static constexpr std::array<std::string_view, 2> map_forms{"DENSE", "SPARSE"};

  CastTo cast_to = CastTo::to_float;
  MapForm map_form = MapForm::dense;
  std::int64_t max_map = 1;

  void describe(Schema& s) {
    s.handles_unknown_rank = true;
    s.input("X", string | f32).in(Container::map);
    s.output("Y", string | f32 | i64);
    s.choice("cast_to", cast_to, casts);
    s.choice("map_form", map_form, map_forms);
    s.attribute("max_map", max_map);
  }

  DType result_dtype() const { return std::array{f32, string, i64}[static_cast<std::size_t>(cast_to)]; }

  Status infer(InferContext& ctx) const {
    if (ctx.input(0).key == string) return invalid("input 0 is {}, expected keys of i64", ctx.input(0));
    ctx.set_dtype(0, result_dtype());
    return ctx.set_shape(0, {1, map_form == MapForm::sparse ? Dim(max_map) : ctx.fresh_dim()});
  }
};

/// The value of each word of the vocabulary in a map; zero, or empty, for one that it lacks.
struct DictVectorizer final {
  static constexpr std::string_view name = "DictVectorizer";
  static constexpr Domain domain = ml_domain;
  Strings string_vocabulary{};
  Ints int64_vocabulary{};

  void describe(Schema& s) {
    s.handles_unknown_rank = true;
    const TypeVar t = s.type(string | f32 | f64 | i64);
    s.input("X", t).in(Container::map);
    s.output("Y", t);
    s.attribute("string_vocabulary", string_vocabulary);
    s.attribute("int64_vocabulary", int64_vocabulary);
  }

  Result<AttributeList> vocabulary() const {
    return only_given("words", {string_vocabulary, int64_vocabulary});
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY_ASSIGN(const AttributeList words, vocabulary());
    OPKIT_TRY(expect_keys_like(words.dtype(), ctx.input(0).key));
    return ctx.set_shape(0, {1, words.size()});
  }
};

/// For each row of scores, a map from the labels to them.
struct ZipMap final {
  static constexpr std::string_view name = "ZipMap";
  static constexpr Domain domain = ml_domain;
  Strings classlabels_strings{};
  Ints classlabels_int64s{};

  void describe(Schema& s) {
    s.handles_unknown_rank = true;
    s.input("X", f32);
    s.output("Z", f32).in(Container::sequence_of_maps);
    s.attribute("classlabels_strings", classlabels_strings);
    s.attribute("classlabels_int64s", classlabels_int64s);
  }

  Result<AttributeList> labels() const {
    return only_given("labels", {classlabels_strings, classlabels_int64s});
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY_ASSIGN(const AttributeList keys, labels());
    OPKIT_TRY(count_rows(ctx).status());
    OPKIT_TRY(ctx.match(count_features(ctx), keys.size(), "the number of scores").status());
    Type type = ctx.output(0);
    type.key = keys.dtype();
    ctx.set_type(0, type);
    return {};
  }
};

using ml_labels = registry<CategoryMapper, LabelEncoder, OneHotEncoder, CastMap, DictVectorizer, ZipMap>;

}  // namespace opkit::ops
