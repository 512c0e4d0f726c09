// opkit check: validates a model, and says what a back end takes of it.
#include <array>
#include <memory>
#include <utility>

#include "cli/check_output.hpp"
#include "cli/command.hpp"
#include "cli/profile.hpp"
#include "compiled/convert.hpp"
#include "opkit/io/onnx_file.hpp"

namespace opkit::cli {
namespace {

Result<Checkup> examine(Graph read, const Profile* profile, const Request& request) {
  AnalysisOptions options = request.sizes;
  options.collects_faults = true;
  auto graph = std::make_shared<const Graph>(std::move(read));
  OPKIT_TRY_ASSIGN(compiled::Model model, compiled::analyze(graph, options));
  Checkup checkup{{std::move(graph), std::move(model)}};
  if (profile == nullptr) return checkup;
  OPKIT_TRY_ASSIGN(compiled::Report report,
                   compiled::check(checkup.opened.model, *profile, {request.sdk, request.device}));
  compiled::Partitioning parts = compiled::partition(checkup.opened.model, {&report});
  checkup.support = Support{std::move(report), std::move(parts)};
  return checkup;
}

Result<Checkup> fix_and_examine(Graph graph, const Profile& profile, Request request) {
  OPKIT_TRY(fix_input_sizes(graph, std::exchange(request.sizes, {.limits = request.limits()})));
  OPKIT_TRY_ASSIGN(Checkup before, examine(graph, &profile, request));
  OPKIT_TRY_ASSIGN(const Legalization done, compiled::legalize(graph, profile, {request.sdk, request.device},
                                                               {.limits = request.limits()}));
  OPKIT_TRY_ASSIGN(Checkup after, examine(std::move(graph), &profile, request));
  OPKIT_TRY(write_onnx(*after.opened.graph, request.output_model));
  after.repair = Repair{*std::move(before.support), done};
  return after;
}

Result<Checkup> check_up(const Request& request) {
  OPKIT_TRY_ASSIGN(Graph graph, read_onnx(request.model, request.limits()));
  if (request.backend_profile.empty()) return examine(std::move(graph), nullptr, request);
  OPKIT_TRY_ASSIGN(const Profile profile, load_profile(request.backend_profile));
  return request.fix ? fix_and_examine(std::move(graph), profile, request)
                     : examine(std::move(graph), &profile, request);
}

Result<Judgement> check_model(const Request& request) {
  OPKIT_TRY_ASSIGN(const Checkup checkup, check_up(request));
  const bool is_taken = !checkup.support || checkup.support->report.count(Verdict::unsupported) == 0;
  return Judgement{request.dot    ? checkup_dot(checkup)
                   : request.json ? checkup_json(checkup)
                                  : checkup_text(checkup),
                   is_taken && checkup.opened.model.faults().empty()};
}

Status vet_check_call(const Request& request) {
  if (request.fix != !request.output_model.empty()) return invalid("--fix and -o need each other");
  if (request.dot && request.json) return invalid("got both --dot and --json, expected one");
  if (request.fix) OPKIT_TRY(refuse_facts(request));
  if (!request.backend_profile.empty())
    return vet_profile(request.backend_profile, {{request.sdk, request.device}});
  const bool needs_profile = request.fix || request.dot || !request.sdk.empty() || !request.device.empty();
  return needs_profile ? invalid("--sdk, --device, --dot and --fix need --profile") : Status();
}

constexpr std::array check_options{
    &options::backend_profile, &options::sdk, &options::device, &options::dot, &options::fix,
    &options::output_model};

}  // namespace

const Command check_command{.name = "check",
                            .summary = "Validate a model, and say what a back end takes of it",
                            .details =
                                "Without --profile it lists the model's faults. The status is 1 if there are "
                                "any, or if a node is unsupported.",
                            .options = check_options,
                            .execute = nullptr,
                            .vet = vet_check_call,
                            .judge = check_model};

}  // namespace opkit::cli
