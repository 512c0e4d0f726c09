// The kernels of the ops on strings.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "opkit/cpu/reference/lookup.hpp"
#include "opkit/cpu/reference/regex_parser.hpp"
#include "opkit/ops/text.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

inline Span<std::string_view> strings_of(const Tensor& tensor) {
  return Span<std::string_view>::of(tensor.as<std::string_view>(), tensor.size());
}

struct StringNormalizerKernel {
  using Ops = registry<ops::StringNormalizer>;
  static constexpr std::string_view name = "string_normalizer";
  static constexpr KernelTraits traits{.sizes_outputs = true};

  static Status pack(const ops::StringNormalizer& op, PackContext& ctx) {
    Strings words;
    for (const std::string& word : op.stopwords) words.push_back(comparable(op, word));
    OPKIT_TRY_ASSIGN(KeyIndex index, KeyIndex::of(words));
    return pack_object(ctx, std::move(index));
  }

  static Status run(const ops::StringNormalizer& op, RunContext& ctx) {
    using enum ops::StringNormalizer::CaseChange;
    SmallVector<std::string_view> kept;
    for (const std::string_view word : strings_of(ctx.input(0))) {
      if (ctx.packed<KeyIndex>(0)->find({.text = comparable(op, word)})) continue;
      const auto change = op.case_change_action == lower ? to_lower_case : to_upper_case;
      OPKIT_TRY_ASSIGN(const std::string_view changed,
                       op.case_change_action == none ? word : ctx.keep(with_case(word, change)));
      kept.push_back(changed);
    }
    if (kept.empty()) kept.push_back("");
    Ints shape = ctx.input(0).shape;
    shape.back() = kept.size();
    return ctx.set_output(0, Tensor(TensorView(kept.data(), shape)));
  }

 private:
  static std::string comparable(const ops::StringNormalizer& op, std::string_view word) {
    return op.is_case_sensitive ? std::string(word) : with_case(word, to_lower_case);
  }
};

struct StringConcatKernel {
  using Ops = registry<ops::StringConcat>;
  static constexpr std::string_view name = "string_concat";

  static Status run(const ops::StringConcat&, RunContext& ctx) {
    const Tensor& result = ctx.output(0);
    for (std::int64_t k = 0, size = result.size(); k < size; ++k) {
      OPKIT_TRY_ASSIGN(ctx.out<std::string_view>(0)[k], ctx.keep(stretched(ctx.input(0), result.shape, k),
                                                                 stretched(ctx.input(1), result.shape, k)));
    }
    return {};
  }

 private:
  /// Element `k` of the input, once it is broadcast to `shape`.
  static std::string_view stretched(const Tensor& input, const Ints& shape, std::int64_t k) {
    std::int64_t index = 0;
    for (std::int64_t back = 1, stride = 1; back <= input.rank(); ++back) {
      const std::int64_t size = input.shape[input.rank() - back];
      index += k % size * stride;
      stride *= size;
      k /= shape[shape.size() - back];
    }
    return strings_of(input)[index];
  }
};

struct StringSplitKernel {
  using Ops = registry<ops::StringSplit>;
  static constexpr std::string_view name = "string_split";
  static constexpr KernelTraits traits{.sizes_outputs = true};

  static Status run(const ops::StringSplit& op, RunContext& ctx) {
    const Span<std::string_view> texts = strings_of(ctx.input(0));
    Ints shape = ctx.input(0).shape;
    OPKIT_TRY(ctx.allocate_output(1, i64, shape));
    auto* counts = ctx.out<std::int64_t>(1);
    std::int64_t most = 0;
    for (std::int64_t k = 0; k < texts.size(); ++k) {
      counts[k] = split(op, texts[k]).size();
      most = std::max(most, counts[k]);
    }
    shape.push_back(most);
    OPKIT_TRY(ctx.allocate_output(0, string, shape));
    for (std::int64_t k = 0; k < texts.size(); ++k) {
      Parts parts = split(op, texts[k]);
      parts.resize(most);
      std::copy(parts.begin(), parts.end(), ctx.out<std::string_view>(0) + k * most);
    }
    return {};
  }

 private:
  using Parts = SmallVector<std::string_view>;

  static Parts split(const ops::StringSplit& op, std::string_view text) {
    constexpr std::string_view spaces = " \t\n\v\f\r";
    const bool at_spaces = op.delimiter.empty();
    if (at_spaces) text = text.substr(0, text.find_last_not_of(spaces) + 1);
    for (Parts parts;;) {
      if (at_spaces && text.empty()) return parts;
      if (at_spaces) text.remove_prefix(text.find_first_not_of(spaces));
      const std::size_t end = parts.size() == op.maxsplit ? text.npos
                              : at_spaces                 ? text.find_first_of(spaces)
                                                          : text.find(op.delimiter);
      parts.push_back(text.substr(0, end));
      if (end == text.npos) return parts;
      text.remove_prefix(end + op.delimiter.size());
    }
  }
};

struct RegexKernel {
  using Ops = registry<ops::RegexFullMatch>;
  static constexpr std::string_view name = "regex";

  struct Params {
    std::int64_t room;  ///< An offset in the scratch.
  };

  static Status pack(const ops::RegexFullMatch& op, PackContext& ctx) {
    OPKIT_TRY_ASSIGN(Regex regex, RegexParser::parse(op.pattern));
    return pack_object(ctx, std::move(regex));
  }

  static Result<Params> prepare(const ops::RegexFullMatch&, PrepareContext& ctx) {
    return Params{ctx.request_scratch<std::int64_t>(RegexMatcher::room_for(*ctx.packed<Regex>(0)))};
  }

  static void run(const Params& params, RunContext& ctx) {
    RegexMatcher matcher(*ctx.packed<Regex>(0), ctx.scratch<std::int64_t>(params.room));
    bool* result = ctx.out<bool>(0);
    for (const std::string_view text : strings_of(ctx.input(0))) *result++ = matcher.matches_all_of(text);
  }
};

using text_kernels = backend<StringNormalizerKernel, StringConcatKernel, StringSplitKernel, RegexKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
