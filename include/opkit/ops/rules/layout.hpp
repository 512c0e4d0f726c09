// Where the channels of an image lie. ONNX puts them before the spatial axes; many other graphs put them last.
#pragma once

#include <cstdint>

#include "opkit/graph/type.hpp"

namespace opkit::ops {

/// Of activations only: weights keep ONNX's order. It is no ONNX attribute.
enum class Layout : std::uint8_t {
  channels_first,  ///< [batch, channels, spatial...]
  channels_last,   ///< [batch, spatial..., channels]
};

constexpr std::int64_t channel_axis(Layout layout, std::int64_t rank) {
  return layout == Layout::channels_first ? 1 : rank - 1;
}

/// The shape of a batch of images, whatever its layout.
struct ImageShape {
  Dim batch;
  Dim channels;
  Dims spatial;

  /// `dims` has two axes or more.
  static ImageShape of(Span<Dim> dims, Layout layout) {
    const std::int64_t axis = channel_axis(layout, dims.size());
    ImageShape image{dims.front(), dims[axis], dims.from(1)};
    image.spatial.erase(axis - 1);
    return image;
  }

  Dims in(Layout layout) const {
    Dims dims{batch};
    dims.append(spatial);
    dims.insert(channel_axis(layout, dims.size() + 1), channels);
    return dims;
  }
};

}  // namespace opkit::ops
