// What the command line asks for, and the options that say it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "opkit/analysis/options.hpp"
#include "opkit/core/result.hpp"

namespace opkit::cli {

struct NamedText {
  std::string name;
  std::string value;
};

/// Each command reads the members that its options set.
struct Request {
  std::string model;
  bool json = false;
  AnalysisOptions sizes;  ///< With the limits, which hold for every stage.
  std::string input_folder;
  std::vector<NamedText> input_files;
  std::string output_folder;
  std::string output_model;
  int opset = 0;
  std::vector<std::string> expanded_domains;
  std::string output_header;
  std::vector<NamedText> state;
  std::int64_t max_ram = INT32_MAX;
  int threads = 1;
  double seconds = 1;
  bool profile = false;
  bool cost = false;
  std::string backend_profile;
  std::string sdk;
  std::string earlier_sdk;
  std::string device;
  bool fix = false;
  bool dot = false;
  bool as_text = false;

  const Limits& limits() const { return sizes.limits; }
};

struct Option {
  std::string_view name;
  std::string_view placeholder;  ///< Empty if the option takes no value.
  std::string_view help;
  Status (*apply)(Request& request, std::string_view value);
};

namespace options {

extern const Option json, dim, shape, fact, cost, inputs, input, outputs, output_model, threads, seconds,
    profile;
extern const Option opset, expand;
extern const Option backend_profile, sdk, device, fix, dot, diff, text;
extern const Option output_header, state, fixed_input, max_ram;
extern const Option max_memory, max_loop_trips, max_nesting, max_rank, max_inlined_nodes;

}  // namespace options

/// `words` are those after the command's name: one model, and options as `--name value` or `--name=value`.
Result<Request> parse_request(Span<std::string_view> words, Span<const Option*> accepted,
                              Span<const Option*> required);

}  // namespace opkit::cli
