// Kernels that pool over boxes.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/parallel.hpp"
#include "opkit/ops/boxes.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

inline Status expect_image_index(std::int64_t box, std::int64_t image, const Tensor& images) {
  if (image >= 0 && image < images.shape[0]) return {};
  return invalid("box {} is in image {}, but there are {}", box, image, images.shape[0]);
}

/// The samples that RoiAlign takes along one side of a box.
template <class T>
class BoxSide {
 public:
  static constexpr std::int64_t max_samples = 4096;  ///< In one bin.

  /// Between two neighbouring pixels.
  struct Sample {
    std::int64_t low;
    std::int64_t high;
    T high_share;
  };

  BoxSide(const ops::RoiAlign& op, T from, T to, std::int64_t bins, std::int64_t pixels) : pixels_(pixels) {
    const bool is_centred =
        op.coordinate_transformation_mode == ops::RoiAlign::CoordinateTransformationMode::half_pixel;
    const T shift = is_centred ? T{0.5} : T{0};
    start_ = from * op.spatial_scale - shift;
    const T length = to * op.spatial_scale - shift - start_;
    bin_ = (is_centred ? length : std::max(length, T{1})) / static_cast<T>(bins);
    count_ = op.sampling_ratio > 0 ? op.sampling_ratio
                                   : std::max<std::int64_t>(truncate_to_integer(std::ceil(bin_)), 0);
  }

  std::int64_t count() const { return count_; }

  /// Leaves out those beyond the image, which count as zeros.
  Span<Sample> samples(std::int64_t bin, Sample* room) const {
    Sample* next = room;
    for (std::int64_t k = 0; k < count_ && pixels_ > 0; ++k) {
      const T place =
          start_ + static_cast<T>(bin) * bin_ + (static_cast<T>(k) + T{0.5}) * bin_ / static_cast<T>(count_);
      if (!(place >= -1 && place <= static_cast<T>(pixels_))) continue;
      const T inside = std::max(place, T{0});
      const std::int64_t low = std::min(static_cast<std::int64_t>(inside), pixels_ - 1);
      *next++ = low == pixels_ - 1 ? Sample{low, low, 0} : Sample{low, low + 1, inside - static_cast<T>(low)};
    }
    return Span<Sample>::of(room, next - room);
  }

 private:
  std::int64_t pixels_;
  T start_;
  T bin_;
  std::int64_t count_;
};

struct RoiAlignKernel {
  using Ops = registry<ops::RoiAlign>;
  static constexpr std::string_view name = "roi_align";
  static constexpr InputTypes types{f32 | f64};

  static Result<ops::RoiAlign> prepare(const ops::RoiAlign& op, PrepareContext& ctx) {
    ctx.request_scratch<BoxSide<double>::Sample>(2 * BoxSide<double>::max_samples * ctx.workers());
    return op;
  }

  static Status run(const ops::RoiAlign& op, RunContext& ctx) {
    return ctx.input(0).dtype == f32 ? pool_boxes<float>(op, ctx) : pool_boxes<double>(op, ctx);
  }

 private:
  template <class T>
  static Status pool_boxes(const ops::RoiAlign& op, RunContext& ctx) {
    const std::int64_t boxes = ctx.output(0).shape[0];
    for (std::int64_t k = 0; k < boxes; ++k) {
      OPKIT_TRY(expect_image_index(k, ctx.in<std::int64_t>(2)[k], ctx.input(0)));
      const Box<T> box(op, ctx, k);
      if (std::max(box.down.count(), box.across.count()) > BoxSide<T>::max_samples)
        return error(ErrorCode::limit, "box {} takes more than {} samples across a bin", k,
                     BoxSide<T>::max_samples);
    }
    constexpr std::int64_t cost_of_bin = 16;
    kernels::for_ranges(ctx.executor(), boxes, cost_of_bin * ctx.output(0).size() / boxes,
                        [&](std::int64_t begin, std::int64_t end, int worker) {
                          for (std::int64_t k = begin; k < end; ++k) pool_box<T>(op, ctx, k, worker);
                        });
    return {};
  }

  template <class T>
  struct Box {
    BoxSide<T> down;
    BoxSide<T> across;

    Box(const ops::RoiAlign& op, const RunContext& ctx, std::int64_t k)
        : Box(op, ctx.in<T>(1) + 4 * k, ctx.input(0).shape) {}
    Box(const ops::RoiAlign& op, const T* corners, const Ints& image)
        : down(op, corners[1], corners[3], op.output_height, image[2]),
          across(op, corners[0], corners[2], op.output_width, image[3]) {}
  };

  template <class T>
  static void pool_box(const ops::RoiAlign& op, const RunContext& ctx, std::int64_t k, int worker) {
    using Sample = typename BoxSide<T>::Sample;
    const Ints& shape = ctx.input(0).shape;
    const std::int64_t pixels = shape[2] * shape[3];
    const std::int64_t bins = op.output_height * op.output_width;
    const T* image = ctx.in<T>(0) + ctx.in<std::int64_t>(2)[k] * shape[1] * pixels;
    T* y = ctx.out<T>(0) + k * shape[1] * bins;
    Sample* room = ctx.scratch<Sample>() + 2 * BoxSide<T>::max_samples * worker;

    const Box<T> box(op, ctx, k);
    const std::int64_t count = std::max<std::int64_t>(box.down.count() * box.across.count(), 1);
    for (std::int64_t bin = 0; bin < bins; ++bin) {
      const Span<Sample> rows = box.down.samples(bin / op.output_width, room);
      const Span<Sample> columns = box.across.samples(bin % op.output_width, room + rows.size());
      for (std::int64_t channel = 0; channel < shape[1]; ++channel)
        y[channel * bins + bin] = pool_bin(op.mode, image + channel * pixels, shape[3], rows, columns, count);
    }
  }

  /// ONNX's `max` is over the four weighted pixels of each sample, and not over their sums.
  template <class T, class Sample>
  static T pool_bin(ops::RoiAlign::Mode mode, const T* plane, std::int64_t width, Span<Sample> rows,
                    Span<Sample> columns, std::int64_t count) {
    const bool averages = mode == ops::RoiAlign::Mode::avg;
    T result = averages || rows.size() * columns.size() < count ? 0 : -std::numeric_limits<T>::infinity();
    for (const Sample& y : rows) {
      for (const Sample& x : columns) {
        const T a = (1 - y.high_share) * (1 - x.high_share) * plane[y.low * width + x.low];
        const T b = (1 - y.high_share) * x.high_share * plane[y.low * width + x.high];
        const T c = y.high_share * (1 - x.high_share) * plane[y.high * width + x.low];
        const T d = y.high_share * x.high_share * plane[y.high * width + x.high];
        result = averages ? result + (a + b + c + d) : std::max({result, a, b, c, d});
      }
    }
    return averages ? result / static_cast<T>(count) : result;
  }
};

struct MaxRoiPoolKernel {
  using Ops = registry<ops::MaxRoiPool>;
  using Reals = Elements<float, double>;
  static constexpr std::string_view name = "max_roi_pool";
  static constexpr InputTypes types{Reals::set};

  static Status run(const ops::MaxRoiPool& op, RunContext& ctx) {
    const Tensor& x = ctx.input(0);
    const Ints& pooled = ctx.output(0).shape;
    for (std::int64_t box = 0; box < pooled[0]; ++box) {
      const auto field = [&](std::int64_t k) {
        return static_cast<float>(read_real(ctx.input(1), 5 * box + k));
      };
      const std::int64_t image = truncate_to_integer(field(0));
      OPKIT_TRY(expect_image_index(box, image, x));
      const Side down(field(2) * op.spatial_scale, field(4) * op.spatial_scale, pooled[2], x.shape[2]);
      const Side across(field(1) * op.spatial_scale, field(3) * op.spatial_scale, pooled[3], x.shape[3]);

      Reals::select(x.dtype, [&]<class T>() {
        T* y = ctx.out<T>(0) + box * element_count(pooled.from(1));
        for (std::int64_t channel = 0; channel < pooled[1]; ++channel) {
          const T* plane = x.as<T>() + (image * pooled[1] + channel) * x.shape[2] * x.shape[3];
          for (std::int64_t bin = 0; bin < pooled[2] * pooled[3]; ++bin)
            *y++ = largest(plane, x.shape[3], down.bin(bin / pooled[3]), across.bin(bin % pooled[3]));
        }
      });
    }
    return {};
  }

 private:
  struct Pixels {
    std::int64_t begin;
    std::int64_t end;
  };

  class Side {
   public:
    Side(float from, float to, std::int64_t bins, std::int64_t pixels)
        : start_(std::round(from)),
          bin_(std::max(std::round(to) - start_ + 1, 1.0F) / static_cast<float>(bins)),
          pixels_(pixels) {}

    Pixels bin(std::int64_t k) const {
      return {clamped(std::floor(static_cast<float>(k) * bin_)),
              clamped(std::ceil(static_cast<float>(k + 1) * bin_))};
    }

   private:
    std::int64_t clamped(float offset) const {
      return std::clamp<std::int64_t>(truncate_to_integer(start_ + offset), 0, pixels_);
    }

    float start_;
    float bin_;
    std::int64_t pixels_;
  };

  /// 0 for an empty bin.
  template <class T>
  static T largest(const T* plane, std::int64_t width, Pixels rows, Pixels columns) {
    if (rows.begin >= rows.end || columns.begin >= columns.end) return 0;
    T result = plane[rows.begin * width + columns.begin];
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      for (std::int64_t column = columns.begin; column < columns.end; ++column)
        result = std::max(result, plane[row * width + column]);
    }
    return result;
  }
};

using roi_pool_kernels = backend<RoiAlignKernel, MaxRoiPoolKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
