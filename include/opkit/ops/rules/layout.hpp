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

/// The `perm` of a Transpose between the layouts, for a rank of two or more.
inline Ints to_layout(Layout layout, std::int64_t rank) {
  const Layout other = layout == Layout::channels_first ? Layout::channels_last : Layout::channels_first;
  Ints perm;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    if (axis != channel_axis(other, rank)) perm.push_back(axis);
  }
  perm.insert(channel_axis(layout, rank), channel_axis(other, rank));
  return perm;
}

inline Ints to_channels_first(std::int64_t rank) { return to_layout(Layout::channels_first, rank); }
inline Ints to_channels_last(std::int64_t rank) { return to_layout(Layout::channels_last, rank); }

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
