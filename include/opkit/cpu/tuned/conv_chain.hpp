// Runs convolutions and poolings whose images are too large for the cache as one chain, band by band.
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>

#include "opkit/cpu/tuned/fused_conv.hpp"
#include "opkit/cpu/tuned/pool.hpp"
#include "opkit/kernels/conv_chain.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// X has static sizes but for its batch. Z is added in the last stage. Each stage then has constant weights and
/// a bias, of which a pooling has neither.
struct ConvChain final {
  static constexpr std::string_view name = "ConvChain";
  enum Input : std::uint8_t { X, Z, first_weights };

  kernels::ChainParams chain{};
  std::int64_t packed_floats = 0;

  static constexpr std::int64_t weights_of(std::int64_t stage) { return first_weights + 2 * stage; }
  static constexpr std::int64_t bias_of(std::int64_t stage) { return weights_of(stage) + 1; }

  void describe(Schema& s) {
    const TypeVar t = s.type(f32);
    s.input("X", t);
    s.input("Z", t).optional();
    s.input("constants", t).optional().variadic();
    s.output("Y", t);
  }

  Status infer(InferContext& ctx) const {
    const kernels::ConvParams& last = chain.last();
    return ctx.set_shape(0, {ctx.input(X).dim(0), last.y.output, last.x.output, last.output_channels});
  }

  Dim multiply_adds(const NodeView& node) const {
    Dim sum = 0;
    for (std::int64_t stage = 0; stage < chain.count; ++stage) {
      const kernels::ConvParams& conv = chain.conv(stage);
      if (node.has_input(weights_of(stage)))
        sum += node.input(weights_of(stage)).size() * conv.y.output * conv.x.output;
    }
    return sum * node.input(X).dim(0);
  }

  void append(kernels::ChainStage stage) {
    constexpr std::int64_t line = buffer_alignment / std::int64_t{sizeof(float)};
    if (!stage.is_max_pool) {
      stage.weights_offset = packed_floats;
      stage.bias_offset = stage.weights_offset + round_up(packed_conv_weights_size(stage.conv), line);
      packed_floats = stage.bias_offset + round_up(stage.conv.output_channels, line);
    }
    chain.stages[to_size(chain.count++)] = stage;
  }
};

struct ConvChainKernel {
  using Ops = registry<ConvChain>;
  static constexpr std::string_view name = "conv_chain.simd";
  static constexpr KernelTraits traits{.in_place_of = ConvChain::Z};

  static Status pack(const ConvChain& op, PackContext& ctx) {
    OPKIT_TRY_ASSIGN(float* packed, ctx.add_packed<float>(op.packed_floats));
    std::fill_n(packed, op.packed_floats, 0.0F);
    for (std::int64_t k = 0; k < op.chain.count; ++k) {
      const kernels::ChainStage& stage = op.chain.stages[to_size(k)];
      if (stage.is_max_pool) continue;
      pack_conv_weights(stage.conv, ctx.constant(ConvChain::weights_of(k))->data,
                        packed + stage.weights_offset);
      if (const Tensor* bias = ctx.constant(ConvChain::bias_of(k)))
        std::memcpy(packed + stage.bias_offset, bias->data, to_size(bias->bytes()));
    }
    for (std::int64_t k = ConvChain::first_weights; k < ctx.inputs.size(); ++k) ctx.release(k);
    return note_if_finite(ctx, ctx.packed.back());
  }

  static Result<kernels::ChainParams> prepare(const ConvChain& op, PrepareContext& ctx) {
    kernels::ChainParams chain = op.chain;
    for (kernels::ChainStage& stage : chain.stages) stage.conv.images = ctx.output(0).shape.front();
    ctx.request_scratch<float>(chain_scratch_size(chain, ctx.workers()));
    return chain;
  }

  static void run(const kernels::ChainParams& chain, RunContext& ctx) {
    conv_chain(chain,
               {.input = ctx.in<float>(ConvChain::X),
                .packed_weights = ctx.packed<float>(0),
                .residual = ctx.in<float>(ConvChain::Z),
                .output = ctx.out<float>(0),
                .scratch = ctx.scratch<float>(),
                .has_finite_weights = has_finite_weights(ctx)},
               ctx.executor());
  }
};

class ChainConvolutions {
 public:
  using Ops = registry<FusedConv>;
  using Parts = registry<ConvChain>;

  Status rewrite(const Node& node, Builder& b, const KernelOptions& options) const {
    const std::optional<kernels::ChainStage> stage = stage_of(node, options.target);
    if (!stage || !is_worth_hiding(*node.operand(0), stage->conv)) return {};

    const Node& before = *node.operand(0)->producer;
    ConvChain op;
    Operands operands{before.operand(0), nullptr};
    if (const auto* started = before.as<ConvChain>(); started != nullptr && !before.has_input(ConvChain::Z)) {
      op = *started;
      operands = before.inputs;
      operands.resize(ConvChain::weights_of(op.chain.count));
    } else if (const auto first = stage_of(before, options.target); first && !before.has_input(FusedConv::Z)) {
      append(op, operands, *first, before);
    }
    if (op.chain.count == 0 || op.chain.count == std::ssize(op.chain.stages)) return {};
    append(op, operands, *stage, node);
    operands[ConvChain::Z] = node.operand(FusedConv::Z);
    return op.packed_floats <= most_weights ? b.replace(b.add(op, operands)) : Status();
  }

 private:
  // In floats, for a level-2 cache of about 1 MiB. Every band reads all of the weights again.
  static constexpr std::int64_t least_image = 128 * 1024;
  static constexpr std::int64_t most_weights = 48 * 1024;

  static bool is_worth_hiding(const Value& image, const kernels::ConvParams& reader) {
    return image.uses == 1 && image.producer != nullptr &&
           reader.y.input * reader.x.input * reader.input_channels >= least_image;
  }

  static void append(ConvChain& op, Operands& operands, const kernels::ChainStage& stage, const Node& node) {
    op.append(stage);
    operands.append({node.operand(FusedConv::W), node.operand(FusedConv::B)});
  }

  static std::optional<kernels::ChainStage> stage_of(const Node& node, simd::Target target) {
    const auto* conv = node.as<FusedConv>();
    const auto* pool = node.as<ops::MaxPool>();
    if ((conv == nullptr && pool == nullptr) || node.input(0).rank() != 4) return std::nullopt;
    std::optional<Ints> x = to_ints(node.input(0).dims.from(1));
    if (!x || x->contains(0) || !to_ints(node.output(0).dims.from(1)) || node.output(0).size() == 0)
      return std::nullopt;
    x->insert(0, 1);
    if (pool != nullptr) {
      if (!SimdPoolKernel::accepts(*pool, node, {target})) return std::nullopt;
      const ImageAxes axes = image_axes(pool->axes(to_dims(*x)));
      return kernels::ChainStage{{target, {}, 1, axes[0], axes[1], 1, x->back(), x->back()}, true};
    }
    const bool has_constants = node.constant(FusedConv::W) != nullptr &&
                               node.has_input(FusedConv::B) == (node.constant(FusedConv::B) != nullptr);
    const bool works_in_bands = conv->algorithm == kernels::ConvAlgorithm::direct ||
                                conv->algorithm == kernels::ConvAlgorithm::depthwise;
    if (!has_constants || !works_in_bands || conv->slice) return std::nullopt;
    return kernels::ChainStage{conv->params(target, *x, node.constant(FusedConv::W)->shape)};
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
