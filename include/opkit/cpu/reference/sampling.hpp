// Kernels of GridSample and AffineGrid.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "opkit/core/border.hpp"
#include "opkit/cpu/reference/interpolated.hpp"
#include "opkit/kernels/reference/copy.hpp"
#include "opkit/kernels/reference/resample.hpp"
#include "opkit/ops/sampling.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// The pixels that one point of a grid reads, which are the same in every channel.
class GridTaps {
 public:
  struct Tap {
    std::int64_t offset;
    double weight;
  };

  static constexpr int usual_taps = 64;  ///< Enough for cubic interpolation in a volume.
  using List = SmallVector<Tap, usual_taps>;

  GridTaps(const ops::GridSample& op, const Tensor& grid, Span<std::int64_t> image)
      : op_(op), grid_(grid), image_(image) {}

  static constexpr std::int64_t per_axis(ops::GridSample::Mode mode) {
    return mode == ops::GridSample::Mode::nearest ? 1 : (mode == ops::GridSample::Mode::linear ? 2 : 4);
  }

  /// Taps that read the zeros around the image are left out. The list lasts until the next call.
  Span<Tap> at(std::int64_t point) {
    if (op_.mode == Mode::linear && image_.size() == 2 && grid_.dtype == f32 && find_inner_square(point))
      return Span<Tap>::of(square_.data(), std::ssize(square_));
    List* taps = &lists_[0];
    List* wider = &lists_[1];
    taps->clear();
    taps->push_back({0, 1});
    for (std::int64_t axis = 0; axis < image_.size(); ++axis) {
      const double x = coordinate(read_real(grid_, (point + 1) * image_.size() - 1 - axis), image_[axis]);
      add_axis(*taps, x, image_[axis], *wider);
      std::swap(taps, wider);
    }
    return taps->span();
  }

 private:
  using Mode = ops::GridSample::Mode;

  template <class T>
  T in_pixels(T normalised, std::int64_t size) const {
    const auto length = static_cast<T>(size);
    return op_.align_corners ? (normalised + 1) / 2 * (length - 1) : ((normalised + 1) * length - 1) / 2;
  }

  /// A short cut for nearly all points of nearly all models: bilinear, with all four taps in the image.
  bool find_inner_square(std::int64_t point) {
    const std::int64_t width = image_[1];
    const double x = in_pixels(grid_.as<float>()[2 * point], width);
    const double y = in_pixels(grid_.as<float>()[2 * point + 1], image_[0]);
    const bool is_inside =
        x >= 0 && x < static_cast<double>(width - 1) && y >= 0 && y < static_cast<double>(image_[0] - 1);
    if (!is_inside) return false;
    const auto column = static_cast<std::int64_t>(x);
    const auto row = static_cast<std::int64_t>(y);
    const double right = x - static_cast<double>(column);
    const double below = y - static_cast<double>(row);
    const std::int64_t corner = row * width + column;
    square_ = {{{corner, (1 - below) * (1 - right)},
                {corner + width, below * (1 - right)},
                {corner + 1, (1 - below) * right},
                {corner + width + 1, below * right}}};
    return true;
  }

  double coordinate(double normalised, std::int64_t size) const {
    // The grid's own precision decides which pixel is nearest. The limit keeps infinities from wrapping.
    constexpr auto limit = static_cast<double>(max_element_count);
    return std::clamp(
        grid_.dtype == f64 ? in_pixels(normalised, size) : in_pixels(static_cast<float>(normalised), size),
        -limit, limit);
  }

  /// -1 for a zero.
  std::int64_t pixel(std::int64_t place, std::int64_t size) const {
    using enum ops::GridSample::PaddingMode;
    if (op_.padding_mode == zeros || size == 0) return border_index(Border::constant, place, size);
    if (op_.padding_mode == border) return border_index(Border::edge, place, size);
    if (op_.align_corners) return border_index(Border::reflect, place, size);
    const std::int64_t phase = border_index(Border::wrap, place, 2 * size);
    return phase < size ? phase : 2 * size - 1 - phase;
  }

  void add_axis(const List& taps, double x, std::int64_t size, List& wider) const {
    constexpr double cubic_slope = -0.75;
    const std::int64_t count = per_axis(op_.mode);
    const std::int64_t first = op_.mode == Mode::nearest ? truncate_to_integer(std::nearbyint(x))
                                                         : truncate_to_integer(std::floor(x)) + 1 - count / 2;
    wider.clear();
    for (std::int64_t place = first; place < first + count; ++place) {
      const std::int64_t seen = pixel(place, size);
      if (seen < 0) continue;
      const double distance = x - static_cast<double>(place);
      const double weight = op_.mode == Mode::cubic ? kernels::cubic_weight(distance, cubic_slope)
                                                    : kernels::tent_weight(distance);
      for (const Tap& tap : taps) wider.push_back({tap.offset * size + seen, tap.weight * weight});
    }
  }

  const ops::GridSample& op_;
  const Tensor& grid_;
  Span<std::int64_t> image_;
  std::array<List, 2> lists_;
  std::array<Tap, 4> square_{};
};

struct GridSampleKernel {
  using Ops = registry<ops::GridSample>;
  static constexpr std::string_view name = "grid_sample";
  static constexpr InputTypes types{classic | bf16};

  static Status accepts(const ops::GridSample& op, const NodeView& node, const KernelOptions&) {
    const bool can_blend = !(c64 | c128 | string).contains(node.input(0).dtype);
    return can_blend || op.mode == ops::GridSample::Mode::nearest
               ? Status()
               : unsupported("it interpolates only real numbers");
  }

  static Status run(const ops::GridSample& op, RunContext& ctx) {
    constexpr std::int64_t max_axes = 8;  // the taps multiply with each
    const Tensor& x = ctx.input(0);
    const Span<std::int64_t> image = x.shape.from(2);
    if (image.size() > max_axes) return error(ErrorCode::limit, "it has more than {} spatial axes", max_axes);
    const std::int64_t channels = x.shape[1];
    const std::int64_t pixels = element_count(image);
    const std::int64_t points = element_count(ctx.output(0).shape.from(2));
    const bool blends_floats = x.dtype == f32 && op.mode != ops::GridSample::Mode::nearest;

    const auto sample = [&](std::int64_t begin, std::int64_t end, int) {
      GridTaps taps(op, ctx.input(1), image);
      Batch batch;
      for (std::int64_t point = begin; point < end; point += batch.ends.size()) {
        batch.load(taps, point, std::min(end - point, points - point % points));
        const std::int64_t first_plane = point / points * channels;
        const std::int64_t end_plane = first_plane + channels;
        std::int64_t plane = first_plane;
        for (; blends_floats && plane + Batch::planes <= end_plane; plane += Batch::planes) {
          batch.blend_planes(x.as<float>() + plane * pixels, pixels,
                             ctx.out<float>(0) + plane * points + point % points, points);
        }
        for (; plane < end_plane; ++plane)
          sample_plane(op, batch, plane * pixels, plane * points + point % points, ctx);
      }
    };
    constexpr std::int64_t cost_of_taps = 64;
    constexpr std::int64_t cost_of_channel = 8;
    kernels::for_ranges(ctx.executor(), x.shape[0] * points, cost_of_taps + cost_of_channel * channels, sample);
    return {};
  }

 private:
  /// The taps of consecutive points, so that a channel is read and written a stretch at a time.
  struct Batch {
    static constexpr int max_points = 128;
    static constexpr int tap_room = 512;
    static constexpr int planes = 8;

    SmallVector<GridTaps::Tap, tap_room> taps;
    SmallVector<std::int64_t, max_points> ends;  ///< Of each point's taps.

    void load(GridTaps& source, std::int64_t first, std::int64_t available) {
      taps.clear();
      ends.clear();
      while (ends.size() < std::min<std::int64_t>(available, max_points) &&
             taps.size() <= tap_room - GridTaps::usual_taps) {
        for (const GridTaps::Tap& tap : source.at(first + ends.size())) taps.push_back(tap);
        ends.push_back(taps.size());
      }
    }

    template <class Real>
    void blend(const auto& read, const auto& write) const {
      for (std::int64_t point = 0, next = 0; point < ends.size(); ++point) {
        Real sum = 0;
        for (; next < ends[point]; ++next)
          sum += static_cast<Real>(taps[next].weight) * read(taps[next].offset);
        write(point, sum);
      }
    }

    /// The same for several channels of floats, which share the work of reading each tap.
    void blend_planes(const float* x, std::int64_t x_stride, float* y, std::int64_t y_stride) const {
      for (std::int64_t point = 0, next = 0; point < ends.size(); ++point) {
        std::array<float, planes> sums{};
        for (; next < ends[point]; ++next) {
          const auto weight = static_cast<float>(taps[next].weight);
          const float* pixel = x + taps[next].offset;
#pragma GCC unroll 8
          for (int k = 0; k < planes; ++k) sums[to_size(k)] += weight * pixel[k * x_stride];
        }
#pragma GCC unroll 8
        for (int k = 0; k < planes; ++k) y[k * y_stride + point] = sums[to_size(k)];
      }
    }
  };

  /// `source` is where the plane starts, and `target` where the batch's first result goes, in elements.
  static void sample_plane(const ops::GridSample& op, const Batch& batch, std::int64_t source,
                           std::int64_t target, const RunContext& ctx) {
    const Tensor& x = ctx.input(0);
    if (op.mode == ops::GridSample::Mode::nearest) {
      copy_nearest(batch, size_of(x.dtype), x.as<std::byte>() + byte_size(x.dtype, source),
                   ctx.out<std::byte>(0) + byte_size(x.dtype, target));
    } else if (x.dtype == f32) {
      batch.blend<float>([plane = x.as<float>() + source](std::int64_t k) { return plane[k]; },
                         [y = ctx.out<float>(0) + target](std::int64_t k, float sum) { y[k] = sum; });
    } else {
      batch.blend<double>(
          [&](std::int64_t k) { return read_real(x, source + k); },
          [&](std::int64_t k, double sum) { write_interpolated(x.dtype, ctx.out<void>(0), target + k, sum); });
    }
  }

  /// A point has one tap or none.
  static void copy_nearest(const Batch& batch, std::int64_t element_bytes, const std::byte* plane,
                           std::byte* y) {
    std::memset(y, 0, to_size(batch.ends.size() * element_bytes));
    kernels::with_fixed_size(element_bytes, [&](auto bytes) {
      for (std::int64_t point = 0, next = 0; point < batch.ends.size(); ++point) {
        if (next < batch.ends[point])
          std::memcpy(y + point * element_bytes, plane + batch.taps[next++].offset * element_bytes, bytes);
      }
    });
  }
};

struct AffineGridKernel {
  using Ops = registry<ops::AffineGrid>;
  static constexpr std::string_view name = "affine_grid";

  static void run(const ops::AffineGrid& op, RunContext& ctx) {
    const Tensor& grid = ctx.output(0);
    const std::int64_t axes = grid.shape.back();
    for (std::int64_t point = 0, points = grid.size() / axes; point < points; ++point) {
      SmallVector<double, 4> place;  // x first, and a 1 for the translation
      std::int64_t rest = point;
      for (std::int64_t axis = axes; axis >= 1; rest /= grid.shape[axis--])
        place.push_back(normalised(rest % grid.shape[axis], grid.shape[axis], op.align_corners));
      place.push_back(1);

      for (std::int64_t row = 0; row < axes; ++row) {
        double sum = 0;
        for (std::int64_t k = 0; k <= axes; ++k)
          sum += read_real(ctx.input(0), (rest * axes + row) * (axes + 1) + k) * place[k];
        write_real(grid.dtype, ctx.out<void>(0), point * axes + row, sum);
      }
    }
  }

 private:
  static double normalised(std::int64_t pixel, std::int64_t size, bool align_corners) {
    if (!align_corners) return static_cast<double>(2 * pixel + 1) / static_cast<double>(size) - 1;
    return size > 1 ? static_cast<double>(2 * pixel) / static_cast<double>(size - 1) - 1
                    : 1;  // as ONNX Runtime
  }
};

using sampling_kernels = backend<GridSampleKernel, AffineGridKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
