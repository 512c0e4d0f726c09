// A .npy file that can be read keeps its type and shape when it is written and read again.
#include "opkit/io/npy.hpp"

#include "target.hpp"

void fuzz(std::string_view bytes) {
  const opkit::Result<opkit::Tensor> tensor = opkit::parse_npy({bytes});
  if (!tensor) return;
  const auto written = opkit::detail::io::encode_npy(*tensor);
  if (!written) return;
  const std::string file = std::string(written->head).append(written->elements);
  const opkit::Result<opkit::Tensor> again = opkit::parse_npy({file});
  expect(again && again->dtype == tensor->dtype && again->shape == tensor->shape);
}
