// The kernels of the ai.onnx.ml ops that look labels up and convert maps.
#pragma once

#include <algorithm>
#include <charconv>
#include <numeric>
#include <string>
#include <vector>

#include "opkit/cpu/reference/lookup.hpp"
#include "opkit/ops/ml_labels.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct LabelKernel {
  using Ops = registry<ops::CategoryMapper, ops::LabelEncoder>;
  static constexpr std::string_view name = "labels";

  struct Mapping {
    KeyIndex keys;
    Tensor values;
    Tensor otherwise;
  };

  static Status pack(const ops::CategoryMapper& op, PackContext& ctx) {
    return pack_either_way(op, ctx, op.cats_strings, op.cats_int64s);
  }

  static Status pack(const ops::LabelEncoder& op, PackContext& ctx) {
    if (op.classes_strings.empty())
      return pack_mapping(ctx, *op.keys(), *op.values(), default_of(op, ctx.output(0).dtype));
    Ints positions(std::ssize(op.classes_strings), 0);
    std::iota(positions.begin(), positions.end(), 0);
    return pack_either_way(op, ctx, op.classes_strings, positions);
  }

  static void run(const auto&, RunContext& ctx) {
    const Mapping& mapping = *ctx.packed<Mapping>(0);
    for (std::int64_t k = 0, size = ctx.input(0).size(); k < size; ++k) {
      const std::optional<std::int64_t> found = mapping.keys.find(LookupKey::at(ctx.input(0), k));
      copy_element(found ? mapping.values : mapping.otherwise, found.value_or(0), ctx, k);
    }
  }

 private:
  static Status pack_mapping(PackContext& ctx, const ops::AttributeList& keys, const ops::AttributeList& values,
                             Tensor otherwise) {
    OPKIT_TRY_ASSIGN(KeyIndex index, KeyIndex::of(keys));
    OPKIT_TRY_ASSIGN(Tensor results, values.to_tensor());
    return pack_object(ctx, Mapping{std::move(index), std::move(results), std::move(otherwise)});
  }

  static Status pack_either_way(const auto& op, PackContext& ctx, const Strings& strings,
                                const Ints& integers) {
    if (ctx.input(0).dtype == string)
      return pack_mapping(ctx, strings, integers, Tensor::scalar(op.default_int64));
    return pack_mapping(ctx, integers, strings, Tensor::scalar<std::string_view>(op.default_string));
  }

  static Tensor default_of(const ops::LabelEncoder& op, DType dtype) {
    if (op.default_tensor.dtype != undefined) return op.default_tensor;
    if (dtype == string) return Tensor::scalar<std::string_view>(op.default_string);
    return Elements<float, double, std::int16_t, std::int32_t, std::int64_t>::select(dtype, [&]<class T>() {
      return Tensor::scalar(is_float(dtype) ? static_cast<T>(op.default_float)
                                            : static_cast<T>(op.default_int64));
    });
  }
};

struct OneHotEncoderKernel {
  using Ops = registry<ops::OneHotEncoder>;
  static constexpr std::string_view name = "one_hot_encoder";

  static Status pack(const ops::OneHotEncoder& op, PackContext& ctx) {
    OPKIT_TRY_ASSIGN(const ops::AttributeList categories, op.categories());
    OPKIT_TRY_ASSIGN(KeyIndex index, KeyIndex::of(categories));
    return pack_object(ctx, std::move(index));
  }

  static Status run(const ops::OneHotEncoder& op, RunContext& ctx) {
    const Tensor& x = ctx.input(0);
    std::fill_n(ctx.out<float>(0), ctx.output(0).size(), 0.0F);
    for (std::int64_t k = 0, size = x.size(); k < size; ++k) {
      const LookupKey key =
          is_float(x.dtype) ? LookupKey{truncate_to_integer(read_real(x, k))} : LookupKey::at(x, k);
      if (const std::optional<std::int64_t> found = ctx.packed<KeyIndex>(0)->find(key)) {
        ctx.out<float>(0)[k * ctx.output(0).shape.back() + *found] = 1;
      } else if (!op.zeros) {
        return invalid("element {} is in no category", k);
      }
    }
    return {};
  }
};

struct CastMapKernel {
  using Ops = registry<ops::CastMap>;
  static constexpr std::string_view name = "cast_map";
  static constexpr KernelTraits traits{.sizes_outputs = true};

  static Status run(const ops::CastMap& op, RunContext& ctx) {
    const Tensor& keys = ctx.data(0).keys();
    Ints order(keys.size(), 0);
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(),
              [&](std::int64_t a, std::int64_t b) { return read_integer(keys, a) < read_integer(keys, b); });

    const bool is_sparse = op.map_form == ops::CastMap::MapForm::sparse;
    const std::int64_t length = is_sparse ? op.max_map : keys.size();
    OPKIT_TRY(ctx.allocate_output(0, op.result_dtype(), {1, length}));
    if (op.result_dtype() == string) {
      std::fill_n(ctx.out<std::string_view>(0), length, "0");
    } else {
      std::fill_n(ctx.out<std::byte>(0), ctx.output(0).bytes(), std::byte{0});
    }
    for (std::int64_t k = 0; k < order.size(); ++k) {
      const std::int64_t place = is_sparse ? read_integer(keys, order[k]) : k;
      if (place < 0) return invalid("the map has the key {}, expected 0 or more", place);
      if (place < length) OPKIT_TRY(convert(ctx.data(0).values(), order[k], ctx, place));
    }
    return {};
  }

 private:
  static Status convert(const Tensor& values, std::int64_t from, const RunContext& ctx, std::int64_t to) {
    const DType dtype = ctx.output(0).dtype;
    if (values.dtype == dtype) {
      copy_element(values, from, ctx, to);
    } else if (values.dtype == string) {
      const auto text = values.at<std::string_view>(from);
      const char* end = text.data() + text.size();
      const std::from_chars_result parsed =
          dtype == f32 ? std::from_chars(text.data(), end, ctx.out<float>(0)[to])
                       : std::from_chars(text.data(), end, ctx.out<std::int64_t>(0)[to]);
      if (parsed.ec != std::errc()) return invalid("the map has the value \"{}\", expected a number", text);
    } else if (dtype == string) {
      OPKIT_TRY_ASSIGN(ctx.out<std::string_view>(0)[to], ctx.keep(std::to_string(read_real(values, from))));
    } else {
      write_real(dtype, ctx.out<void>(0), to, read_real(values, from));
    }
    return {};
  }
};

struct DictVectorizerKernel {
  using Ops = registry<ops::DictVectorizer>;
  static constexpr std::string_view name = "dict_vectorizer";
  static constexpr KernelTraits traits{.sizes_outputs = true};

  static Status pack(const ops::DictVectorizer& op, PackContext& ctx) {
    return pack_list(ctx, *op.vocabulary());
  }

  static Status run(const ops::DictVectorizer&, RunContext& ctx) {
    const Tensor& words = *ctx.packed<Tensor>(0);
    const Data& map = ctx.data(0);
    const KeyIndex index(map.keys());
    OPKIT_TRY(ctx.allocate_output(0, map.values().dtype, {1, words.size()}));
    std::fill_n(ctx.out<std::byte>(0), ctx.output(0).bytes(), std::byte{0});
    for (std::int64_t k = 0; k < words.size(); ++k) {
      if (const auto found = index.find(LookupKey::at(words, k))) copy_element(map.values(), *found, ctx, k);
    }
    return {};
  }
};

struct ZipMapKernel {
  using Ops = registry<ops::ZipMap>;
  static constexpr std::string_view name = "zip_map";
  static constexpr KernelTraits traits{.sizes_outputs = true};

  static Status pack(const ops::ZipMap& op, PackContext& ctx) { return pack_list(ctx, *op.labels()); }

  static Status run(const ops::ZipMap&, RunContext& ctx) {
    const Tensor& labels = *ctx.packed<Tensor>(0);
    OPKIT_TRY_ASSIGN(const Tensor scores, Tensor::copy_of(ctx.input(0), ctx.memory()));
    Data maps = Data::sequence({});
    for (std::int64_t start = 0; start < scores.size(); start += labels.size()) {
      const Tensor row(TensorView(scores.as<float>() + start, labels.shape), scores.owner());
      OPKIT_TRY_ASSIGN(maps, maps.appended(Data::map(labels, row), ctx.memory()));
    }
    return ctx.set_output(0, maps);
  }
};

using ml_label_kernels =
    backend<LabelKernel, OneHotEncoderKernel, CastMapKernel, DictVectorizerKernel, ZipMapKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
