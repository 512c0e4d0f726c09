// `opkit embed`: writes a model as a header for firmware.
#include "opkit/runtime/embed.hpp"

#include <filesystem>
#include <string>

#include "cli/command.hpp"
#include "cli/model.hpp"
#include "cli/printing.hpp"
#include "opkit/io/data_file.hpp"

namespace opkit::cli {
namespace {

Result<CompileOptions> firmware_options(const Request& request) {
  CompileOptions chosen{.limits = request.limits()};
  for (const auto& [output, input] : request.state) chosen.state.push_back({output, input});
  for (const auto& [input, file] : request.input_files) {
    OPKIT_TRY_ASSIGN(const Data data, read_data(file, Container::tensor, request.limits()));
    chosen.fixed.push_back({input, data.tensor()});
  }
  return chosen;
}

std::string firmware_as_json(const Firmware& firmware) {
  return Json::object({{"namespace", firmware.name_space},
                       {"steps", firmware.steps},
                       {"weight_bytes", firmware.weight_bytes},
                       {"ram_bytes", firmware.ram_bytes()},
                       {"arena_bytes", firmware.arena_bytes},
                       {"live_bytes", firmware.live_bytes},
                       {"state_bytes", firmware.state_bytes},
                       {"port_bytes", firmware.port_bytes}})
      .line();
}

std::string firmware_as_text(const Firmware& firmware) {
  Table table;
  table.add({"function", format("{}::run, in {} steps", firmware.name_space, firmware.steps)});
  table.add({"flash", format("{} bytes of weights, and the kernels' code", firmware.weight_bytes)});
  table.add({"RAM", format("{} bytes, and the stack", firmware.ram_bytes())});
  table.add({"  arena",
             format("{} bytes, of which at most {} are alive", firmware.arena_bytes, firmware.live_bytes)});
  table.add({"  state", format("{} bytes", firmware.state_bytes)});
  table.add({"  inputs and outputs", format("{} bytes", firmware.port_bytes)});
  return table.text();
}

Result<std::string> embed_model(const Request& request) {
  OPKIT_TRY_ASSIGN(const OpenModel opened, open_model(request));
  OPKIT_TRY_ASSIGN(const CompileOptions chosen, firmware_options(request));
  OPKIT_TRY_ASSIGN(const Program program,
                   compiled::compile(opened.model, chosen, compiled::firmware_kernels()));
  const std::filesystem::path path = request.output_header;
  OPKIT_TRY_ASSIGN(const Firmware firmware, embed(program, {path.stem().string(), request.max_ram}));
  if (!path.empty()) OPKIT_TRY(write_file(path, {firmware.header}));
  return request.json ? firmware_as_json(firmware) : firmware_as_text(firmware);
}

constexpr std::array embed_options{&options::output_header, &options::state, &options::fixed_input,
                                   &options::max_ram};

}  // namespace

const Command embed_command{
    .name = "embed",
    .summary = "Write the model as a C++ header for firmware",
    .details =
        "The header calls opkit's kernels directly, and needs no parser, heap or exceptions.\n"
        "Fix every size with --dim or --shape. Without -o, it only reports the memory.",
    .options = embed_options,
    .execute = embed_model,
    .lists_faults = true,
};

}  // namespace opkit::cli
