// The delegate's back end: for each op, variants in order of preference, which lower a node to tasks.
#pragma once

#include <array>
#include <utility>

#include "adapter.hpp"
#include "opkit/dispatch/lower.hpp"
#include "opkit/graph/erased_graph.hpp"
#include "shaders.hpp"

namespace gpu {

namespace ops = opkit::ops;
using opkit::NodeView;
using opkit::Status;
using opkit::unsupported;
using NodeRef = opkit::NodeRef<Graph>;

/// A matrix is a batch of single pixels.
inline BHWC shape_of(const opkit::Type& type) {
  const auto size = [&](Index axis) { return type.dim(axis).value(); };
  return type.rank() == 2 ? BHWC{size(0), 1, 1, size(1)} : BHWC{size(0), size(1), size(2), size(3)};
}

template <class Attributes>
const Attributes& attributes_of(const NodeRef& node) {
  return std::any_cast<const Attributes&>(node.handle()->attributes);
}

inline Tasks one_task(const NodeRef& node, const Options& options, Shader shader,
                      Launch (*launch)(BHWC) = Launch::tiled) {
  const Node& own = *node.handle();
  const BHWC shape = shape_of(node.output(0));
  const bool is_linkable = node.as<ops::Sum>() != nullptr || node.as<ops::HardSwish>() != nullptr;
  return {{own.id, own.inputs, own.outputs[0], shape, launch(shape), options.storage, is_linkable,
           std::move(shader)}};
}

// The conditions of the convolutions.

inline Status needs_generation(const Options& options, int first, int second) {
  if (options.generation == first || options.generation == second) return {};
  return unsupported("needs an A{} or A{}", first, second);
}

inline Status needs_waste(const NodeView& node) {
  const BHWC shape = shape_of(node.output(0));
  const Index percent = 100 * Launch::tiled(shape).threads() / Launch::flat(shape).threads();
  return percent >= 120 ? Status() : unsupported("tiles need only {}% of the flat launch's threads", percent);
}

inline Status needs_list(std::string_view what, const opkit::Ints& found, const opkit::Ints& needed) {
  return found == needed ? Status() : unsupported("needs {} {}, not {}", what, needed, found);
}

inline Status needs_kernel(const NodeView& node, Index size) {
  return needs_list("a kernel of", node.input(ops::Conv::W).static_shape()->from(2), {size, size});
}

inline Status needs_pointwise(const ops::Conv& conv, const NodeView& node) {
  OPKIT_TRY(needs_kernel(node, 1));
  OPKIT_TRY(needs_list("strides", conv.strides, {1, 1}));
  OPKIT_TRY(needs_list("dilations", conv.dilations, {1, 1}));
  return needs_list("pads", conv.pads, {0, 0, 0, 0});
}

/// With one input channel, the two kinds of convolution are the same.
inline Status needs_depthwise(const ops::Conv& conv) {
  return conv.group > 1 ? Status() : unsupported("needs groups");
}

inline Status needs_depthwise_3x3(const ops::Conv& conv, const NodeView& node) {
  OPKIT_TRY(needs_depthwise(conv));
  if (node.output(0).dim(-1) != conv.group) return unsupported("needs a multiplier of 1");
  return needs_kernel(node, 3);
}

template <Shader (*make_shader)(const ConvolutionAttributes&, Precision),
          Launch (*launch)(BHWC) = Launch::tiled>
struct ConvVariant {
  using Ops = opkit::registry<ops::Conv>;

  static Tasks lower(const ops::Conv&, const NodeRef& node, const Options& options) {
    return one_task(node, options, make_shader(attributes_of<ConvolutionAttributes>(node), options.accumulator),
                    launch);
  }
};

struct Depthwise3x3 : ConvVariant<shaders::depthwise_3x3<1>> {
  static constexpr std::string_view name = "depthwise 3x3";

  static Status accepts(const ops::Conv& conv, const NodeView& node, const Options&) {
    OPKIT_TRY(needs_depthwise_3x3(conv, node));
    OPKIT_TRY(needs_list("strides", conv.strides, {1, 1}));
    return needs_list("dilations", conv.dilations, {1, 1});
  }
};

struct Depthwise3x3Stride2 : ConvVariant<shaders::depthwise_3x3<2>> {
  static constexpr std::string_view name = "depthwise 3x3 stride 2";

  static Status accepts(const ops::Conv& conv, const NodeView& node, const Options&) {
    OPKIT_TRY(needs_depthwise_3x3(conv, node));
    return needs_list("a row stride and dilation of", {conv.strides[0], conv.dilations[0]}, {2, 1});
  }
};

struct Depthwise : ConvVariant<shaders::depthwise> {
  static constexpr std::string_view name = "depthwise";
  static Status accepts(const ops::Conv& conv, const NodeView&, const Options&) {
    return needs_depthwise(conv);
  }
};

struct FlatPointwise : ConvVariant<shaders::pointwise, Launch::flat> {
  static constexpr std::string_view name = "flat 1x1";

  static Status accepts(const ops::Conv& conv, const NodeView& node, const Options& options) {
    OPKIT_TRY(needs_generation(options, 9, 10));
    OPKIT_TRY(needs_waste(node));
    return needs_pointwise(conv, node);
  }
};

struct Flat : ConvVariant<shaders::convolution, Launch::flat> {
  static constexpr std::string_view name = "flat";

  static Status accepts(const ops::Conv&, const NodeView& node, const Options& options) {
    OPKIT_TRY(needs_generation(options, 11, 12));
    return needs_waste(node);
  }
};

struct Pointwise : ConvVariant<shaders::pointwise> {
  static constexpr std::string_view name = "1x1";

  static Status accepts(const ops::Conv& conv, const NodeView& node, const Options& options) {
    OPKIT_TRY(needs_generation(options, 11, 12));
    return needs_pointwise(conv, node);
  }
};

struct Generic : ConvVariant<shaders::convolution> {
  static constexpr std::string_view name = "generic";

  static Status accepts(const ops::Conv&, const NodeView&, const Options& options) {
    return needs_generation(options, 11, 12);
  }
};

struct SharedMemory : ConvVariant<shaders::convolution> {
  static constexpr std::string_view name = "shared memory";
};

/// The ops that have one kernel each.
struct Standard {
  using Ops =
      opkit::registry<ops::Sum, ops::Concat, ops::ConvTranspose, ops::Gemm, ops::HardSwish, ops::MaxUnpool>;
  static constexpr std::string_view name = "standard";

  static Status accepts(const ops::Concat& concat, const NodeView&, const Options&) {
    return concat.axis == 0 ? unsupported("cannot join batches") : Status();
  }

  static Tasks lower(const ops::Concat& concat, const NodeRef& node, const Options& options) {
    constexpr std::array axes{&BHWC::b, &BHWC::h, &BHWC::w, &BHWC::c};
    return one_task(node, options, shaders::concat(axes.at(opkit::to_size(concat.axis))));
  }

  static Tasks lower(const ops::Sum&, const NodeRef& node, const Options& options) {
    return one_task(node, options, shaders::add(attributes_of<AddAttributes>(node), options.accumulator));
  }

  static Tasks lower(const ops::ConvTranspose&, const NodeRef& node, const Options& options) {
    const auto& attributes = attributes_of<TransposedAttributes>(node);
    return one_task(node, options, shaders::transposed(attributes, options.accumulator));
  }

  static Tasks lower(const ops::Gemm&, const NodeRef& node, const Options& options) {
    const auto& attributes = attributes_of<FullyConnectedAttributes>(node);
    return one_task(node, options, shaders::fully_connected(attributes, options.accumulator));
  }

  static Tasks lower(const ops::HardSwish&, const NodeRef& node, const Options& options) {
    return one_task(node, options, shaders::hard_swish);
  }

  static Tasks lower(const ops::MaxUnpool&, const NodeRef& node, const Options& options) {
    const auto& attributes = attributes_of<UnpoolingAttributes>(node);
    return one_task(node, options, shaders::unpooling(attributes, shape_of(node.output(0))));
  }
};

/// With these ops the adapter only restates operands in ONNX's terms. The shaders read them as they are.
struct Restatement {
  using Ops = opkit::registry<ops::Transpose, ops::Reshape, ops::Flatten, ops::Cast>;
  static constexpr std::string_view name = "no task";

  static Tasks lower(const auto&, const NodeRef&, const Options&) { return {}; }
};

using BuiltIn = opkit::backend<Depthwise3x3, Depthwise3x3Stride2, Depthwise, FlatPointwise, Flat, Pointwise,
                               Generic, SharedMemory, Standard, Restatement>;

}  // namespace gpu
