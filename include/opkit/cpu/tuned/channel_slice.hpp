// A concatenation along the channels, built up in one buffer.
//
// Each step writes its own channels and hands the buffer on. It takes the previous step's output as an input
// that it overwrites, so the planner gives all steps the same memory, and nothing is copied.
#pragma once

#include <algorithm>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/parallel.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct ChannelSlice {
  std::int64_t first = 0;
  std::int64_t total = 0;

  /// Gives output 0 the shape of the whole, from that of this part. Input `previous` is absent in the first
  /// step.
  Status infer(InferContext& ctx, Dims part, std::int64_t previous) const {
    part.back() = total;
    for (std::int64_t axis = 0; ctx.has_input(previous) && axis < part.size(); ++axis) {
      OPKIT_TRY_ASSIGN(part[axis], ctx.match(part[axis], ctx.input(previous).dims[axis],
                                             "a size of a part of the concatenation"));
    }
    return ctx.set_shape(0, part);
  }

  /// Returns the first channel to write. Copies the others only if the output had to go elsewhere.
  float* open(RunContext& ctx, std::int64_t previous) const {
    const auto* others = ctx.in<float>(previous);
    auto* whole = ctx.out<float>(0);
    if (others != nullptr && others != whole) std::copy_n(others, ctx.output(0).size(), whole);
    return whole + first;
  }
};

/// A step for a part that exists already.
struct PlaceChannels final {
  static constexpr std::string_view name = "PlaceChannels";
  enum Input : std::uint8_t { part, previous };

  ChannelSlice slice{};

  void describe(Schema& s) {
    const TypeVar t = s.type(f32);
    s.input("part", t);
    s.input("previous", t).optional();
    s.output("whole", t);
  }

  Status infer(InferContext& ctx) const { return slice.infer(ctx, ctx.input(part).dims, previous); }
};

struct PlaceChannelsKernel {
  using Ops = registry<PlaceChannels>;
  static constexpr std::string_view name = "place_channels";
  static constexpr KernelTraits traits{.in_place_of = PlaceChannels::previous};

  static void run(const PlaceChannels& op, RunContext& ctx) {
    const Tensor& part = ctx.input(PlaceChannels::part);
    const std::int64_t channels = part.shape.back();
    const std::int64_t total = op.slice.total;
    const auto* from = part.as<float>();
    float* to = op.slice.open(ctx, PlaceChannels::previous);
    kernels::for_ranges(ctx.executor(), ctx.output(0).size() / total, channels,
                        [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
                          for (std::int64_t pixel = begin; pixel < end; ++pixel)
                            std::copy_n(from + pixel * channels, channels, to + pixel * total);
                        });
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
