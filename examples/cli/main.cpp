// The opkit tool: finds the command, parses its options, and turns its outcome into an exit status.
#include <array>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <new>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "cli/printing.hpp"

namespace opkit::cli {
namespace {

enum class Exit : std::uint8_t { success = 0, refused = 1, wrong_call = 2 };

constexpr std::array commands{&run_command,     &bench_command,   &shapes_command, &check_command,
                              &profile_command, &convert_command, &embed_command};

constexpr std::string_view help_footer = R"(
Environment:
  OPKIT_TARGET   Use the kernels of this instruction set: portable, avx2, avx512 or neon

Exit status: 0 for success, 1 for a refused model or input or a failed check, 2 for a wrong call.
)";

constexpr std::array limit_options{&options::max_memory, &options::max_loop_trips, &options::max_nesting,
                                   &options::max_rank, &options::max_inlined_nodes};

std::vector<const Option*> main_options_of(const Command& command) {
  std::vector<const Option*> all(command.options.begin(), command.options.end());
  if (command.takes_model()) all.insert(all.end(), {&options::dim, &options::shape, &options::fact});
  all.push_back(&options::json);
  return all;
}

std::vector<const Option*> options_of(const Command& command) {
  std::vector<const Option*> all = main_options_of(command);
  if (command.takes_model()) all.insert(all.end(), limit_options.begin(), limit_options.end());
  return all;
}

Table table_of(Span<const Option*> listed) {
  Table list("  ");
  for (const Option* option : listed)
    list.add({format("{} {}", option->name, option->placeholder), option->help});
  return list;
}

std::string general_help() {
  Table list("  ");
  for (const Command* command : commands) list.add({command->name, command->summary});
  return format(
      "Usage: opkit COMMAND MODEL [OPTIONS]\n       opkit COMMAND --help\n       opkit "
      "--version\n\nCommands:\n{}{}",
      list.text(), help_footer);
}

std::string command_help(const Command& command) {
  Table list = table_of(main_options_of(command));
  list.add({"-h, --help", "Print this help"});
  return format(
      "Usage: opkit {} {} [OPTIONS]\n\n{}.\n{}\n\nOptions:\n{}{}{}", command.name, command.operand,
      command.summary, command.details, list.text(),
      command.takes_model() ? section("Limits, past which a model is refused:", table_of(limit_options)) : "",
      help_footer);
}

Exit complain(Exit status, std::string_view message) {
  std::fprintf(stderr, "opkit: %s\n", printable(message).c_str());
  return status;
}

Exit complain_in_lines(std::string_view message) {
  for (std::size_t end = message.find('\n'); end != std::string_view::npos; end = message.find('\n')) {
    complain(Exit::refused, message.substr(0, end));
    message.remove_prefix(end + 1);
  }
  return complain(Exit::refused, message);
}

Exit print(std::string_view text) {
  const bool is_written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  return is_written ? Exit::success : complain(Exit::refused, "cannot write to the standard output");
}

Exit announce(const Result<Judgement>& judgement) {
  if (!judgement) return complain(Exit::refused, judgement.status().message());
  return print(judgement->text) == Exit::success && judgement->passes ? Exit::success : Exit::refused;
}

Exit execute(const Command& command, Span<std::string_view> words) {
  if (words.contains("--help") || words.contains("-h")) return print(command_help(command));
  const Result<Request> request = parse_request(words, options_of(command), command.required);
  const Status call = request && command.vet != nullptr ? command.vet(*request) : request.status();
  if (!call)
    return complain(Exit::wrong_call, format("{}; see `opkit {} --help`", call.message(), command.name));
  if (command.judge != nullptr) return announce(command.judge(*request));
  const Result<std::string> output = command.execute(*request);
  if (output) return print(*output);
  const std::string_view message = output.status().message();
  return command.lists_faults ? complain_in_lines(message) : complain(Exit::refused, message);
}

Exit dispatch(Span<std::string_view> words) {
  if (words.empty()) {
    std::fputs(general_help().c_str(), stderr);
    return Exit::wrong_call;
  }
  const std::string_view name = words.front();
  if (name == "--help" || name == "-h") return print(general_help());
  if (name == "--version") return print("opkit " OPKIT_VERSION "\n");
  for (const Command* command : commands) {
    if (command->name == name) return execute(*command, words.from(1));
  }
  return complain(Exit::wrong_call, format("unknown command \"{}\"; see `opkit --help`", name));
}

}  // namespace
}  // namespace opkit::cli

int main(int argc, char** argv) {
  using namespace opkit::cli;
  const std::vector<std::string_view> words(argv + 1, argv + argc);
  try {
    return static_cast<int>(dispatch(words));
  } catch (const std::bad_alloc&) {
    return static_cast<int>(complain(Exit::refused, opkit::Status::out_of_memory().message()));
  } catch (const std::exception& failure) {
    return static_cast<int>(complain(Exit::refused, failure.what()));
  }
}
