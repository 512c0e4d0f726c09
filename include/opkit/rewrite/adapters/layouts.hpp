// Adapters for ops on images whose channels are last, as decompositions may add them. No opset can state that.
#pragma once

#include <array>
#include <cstdint>

#include "opkit/ops/conv.hpp"
#include "opkit/ops/pool.hpp"
#include "opkit/ops/quantized_product.hpp"
#include "opkit/rewrite/adapters/common.hpp"

namespace opkit::adapters {

template <class ImageOp>
Status put_channels_first(const ImageOp& op, Builder& b, OpsetChange /*opsets*/) {
  if (op.layout == Layout::channels_first) return {};
  const Term x(b, 0);
  if (x.rank() < 2) return unsupported("its channels are last, and the rank of the image is not known");
  ImageOp plain = op;
  plain.layout = Layout::channels_first;
  const Value* y = b.add(plain, with_input(b, 0, transpose(x, to_channels_first(x.rank()))));
  return replace(b, transpose(Term::of(b, y), to_channels_last(x.rank())));
}

template <class... ImageOps>
inline constexpr std::array channels_first_adapters{adapter<put_channels_first<ImageOps>>...};

inline constexpr std::array layouts =
    channels_first_adapters<Conv, ConvTranspose, ConvInteger, QLinearConv, AveragePool, LpPool, MaxPool,
                            GlobalAveragePool, GlobalLpPool, GlobalMaxPool>;

}  // namespace opkit::adapters
