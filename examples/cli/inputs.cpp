#include "cli/inputs.hpp"

#include <algorithm>
#include <filesystem>
#include <random>
#include <utility>

#include "opkit/io/data_file.hpp"
#include "opkit/symbolic/evaluate.hpp"

namespace opkit::cli {
namespace {

Status check_input_names(const Request& request, Span<const Value*> wanted) {
  SmallVector<std::string_view> names;
  for (const Value* input : wanted) names.push_back(input->name);
  for (const NamedText& file : request.input_files) {
    if (!names.contains(file.name))
      return invalid("no input is named \"{}\"; the inputs are {}", file.name, names);
  }
  return {};
}

/// Empty if the request has none for this input.
std::filesystem::path input_path(const Request& request, std::string_view name, std::int64_t position) {
  const auto& files = request.input_files;
  const auto named =
      std::find_if(files.rbegin(), files.rend(), [&](const NamedText& file) { return file.name == name; });
  if (named != files.rend()) return named->value;
  if (request.input_folder.empty()) return {};
  return std::filesystem::path(request.input_folder) / format("input_{}.pb", position);
}

Result<Data> make_up_input(const Type& type, const MemoryBudget& memory) {
  const bool is_real = is_float(type.dtype) && type.dtype != DType::f8e8m0;
  if (!type.is_tensor() || !type.has_rank || !(is_real || is_integral(type.dtype))) {
    return invalid("no data can be made up for {}; give it with --input or --inputs, or its shape with --shape",
                   type);
  }
  Ints shape;
  for (const Dim dim : type.dims)
    shape.push_back(substitute(dim, [](Dim) { return Dim(1); }).known().value_or(1));
  OPKIT_TRY_ASSIGN(Tensor tensor, Tensor::allocate(type.dtype, shape, memory));

  std::minstd_rand random;
  std::uniform_real_distribution<double> noise(0, 1);
  for (std::int64_t k = 0, size = tensor.size(); k < size; ++k) {
    write_real(type.dtype, tensor.writable<void>(), k, is_real ? noise(random) : 1);
  }
  return Data(std::move(tensor));
}

Result<Data> obtain_input(const std::filesystem::path& path, const Type& type, MissingInputs missing,
                          const Limits& limits, const MemoryBudget& memory) {
  if (!path.empty()) return read_data(path, type.container, limits);
  if (type.container == Container::optional_tensor || type.container == Container::optional_sequence)
    return Data();
  if (missing == MissingInputs::make_up) return make_up_input(type, memory);
  return invalid("got nothing, expected {}; give it with --input NAME=FILE or --inputs DIR", type);
}

}  // namespace

Result<std::vector<Data>> gather_inputs(const Request& request, Span<const Value*> wanted,
                                        MissingInputs missing) {
  OPKIT_TRY(check_input_names(request, wanted));
  const MemoryBudget memory(request.limits().max_memory);
  std::vector<Data> inputs;
  for (const Value* input : wanted) {
    Result<Data> data = obtain_input(input_path(request, input->name, std::ssize(inputs)), input->type, missing,
                                     request.limits(), memory);
    if (!data) return data.status().within(format("input \"{}\"", input->name));
    inputs.push_back(*std::move(data));
  }
  return inputs;
}

}  // namespace opkit::cli
