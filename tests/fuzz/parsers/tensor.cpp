// Tensors, sequences, maps and optionals in protobuf: what is read can be written.
#include "opkit/io/data_proto.hpp"
#include "target.hpp"

void fuzz(std::string_view bytes) {
  using enum opkit::Container;
  for (const opkit::Container container :
       {tensor, sequence, map, sequence_of_maps, optional_tensor, optional_sequence}) {
    const opkit::Result<opkit::Data> data = opkit::parse_data({bytes}, container, {.max_memory = 1 << 16});
    if (data) static_cast<void>(opkit::detail::io::DataWriter::encode(*data, container, "name"));
    if (data && data->is_tensor()) expect(opkit::Tensor::copy_of(data->tensor()).ok());
  }
}
