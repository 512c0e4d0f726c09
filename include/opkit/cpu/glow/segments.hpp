// Kernels of Glow's ops on ragged data, and on rows that carry their own scale.
#pragma once

#include <algorithm>

#include "opkit/cpu/common.hpp"
#include "opkit/ops/glow/segments.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// Cuts the positions from 0 up to `total` into consecutive segments, by lengths that come from data.
class SegmentCutter {
 public:
  struct Segment {
    std::int64_t start;
    std::int64_t stop;
  };

  explicit SegmentCutter(std::int64_t total) : total_(total) {}

  Result<Segment> take(std::int64_t length) {
    if (length < 0 || length > total_ - next_)
      return invalid("a segment of length {} at position {} does not fit into {}", length, next_, total_);
    next_ += length;
    return Segment{next_ - length, next_};
  }

  Status expect_end() const {
    return next_ == total_ ? Status() : invalid("the lengths add up to {}, expected {}", next_, total_);
  }

 private:
  std::int64_t total_;
  std::int64_t next_ = 0;
};

/// `real = scale * stored + offset`.
struct QuantizedRow {
  TensorView stored;
  float scale;
  float offset;

  static QuantizedRow fused(const Tensor& table, glow::Kind kind, std::int64_t row) {
    const glow::FusedLayout layout = glow::FusedLayout::of(kind);
    const std::int64_t bytes = table.shape[1];
    const std::byte* start = table.as<std::byte>() + row * bytes;
    const TensorView trailer(layout.trailer, {2}, start + bytes - layout.trailer_bytes());
    return {TensorView(layout.value, {layout.value_count(bytes).value()}, start),
            static_cast<float>(read_real(trailer, 0)), static_cast<float>(read_real(trailer, 1))};
  }
};

struct SegmentSumKernel {
  using Places = glow::SegmentSum::Places;
  static constexpr std::string_view name = "segment_sum";

  struct Params {
    Places places;
    glow::Kind kind;
    std::int64_t row_length;
  };

  template <class Op>
  static Result<Params> prepare(const Op& op, PrepareContext& ctx) {
    const std::int64_t row_length = element_count(ctx.output(0).shape.from(1));
    if (ctx.input(0).dtype == u8) ctx.request_scratch<float>(row_length);
    return Params{Op::places, op.input_types[0].kind, row_length};
  }

 protected:
  /// Calls `add(segment, position, row)` for each position, and `finish(segment)` after each segment.
  template <class Add, class Finish>
  static Status walk(const Places& places, RunContext& ctx, const Add& add, const Finish& finish) {
    const bool has_indices = ctx.has_input(places.indices);
    const std::int64_t rows = ctx.input(0).shape[0];
    const std::int64_t total = has_indices ? ctx.input(places.indices).size() : rows;
    SegmentCutter cutter(total);
    for (std::int64_t segment = 0; segment < ctx.output(0).shape[0]; ++segment) {
      OPKIT_TRY_ASSIGN(const std::int64_t length, length_of(places, ctx, segment, total));
      OPKIT_TRY_ASSIGN(const auto span, cutter.take(length));
      for (std::int64_t position = span.start; position < span.stop; ++position) {
        const std::int64_t row = has_indices ? read_integer(ctx.input(places.indices), position) : position;
        if (row < 0 || row >= rows) return invalid("index {} is out of range for {} rows", row, rows);
        add(segment, position, row);
      }
      finish(segment);
    }
    return has_indices ? Status() : cutter.expect_end();
  }

 private:
  static Result<std::int64_t> length_of(const Places& places, RunContext& ctx, std::int64_t segment,
                                        std::int64_t total) {
    if (ctx.has_input(places.lengths)) return read_integer(ctx.input(places.lengths), segment);
    const Tensor& starts = ctx.input(places.starts);
    const std::int64_t start = read_integer(starts, segment);
    const std::int64_t stop = segment + 1 < starts.size() ? read_integer(starts, segment + 1) : total;
    if (stop < start || (segment == 0 && start != 0))
      return invalid("the offsets do not rise from 0 to at most {}", total);
    return stop - start;
  }
};

struct PlainSegmentSumKernel : SegmentSumKernel {
  using Ops = glow::plain_segment_sums;
  static constexpr InputTypes types{f32 | f64 | i64};

  static Status run(const Params& params, RunContext& ctx) {
    if (ctx.input(0).dtype == i64) return sum<std::uint64_t>(params, ctx);  // so that it wraps
    return ctx.input(0).dtype == f32 ? sum<float>(params, ctx) : sum<double>(params, ctx);
  }

 private:
  template <class T>
  static Status sum(const Params& params, RunContext& ctx) {
    std::fill_n(ctx.out<T>(0), ctx.output(0).size(), T{0});
    const T* weights = ctx.in<T>(params.places.weights);
    const auto add = [&](std::int64_t segment, std::int64_t position, std::int64_t row) {
      const T weight = weights != nullptr ? weights[position] : 1;
      const T* source = ctx.in<T>(0) + row * params.row_length;
      T* target = ctx.out<T>(0) + segment * params.row_length;
      for (std::int64_t k = 0; k < params.row_length; ++k) target[k] += weight * source[k];
    };
    return walk(params.places, ctx, add, [](std::int64_t) {});
  }
};

struct QuantizedSegmentSumKernel : SegmentSumKernel {
  using Ops = glow::quantized_segment_sums;

  static Status run(const Params& params, RunContext& ctx) {
    const std::int64_t length = params.row_length;
    auto* sums = ctx.scratch<float>();
    std::fill_n(sums, length, 0.0F);
    const auto add = [&](std::int64_t, std::int64_t position, std::int64_t index) {
      const std::int64_t weights = params.places.weights;
      const float weight =
          ctx.has_input(weights) ? static_cast<float>(read_real(ctx.input(weights), position)) : 1;
      const QuantizedRow row = row_at(params, ctx, index);
      for (std::int64_t k = 0; k < length; ++k)
        sums[k] += weight * (row.scale * static_cast<float>(read_integer(row.stored, k)) + row.offset);
    };
    return walk(params.places, ctx, add, [&](std::int64_t segment) {
      for (std::int64_t k = 0; k < length; ++k)
        write_real(ctx.output(0).dtype, ctx.out<void>(0), segment * length + k, std::exchange(sums[k], 0.0F));
    });
  }

 private:
  static QuantizedRow row_at(const Params& params, RunContext& ctx, std::int64_t row) {
    const std::int64_t scales = params.places.scales;
    if (!ctx.has_input(scales)) return QuantizedRow::fused(ctx.input(0), params.kind, row);
    return {TensorView(ctx.in<std::uint8_t>(0) + row * params.row_length, {params.row_length}),
            ctx.in<float>(scales)[row], ctx.in<float>(scales + 1)[row]};
  }
};

struct WidenFusedRowsKernel {
  using Ops = registry<glow::ConvertTo>;
  static constexpr std::string_view name = "widen_fused_rows";

  static Status accepts(const glow::ConvertTo& op, const NodeView&, const KernelOptions&) {
    return is_fused(op.input_types[0].kind) ? Status() : unsupported("its input is not fused");
  }

  static void run(const glow::ConvertTo& op, RunContext& ctx) {
    for (std::int64_t index = 0; index < op.shape[0]; ++index) {
      const QuantizedRow row = QuantizedRow::fused(ctx.input(0), op.input_types[0].kind, index);
      auto* target = ctx.out<std::uint8_t>(0) + index * op.shape[1];
      for (std::int64_t k = 0, length = row.stored.size(); k < length; ++k)
        *target++ = static_cast<std::uint8_t>(read_integer(row.stored, k));
      write_real(f32, target, 0, row.scale);
      write_real(f32, target, 1, row.offset);
    }
  }
};

struct RaggedKernel {
  using Ops = registry<glow::LengthsRangeFill, glow::GatherRanges, glow::SparseToDenseMask>;
  static constexpr std::string_view name = "ragged";

  static Status run(const glow::LengthsRangeFill& op, RunContext& ctx) {
    auto* places = ctx.out<std::int32_t>(0);
    std::fill_n(places, op.size, 0);
    SegmentCutter cutter(op.size);
    for (std::int64_t segment = 0; segment < ctx.input(0).size(); ++segment) {
      const std::int32_t length = ctx.in<std::int32_t>(0)[segment];
      OPKIT_TRY_ASSIGN(const auto span, cutter.take(length));
      for (std::int32_t place = 0; place < length; ++place) places[span.start + place] = place;
    }
    return {};
  }

  static Status run(const glow::GatherRanges& op, RunContext& ctx) {
    const Tensor& data = ctx.input(0);
    const Tensor& ranges = ctx.input(1);
    const std::int64_t bytes = size_of(data.dtype);
    std::fill_n(ctx.out<std::byte>(0), ctx.output(0).bytes(), std::byte{0});
    SegmentCutter cutter(op.maxOutputSize);
    for (std::int64_t example = 0; example < ranges.shape[0]; ++example) {
      std::int64_t total = 0;
      for (std::int64_t k = example * ranges.shape[1]; k < (example + 1) * ranges.shape[1]; ++k) {
        const std::int64_t start = read_integer(ranges, 2 * k);
        const std::int64_t length = read_integer(ranges, 2 * k + 1);
        OPKIT_TRY_ASSIGN(const auto span, cutter.take(length));
        if (start < 0 || start > data.size() - length)
          return invalid("a range of {} at {} does not fit into {}", length, start, data);
        std::copy_n(data.as<std::byte>() + start * bytes, length * bytes,
                    ctx.out<std::byte>(0) + span.start * bytes);
        total += length;
      }
      write_bits(ranges.dtype, ctx.out<void>(1), example, static_cast<std::uint64_t>(total));
    }
    return {};
  }

  static Status run(const glow::SparseToDenseMask& op, RunContext& ctx) {
    using Op = glow::SparseToDenseMask;
    const std::int64_t bytes = ctx.input(Op::Default).bytes();
    const std::int64_t total = ctx.input(Op::Indices).size();
    const bool has_lengths = ctx.has_input(Op::Lengths);
    std::byte* target = ctx.out<std::byte>(0);
    SegmentCutter cutter(total);
    for (std::int64_t segment = 0; segment < (has_lengths ? ctx.input(Op::Lengths).size() : 1); ++segment) {
      OPKIT_TRY_ASSIGN(const auto span,
                       cutter.take(has_lengths ? ctx.in<std::int32_t>(Op::Lengths)[segment] : total));
      for (const std::int64_t wanted : op.mask) {
        const std::byte* source = ctx.in<std::byte>(Op::Default);
        for (std::int64_t position = span.start; position < span.stop; ++position) {
          if (ctx.in<std::int64_t>(Op::Indices)[position] == wanted)
            source = ctx.in<std::byte>(Op::Values) + position * bytes;
        }
        target = std::copy_n(source, bytes, target);
      }
    }
    return cutter.expect_end();
  }
};

struct BatchOneHotKernel {
  using Op = glow::BatchOneHot;
  using Ops = registry<Op>;
  using Types = Elements<double, std::int64_t>;
  static constexpr std::string_view name = "batch_one_hot";
  static constexpr InputTypes types{Types::set};

  static Status run(const Op&, RunContext& ctx) {
    return Types::select(ctx.input(Op::Data).dtype, [&]<class T>() { return compare<T>(ctx); });
  }

 private:
  template <class T>
  static Status compare(RunContext& ctx) {
    const Ints& shape = ctx.input(Op::Data).shape;
    const std::int64_t columns = ctx.input(Op::Values).size();
    SegmentCutter cutter(columns);
    for (std::int64_t feature = 0; feature < shape[1]; ++feature) {
      OPKIT_TRY_ASSIGN(const auto span, cutter.take(ctx.in<std::int32_t>(Op::Lengths)[feature]));
      for (std::int64_t row = 0; row < shape[0]; ++row) {
        const T found = ctx.in<T>(Op::Data)[row * shape[1] + feature];
        for (std::int64_t column = span.start; column < span.stop; ++column)
          ctx.out<T>(0)[row * columns + column] = found == ctx.in<T>(Op::Values)[column] ? 1 : 0;
      }
    }
    return cutter.expect_end();
  }
};

using glow_segment_kernels = backend<PlainSegmentSumKernel, QuantizedSegmentSumKernel, WidenFusedRowsKernel,
                                     RaggedKernel, BatchOneHotKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
