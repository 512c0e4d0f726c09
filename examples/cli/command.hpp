// A command of the tool. Each is defined in the file of its name, and listed in main.cpp.
#pragma once

#include <string>
#include <string_view>

#include "cli/options.hpp"

namespace opkit::cli {

/// A result that is printed even if it makes the tool fail.
struct Judgement {
  std::string text;
  bool passes = true;
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view details;
  Span<const Option*> options;  ///< Besides --json, and the sizes and limits of a model.

  /// Gives what to print, so that a command that fails prints no partial result.
  Result<std::string> (*execute)(const Request& request);

  Span<const Option*> required{};  ///< Among `options`.
  bool lists_faults = false;       ///< Its refusals have a line for each, with the names in them printable.

  Status (*vet)(const Request& request) = nullptr;  ///< Finds further ways in which a call is wrong.
  Result<Judgement> (*judge)(const Request& request) = nullptr;  ///< In place of `execute`.
  std::string_view operand = "MODEL";

  bool takes_model() const { return operand == "MODEL"; }
};

/// For a command that rewrites a model.
inline Status refuse_facts(const Request& request) {
  if (request.sizes.facts.empty()) return {};
  return invalid(
      "a rewritten model must be right for every size, so --fact cannot be used; fix a size with --dim");
}

extern const Command run_command, bench_command, shapes_command, convert_command;
extern const Command check_command, profile_command, embed_command;

}  // namespace opkit::cli
