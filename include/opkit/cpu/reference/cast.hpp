// Kernels that change the element type.
#pragma once

#include <array>
#include <charconv>
#include <cstring>
#include <limits>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/reference/cast.hpp"
#include "opkit/ops/cast.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct CastKernel {
  using Ops = registry<ops::Cast>;
  using Params = kernels::reference::CastParams;
  static constexpr std::string_view name = "cast";
  static constexpr KernelTraits traits{.in_place = true};

  static Status accepts(const ops::Cast& op, const NodeView& node, const KernelOptions&) {
    const DTypeSet others = string | c64 | c128;
    if (!others.contains(node.input(0).dtype) && !others.contains(op.to)) return {};
    return unsupported("it casts {} to {}, needs real types", node.input(0).dtype, op.to);
  }

  static Result<Params> prepare(const ops::Cast& op, PrepareContext& ctx) {
    return Params{ctx.output(0).size(), ctx.input(0).dtype, op.to, op.saturate,
                  static_cast<kernels::reference::PowerRounding>(op.round_mode)};
  }

  static void run(const Params& params, RunContext& ctx) {
    kernels::reference::cast_elements(params, ctx.in<void>(0), ctx.out<void>(0));
  }
};

/// Numbers are written as ONNX Runtime writes them: floats with eight digits.
struct TextCastKernel {
  using Ops = registry<ops::Cast>;
  using Params = CastKernel::Params;
  static constexpr std::string_view name = "cast.text";

  static Status accepts(const ops::Cast& op, const NodeView& node, const KernelOptions&) {
    const DType from = node.input(0).dtype;
    const bool is_complex = (c64 | c128).contains(from) || (c64 | c128).contains(op.to);
    if ((from == string || op.to == string) && !is_complex) return {};
    return unsupported("it casts {} to {}, needs strings", from, op.to);
  }

  static Result<Params> prepare(const ops::Cast& op, PrepareContext& ctx) {
    return CastKernel::prepare(op, ctx);
  }

  static Status run(const Params& params, RunContext& ctx) {
    for (std::int64_t k = 0; k < params.count; ++k) {
      if (params.to == string) {
        OPKIT_TRY_ASSIGN(ctx.out<std::string_view>(0)[k], print(ctx, k));
      } else {
        OPKIT_TRY(parse(params, ctx.in<std::string_view>(0)[k], k, ctx.out<void>(0)));
      }
    }
    return {};
  }

 private:
  static Result<std::string_view> print(const RunContext& ctx, std::int64_t k) {
    constexpr int precision = 8;
    const Tensor& x = ctx.input(0);
    if (x.dtype == string) return ctx.keep(x.as<std::string_view>()[k]);
    if (x.dtype == u64) return ctx.keep(format("{}", x.at<std::uint64_t>(k)));
    if (is_integral(x.dtype)) return ctx.keep(format("{}", read_integer(x, k)));

    const double number = read_real(x, k);
    if (kernels::reference::fn::is_nan(number)) return ctx.keep("NaN");
    if (std::fabs(number) > std::numeric_limits<double>::max()) return ctx.keep(number > 0 ? "INF" : "-INF");
    std::array<char, 32> digits{};
    const auto written = std::to_chars(digits.data(), digits.data() + digits.size(), number,
                                       std::chars_format::general, precision);
    return ctx.keep({digits.data(), written.ptr});
  }

  /// Stores element `k`, if the whole of `text` is a `Number`.
  template <class Number>
  static bool parse_as(const Params& params, std::string_view text, std::int64_t k, void* y) {
    kernels::reference::CastBuffer<Number> buffer(k, 1);
    const char* const end = text.data() + text.size();
    const auto [stop, fault] = std::from_chars(text.data(), end, *buffer.data());
    if (fault != std::errc() || stop != end) return false;
    buffer.store(params, y);
    return true;
  }

  static Status parse(const Params& params, std::string_view written, std::int64_t k, void* y) {
    std::string_view text = written;
    while (text.starts_with(' ')) text.remove_prefix(1);
    while (text.ends_with(' ')) text.remove_suffix(1);
    if (text.starts_with('+')) text.remove_prefix(1);
    const bool is_integer = is_integral(params.to) && (parse_as<std::int64_t>(params, text, k, y) ||
                                                       parse_as<std::uint64_t>(params, text, k, y));
    if (is_integer || parse_as<double>(params, text, k, y)) return {};
    return invalid("element {} is \"{}\", expected a number within the range of f64", k, written);
  }
};

struct BitCastKernel {
  using Ops = registry<ops::BitCast>;
  static constexpr std::string_view name = "bitcast";
  static constexpr KernelTraits traits{.in_place = true, .reads_unaligned = true};

  static void run(const ops::BitCast&, RunContext& ctx) {
    std::memmove(ctx.out<void>(0), ctx.in<void>(0), to_size(ctx.output(0).bytes()));
  }
};

using cast_kernels = backend<CastKernel, TextCastKernel, BitCastKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
