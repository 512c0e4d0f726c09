// opkit run: runs a model once, and saves or summarises its outputs.
#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "cli/command.hpp"
#include "cli/inputs.hpp"
#include "cli/model.hpp"
#include "cli/printing.hpp"
#include "opkit/io/data_file.hpp"

namespace opkit::cli {
namespace {

constexpr std::int64_t elements_shown = 8;

Status save_outputs(const std::filesystem::path& folder, Span<const Value*> declared, Span<Data> outputs) {
  std::error_code fault;
  std::filesystem::create_directories(folder, fault);
  if (fault) return error(ErrorCode::io, "cannot make the folder \"{}\": {}", folder.string(), fault.message());

  PendingFiles files;
  for (std::int64_t k = 0; k < outputs.size(); ++k) {
    OPKIT_TRY(add_data_file(files, folder / format("output_{}.pb", k), outputs[k], declared[k]->type.container,
                            declared[k]->name));
  }
  return files.commit();
}

/// Of the elements that are not NaN.
struct Statistics {
  double min = INFINITY;
  double max = -INFINITY;
  double mean = 0;
  std::int64_t nans = 0;
};

bool is_numeric(DType dtype) { return is_float(dtype) || is_integral(dtype); }

std::optional<Statistics> statistics_of(const Tensor& tensor) {
  const std::int64_t size = tensor.size();
  if (!is_numeric(tensor.dtype) || size == 0) return std::nullopt;
  Statistics result;
  for (std::int64_t k = 0; k < size; ++k) {
    const double number = read_real(tensor, k);
    if (std::isnan(number)) {
      ++result.nans;
      continue;
    }
    result.min = std::min(result.min, number);
    result.max = std::max(result.max, number);
    result.mean += number;
  }
  if (result.nans == size) return Statistics{NAN, NAN, NAN, size};
  result.mean /= static_cast<double>(size - result.nans);
  return result;
}

std::string element_text(const Tensor& tensor, std::int64_t k) {
  switch (tensor.dtype) {
    case DType::string: return format("\"{}\"", tensor.at<std::string_view>(k));
    case DType::boolean: return format("{}", tensor.at<bool>(k));
    case DType::u64: return format("{}", tensor.at<std::uint64_t>(k));
    case DType::c64: return format("({}, {})", tensor.at<float>(2 * k), tensor.at<float>(2 * k + 1));
    case DType::c128: return format("({}, {})", tensor.at<double>(2 * k), tensor.at<double>(2 * k + 1));
    default:
      return is_float(tensor.dtype) ? rounded(read_real(tensor, k)) : format("{}", read_integer(tensor, k));
  }
}

Json element_json(const Tensor& tensor, std::int64_t k) {
  if (tensor.dtype == DType::string) return tensor.at<std::string_view>(k);
  if (is_float(tensor.dtype)) return read_real(tensor, k);
  const Dim integer = scalar_at(tensor, k).integer();
  return integer.is_known() ? Json(integer.value()) : Json(element_text(tensor, k));
}

std::string tensor_text(const Tensor& tensor) {
  std::vector<std::string> first;
  for (std::int64_t k = 0; k < std::min(tensor.size(), elements_shown); ++k)
    first.push_back(element_text(tensor, k));
  if (tensor.size() <= elements_shown) return format("{} = {}", tensor, first);

  first.emplace_back("...");
  std::string text = format("{} = {}", tensor, first);
  if (const auto all = statistics_of(tensor)) {
    text += format(", min {}, max {}, mean {}", rounded(all->min), rounded(all->max), rounded(all->mean));
    if (all->nans > 0) text += format(", {} NaN", all->nans);
  }
  return text;
}

std::string summary_text(const Data& data) {
  if (data.is_none()) return "empty";
  if (data.is_tensor()) return tensor_text(data.tensor());
  if (data.kind() == Data::Kind::map)
    return format("map from {} to {}", tensor_text(data.keys()), tensor_text(data.values()));
  if (data.items().empty()) return "empty sequence";
  return format("sequence of {}, the first {}", data.items().size(), summary_text(data.items().front()));
}

Json tensor_json(const Tensor& tensor) {
  std::vector<Json> first;
  for (std::int64_t k = 0; k < std::min(tensor.size(), elements_shown); ++k)
    first.push_back(element_json(tensor, k));
  std::vector<JsonMember> members{{"dtype", to_string(tensor.dtype)},
                                  {"shape", Json::integers(tensor.shape)},
                                  {"first", Json::array(first)}};
  if (const auto all = statistics_of(tensor)) {
    members.insert(members.end(),
                   {{"min", all->min}, {"max", all->max}, {"mean", all->mean}, {"nans", all->nans}});
  }
  return Json::object(members);
}

Json summary_json(const Data& data) {
  if (data.is_none()) return {};
  if (data.is_tensor()) return tensor_json(data.tensor());
  if (data.kind() == Data::Kind::map)
    return Json::object({{"keys", tensor_json(data.keys())}, {"values", tensor_json(data.values())}});
  std::vector<Json> items;
  for (const Data& item : data.items()) items.push_back(summary_json(item));
  return Json::array(items);
}

std::string outputs_json(Span<const Value*> declared, Span<Data> outputs) {
  std::vector<Json> list;
  for (std::int64_t k = 0; k < outputs.size(); ++k) {
    list.push_back(Json::object({{"name", declared[k]->name}, {"value", summary_json(outputs[k])}}));
  }
  return Json::object({{"outputs", Json::array(list)}}).line();
}

std::string outputs_text(Span<const Value*> declared, Span<Data> outputs) {
  Table table;
  for (std::int64_t k = 0; k < outputs.size(); ++k) table.add({declared[k]->name, summary_text(outputs[k])});
  return table.text();
}

Result<std::string> run_model(const Request& request) {
  OPKIT_TRY_ASSIGN(const Program program, load_program(request));
  OPKIT_TRY_ASSIGN(const std::vector<Data> inputs,
                   gather_inputs(request, program.inputs(), MissingInputs::refuse));
  OPKIT_TRY_ASSIGN(const auto pool, start_threads(request));
  OPKIT_TRY_ASSIGN(const std::vector<Data> outputs, program.runner({.executor = pool.get()}).run(inputs));

  const bool saves = !request.output_folder.empty();
  if (saves) OPKIT_TRY(save_outputs(request.output_folder, program.outputs(), outputs));
  if (request.json) return outputs_json(program.outputs(), outputs);
  return saves ? std::string() : outputs_text(program.outputs(), outputs);
}

constexpr std::array run_options{&options::inputs, &options::input, &options::outputs, &options::threads};

}  // namespace

const Command run_command{
    "run", "Run a model once",
    "Folders are laid out as ONNX's test data is. Without --outputs, each result is summarised.", run_options,
    run_model};

}  // namespace opkit::cli
