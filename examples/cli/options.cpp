#include "cli/options.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <utility>

#include "opkit/core/tensor_view.hpp"
#include "opkit/rewrite/conversion.hpp"

namespace opkit::cli {
namespace {

constexpr std::int64_t most_threads = 1024;
constexpr double most_seconds = 86400;

Result<std::int64_t> parse_integer(std::string_view text, std::int64_t least, std::int64_t most) {
  std::int64_t number = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (fault == std::errc() && end == text.data() + text.size() && number >= least && number <= most)
    return number;
  return invalid("got \"{}\", expected a whole number from {} to {}", text, least, most);
}

/// `1x3x224x224`, or nothing for a scalar.
Result<Ints> parse_sizes(std::string_view text) {
  Ints sizes;
  for (std::size_t start = 0; !text.empty() && start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of("x,", start), text.size());
    OPKIT_TRY_ASSIGN(const std::int64_t size,
                     parse_integer(text.substr(start, end - start), 0, max_element_count));
    sizes.push_back(size);
    start = end + 1;
  }
  return sizes;
}

/// Splits `NAME=VALUE` at `equals`.
Result<NamedText> split_at(std::string_view text, std::size_t equals) {
  if (equals == std::string_view::npos || equals == 0)
    return invalid("got \"{}\", expected a name, = and a value", text);
  return NamedText{std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

template <bool Request::* member>
Status set_flag(Request& request, std::string_view /*value*/) {
  request.*member = true;
  return {};
}

template <std::string Request::* member>
Status set_path(Request& request, std::string_view value) {
  request.*member = value;
  return value.empty() ? invalid("got nothing, expected a path") : Status();
}

template <std::string Request::* member>
Status set_name(Request& request, std::string_view value) {
  request.*member = value;
  return value.empty() ? invalid("got nothing, expected a name") : Status();
}

Status add_dim(Request& request, std::string_view text) {
  OPKIT_TRY_ASSIGN(const auto pair, split_at(text, text.rfind('=')));
  OPKIT_TRY_ASSIGN(const std::int64_t size, parse_integer(pair.value, 0, max_element_count));
  request.sizes.dims.push_back({pair.name, size});
  return {};
}

Status add_shape(Request& request, std::string_view text) {
  OPKIT_TRY_ASSIGN(const auto pair, split_at(text, text.rfind('=')));
  OPKIT_TRY_ASSIGN(Ints sizes, parse_sizes(pair.value));
  request.sizes.shapes.push_back({pair.name, std::move(sizes)});
  return {};
}

Status add_fact(Request& request, std::string_view text) {
  request.sizes.facts.emplace_back(text);
  return {};
}

template <std::vector<NamedText> Request::* member>
Status add_pair(Request& request, std::string_view text) {
  OPKIT_TRY_ASSIGN(auto pair, split_at(text, text.find('=')));
  (request.*member).push_back(std::move(pair));
  return {};
}

Status set_threads(Request& request, std::string_view text) {
  OPKIT_TRY_ASSIGN(const std::int64_t count, parse_integer(text, 1, most_threads));
  request.threads = static_cast<int>(count);
  return {};
}

Status set_opset(Request& request, std::string_view text) {
  OPKIT_TRY_ASSIGN(const std::int64_t opset,
                   parse_integer(text, oldest_target_opset, onnx_domain.latest_opset));
  request.opset = static_cast<int>(opset);
  return {};
}

Status add_expanded_domain(Request& request, std::string_view domain) {
  request.expanded_domains.emplace_back(domain);
  return {};
}

/// `4096`, or with K, M or G for a power of 1024.
Result<std::int64_t> parse_bytes(std::string_view text, std::int64_t most) {
  const std::size_t unit = text.empty() ? text.npos : std::string_view("KMG").find(text.back());
  const std::size_t shift = unit == text.npos ? 0 : 10 * (unit + 1);
  const auto count = parse_integer(text.substr(0, text.size() - (shift > 0 ? 1 : 0)), 0, most >> shift);
  if (count) return *count << shift;
  return invalid("got \"{}\", expected a size such as 4096, 64K, 512M or 2G, of at most {} bytes", text, most);
}

Status set_max_memory(Request& request, std::string_view text) {
  OPKIT_TRY_ASSIGN(request.sizes.limits.max_memory, parse_bytes(text, INT64_MAX));
  return {};
}

template <std::int64_t Limits::* member>
Status set_limit(Request& request, std::string_view text) {
  OPKIT_TRY_ASSIGN(request.sizes.limits.*member, parse_integer(text, 0, INT64_MAX));
  return {};
}

Status set_max_ram(Request& request, std::string_view text) {
  OPKIT_TRY_ASSIGN(request.max_ram, parse_bytes(text, INT32_MAX));
  return {};
}

Status set_seconds(Request& request, std::string_view text) {
  const std::string terminated(text);
  char* end = nullptr;
  request.seconds = std::strtod(terminated.c_str(), &end);
  if (!text.empty() && *end == '\0' && request.seconds >= 0 && request.seconds <= most_seconds) return {};
  return invalid("got \"{}\", expected a number from 0 to {}", text, most_seconds);
}

/// Applies the option at the front of `words`, and removes the one or two words that it takes.
Status take_option(Span<std::string_view>& words, Span<const Option*> accepted, Request& request) {
  const std::string_view word = words.front();
  const std::string_view name = word.substr(0, word.find('='));
  words = words.from(1);
  const auto* found =
      std::find_if(accepted.begin(), accepted.end(), [&](const Option* known) { return known->name == name; });
  if (found == accepted.end()) return invalid("unknown option {}", name);

  const Option& option = **found;
  const bool has_joined_value = name.size() < word.size();
  if (option.placeholder.empty())
    return has_joined_value ? invalid("{} takes no value", name) : option.apply(request, {});
  if (has_joined_value) return option.apply(request, word.substr(name.size() + 1)).within(name);
  if (words.empty()) return invalid("{} needs a value: {}", name, option.placeholder);
  return option.apply(request, std::exchange(words, words.from(1)).front()).within(name);
}

}  // namespace

namespace options {

const Option json{"--json", "", "Print the result as JSON", set_flag<&Request::json>};
const Option dim{"--dim", "NAME=N", "Fix a named dimension of the inputs; may be repeated", add_dim};
const Option shape{"--shape", "INPUT=1x3x224x224", "Fix the shape of an input; may be repeated", add_shape};
const Option fact{"--fact", "'seq <= 512'", "State a fact of the named dimensions; may be repeated", add_fact};
const Option cost{"--cost", "", "List multiply-adds, weight bytes and activation bytes too",
                  set_flag<&Request::cost>};
const Option inputs{"--inputs", "DIR", "Read input number K from DIR/input_K.pb",
                    set_path<&Request::input_folder>};
const Option input{"--input", "NAME=FILE", "Read one input from a .npy or .pb file; may be repeated",
                   add_pair<&Request::input_files>};
const Option outputs{"--outputs", "DIR", "Write output number K to DIR/output_K.pb",
                     set_path<&Request::output_folder>};
const Option output_model{"-o", "OUT.onnx", "Save the resulting model", set_path<&Request::output_model>};
const Option opset{"--opset", "N", "The opset to convert to", set_opset};
const Option expand{"--expand", "DOMAIN",
                    "Replace the ops of a domain, such as com.microsoft, by standard ones; may be repeated",
                    add_expanded_domain};
const Option output_header{"-o", "OUT.hpp", "Write the header, whose namespace is OUT_model",
                           set_path<&Request::output_header>};
const Option state{"--state", "OUT=IN", "Feed an output to an input of the next run; may be repeated",
                   add_pair<&Request::state>};
const Option fixed_input{"--constant", "NAME=FILE",
                         "Fix an input to the tensor in a .npy or .pb file; may be repeated",
                         add_pair<&Request::input_files>};
const Option max_ram{"--max-ram", "BYTES", "Refuse a model that needs more", set_max_ram};
const Option threads{"--threads", "N", "Compute on N threads (default 1)", set_threads};
const Option seconds{"--seconds", "S", "Keep timing for S seconds (default 1)", set_seconds};
const Option profile{"--profile", "",
                     "List each step with its kernel, why it was chosen, its time and its GFLOP/s",
                     set_flag<&Request::profile>};
const Option backend_profile{"--profile", "NAME_OR_FILE",
                             "Check against openvino, rknpu, or the profile in a file",
                             set_name<&Request::backend_profile>};
const Option sdk{"--sdk", "VERSION", "The back end's version (default: the latest)", set_name<&Request::sdk>};
const Option device{"--device", "NAME", "The back end's device (default: the first)",
                    set_name<&Request::device>};
const Option fix{"--fix", "", "Rewrite nodes into forms that the back end takes; needs -o",
                 set_flag<&Request::fix>};
const Option dot{"--dot", "", "Print the graph for Graphviz, coloured by partition", set_flag<&Request::dot>};
const Option diff{"--diff", "VERSION", "List what has changed from this version to that of --sdk",
                  set_name<&Request::earlier_sdk>};
const Option text{"--text", "", "Print the profile itself, as a start for your own",
                  set_flag<&Request::as_text>};
const Option max_memory{"--max-memory", "BYTES", "Of tensors alive at once, such as 512M (default 16G)",
                        set_max_memory};
const Option max_loop_trips{"--max-loop-trips", "N", "Of all loops in one run together (default 10000000)",
                            set_limit<&Limits::max_loop_trips>};
const Option max_nesting{"--max-nesting", "N", "Of subgraphs and calls (default 64)",
                         set_limit<&Limits::max_nesting>};
const Option max_rank{"--max-rank", "N", "Of any tensor (default 64)", set_limit<&Limits::max_rank>};
const Option max_inlined_nodes{"--max-inlined-nodes", "N",
                               "That the model's functions expand to (default 2097152)",
                               set_limit<&Limits::max_inlined_nodes>};

}  // namespace options

Result<Request> parse_request(Span<std::string_view> words, Span<const Option*> accepted,
                              Span<const Option*> required) {
  Request request;
  SmallVector<std::string_view> given;
  while (!words.empty()) {
    if (words.front().starts_with('-')) {
      given.push_back(words.front().substr(0, words.front().find('=')));
      OPKIT_TRY(take_option(words, accepted, request));
    } else if (request.model.empty()) {
      request.model = std::exchange(words, words.from(1)).front();
    } else {
      return invalid("got both \"{}\" and \"{}\", expected one model", request.model, words.front());
    }
  }
  if (request.model.empty()) return invalid("no model is named");
  for (const Option* option : required) {
    if (!given.contains(option->name)) return invalid("{} {} is missing", option->name, option->placeholder);
  }
  return request;
}

}  // namespace opkit::cli
