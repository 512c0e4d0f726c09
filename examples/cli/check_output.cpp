#include "cli/check_output.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>
#include <vector>

#include "cli/printing.hpp"
#include "opkit/support/blockers.hpp"

namespace opkit::cli {
namespace {

using Counts = std::map<std::string, std::int64_t>;

/// The summary stays short; --json has everything.
constexpr std::size_t most_rows = 15;

std::string counted(std::int64_t count, std::string_view noun) {
  return format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string counts_section(std::string_view title, const Counts& counts, std::string_view noun) {
  Table table("  ");
  for (const auto& [key, count] : counts) table.add({counted(count, noun), key});
  return section(title, table);
}

std::int64_t position_of(const Checkup& checkup, const Graph::Node* node) {
  return node - checkup.opened.graph->nodes.data();
}

/// The nodes that a step owns, in the file's order.
Ints owned_nodes(const Checkup& checkup, const Part<Graph>& step) {
  std::vector<const Graph::Node*> repeated = step.repeated;
  std::sort(repeated.begin(), repeated.end());
  Ints positions;
  for (const Graph::Node* node : step.nodes) {
    if (!std::binary_search(repeated.begin(), repeated.end(), node))
      positions.push_back(position_of(checkup, node));
  }
  std::sort(positions.begin(), positions.end());
  return positions;
}

std::vector<std::string> faults_of(const AnyModel& model) {
  std::vector<std::string> faults;
  for (const NodeFault& fault : model.faults())
    faults.emplace_back(fault.status.within(to_string(*fault.node)).message());
  return faults;
}

/// Nothing can be said of their validity.
Counts unknown_ops(const AnyModel& model) {
  std::vector<const SourceNode*> faulty;
  for (const NodeFault& fault : model.faults()) faulty.push_back(fault.node);
  std::sort(faulty.begin(), faulty.end());
  Counts counts;
  for (const Node* node : model.nodes()) {
    const SourceNode& written = *node->source;
    if (!node->op && !std::binary_search(faulty.begin(), faulty.end(), &written))
      ++counts[format("{}{}{}", written.domain, written.domain.empty() ? "" : ".", written.op)];
  }
  return counts;
}

std::string tallies_of(const Support& support) {
  const std::int64_t conditional = support.report.count(Verdict::conditional);
  return format("{} of {} supported{}, in {}", support.report.count(Verdict::supported),
                counted(support.report.nodes().size(), "node"),
                conditional > 0 ? format(" and {} conditional", conditional) : "",
                counted(support.parts.part_count(), "partition"));
}

/// The latest version on the same device, or else any other place.
std::string elsewhere(const AnyReport& report, const NodeVerdict& node) {
  const auto same_device =
      std::find_if(node.passes_on.rbegin(), node.passes_on.rend(),
                   [&](const Platform& other) { return other.device == report.platform().device; });
  if (node.passes_on.empty()) return {};
  return format(" (passes with {})",
                same_device != node.passes_on.rend() ? *same_device : node.passes_on.back());
}

std::string blockers_text(const AnyReport& report) {
  const std::vector<SupportBlocker> blockers = rank_blockers(report);
  if (blockers.empty()) return {};
  Table table("  ");
  table.add({"op", "nodes", "gain", "partitions", "first reason"});
  for (std::size_t k = 0; k < std::min(blockers.size(), most_rows); ++k) {
    const SupportBlocker& blocker = blockers[k];
    const NodeVerdict& first = *blocker.nodes.front();
    table.add({blocker.reason->op, format("{}", blocker.nodes.size()), format("{}", blocker.nodes_gained),
               format("{}{}", blocker.parts_saved < 0 ? "+" : "", -blocker.parts_saved),
               format("{}{}{}", *blocker.reason, first.verdict == Verdict::conditional ? " must hold" : "",
                      elsewhere(report, first))});
  }
  const std::string rest =
      blockers.size() > most_rows ? format("  and {} more; see --json\n", blockers.size() - most_rows) : "";
  return section("Blockers, with the nodes that partitions would gain without each:", table) + rest;
}

std::string support_text(const Support& support) {
  Counts declined;
  for (const DeclinedPart& part : support.parts.declined)
    ++declined[part.reason.test != nullptr ? format("{} {}", part.reason.id, *part.reason.test)
                                           : to_string(part.reason)];
  const std::string platform = to_string(support.report.platform());
  return format("{}{}{}: {}\n", printable(support.report.profile().name), platform.empty() ? "" : " ",
                printable(platform), tallies_of(support)) +
         blockers_text(support.report) +
         counts_section("Supported, but declined as a whole:", declined, "part");
}

template <class Range, class Spell>
Json list_json(const Range& items, const Spell& spell) {
  std::vector<Json> list;
  for (const auto& item : items) list.push_back(spell(item));
  return Json::array(list);
}

template <class Range>
Json texts_json(const Range& items) {
  return list_json(items, [](const auto& item) { return Json(format("{}", item)); });
}

Json verdict_json(const NodeVerdict& node) {
  const auto platform_json = [](const Platform& platform) {
    return Json::object({{"sdk", platform.sdk}, {"device", platform.device}});
  };
  return Json::object({{"name", node.node->name},
                       {"op", node.node->op},
                       {"verdict", to_string(node.verdict)},
                       {"reasons", texts_json(node.reasons)},
                       {"condition", node.condition.empty() ? Json() : Json(node.condition)},
                       {"passes_on", list_json(node.passes_on, platform_json)}});
}

Json blocker_json(const SupportBlocker& blocker) {
  return Json::object(
      {{"op", blocker.reason->op},
       {"reason", to_string(*blocker.reason)},
       {"nodes", list_json(blocker.nodes, [](const NodeVerdict* node) { return Json(node->node->position); })},
       {"nodes_gained", blocker.nodes_gained},
       {"partitions_saved", blocker.parts_saved}});
}

Json repair_json(const Repair& repair) {
  return Json::object({{"nodes_before", repair.before.report.nodes().size()},
                       {"supported_before", repair.before.report.count(Verdict::supported)},
                       {"partitions_before", repair.before.parts.part_count()},
                       {"rewritten_nodes", repair.done.rewritten_nodes},
                       {"opset_before", repair.done.old_opset},
                       {"opset", repair.done.opset}});
}

void add_support_json(const Checkup& checkup, std::vector<JsonMember>& members) {
  const auto& [report, parts] = *checkup.support;
  std::vector<Json> partitions;
  std::vector<Json> boundaries;
  for (const Part<Graph>& step : parts.steps) {
    if (step.backend == host_backend) continue;
    partitions.push_back(Json::integers(owned_nodes(checkup, step)));
    boundaries.push_back(
        Json::object({{"inputs", texts_json(step.inputs)}, {"outputs", texts_json(step.outputs)}}));
  }
  const auto declined_json = [](const DeclinedPart& part) {
    return Json::object({{"size", part.size}, {"reason", to_string(part.reason)}});
  };
  members.insert(members.end(), {{"profile", report.profile().name},
                                 {"sdk", report.platform().sdk},
                                 {"device", report.platform().device},
                                 {"nodes", list_json(report.nodes(), verdict_json)},
                                 {"partitions", Json::array(partitions)},
                                 {"boundaries", Json::array(boundaries)},
                                 {"declined", list_json(parts.declined, declined_json)},
                                 {"blockers", list_json(rank_blockers(report), blocker_json)}});
}

std::string dot_string(Span<std::string> lines) {
  std::string quoted;
  for (const std::string& line : lines) {
    if (line.empty()) continue;
    if (!quoted.empty()) quoted += "\\n";
    for (const char letter : printable(line)) {
      if (letter == '"' || letter == '\\') quoted += '\\';
      quoted += letter == '&' ? "&amp;" : std::string(1, letter);
    }
  }
  return '"' + quoted + '"';
}

void add_wrapped(std::vector<std::string>& lines, std::string_view text) {
  constexpr std::size_t width = 32;
  for (std::size_t end = text.find(' ', width); end != std::string_view::npos; end = text.find(' ', width)) {
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  lines.emplace_back(text);
}

/// Nodes that a back end refuses are red, and say why.
std::string dot_node(const NodeVerdict& node, std::string_view fill) {
  if (node.node->op == "Constant") return {};
  std::vector<std::string> lines{std::string(node.node->op), std::string(node.node->name)};
  for (const Reason& reason : node.reasons) add_wrapped(lines, to_string(reason));
  constexpr std::array borders{"gray40", "darkorange", "red3"};
  return format("    n{} [label={}, fillcolor=\"{}\", color={}];\n", node.node->position, dot_string(lines),
                fill, borders[static_cast<std::size_t>(node.verdict)]);
}

std::string dot_edges(const AnyReport& report) {
  const auto& outline = report.details().outline;
  std::string text;
  const auto end_of = [&](SourceValue value) {
    std::string name = format("v{}", value);
    text += format("  {} [label={}, shape=plaintext, style=\"\"];\n", name,
                   dot_string({std::string(outline.source().name(value))}));
    return name;
  };
  const auto add_edge = [&](SourceValue value, const std::string& to) {
    const std::int32_t producer = outline.producer(value);
    const std::string from = producer >= 0 ? format("n{}", producer) : end_of(value);
    text += format("  {} -> {};\n", from, to);
  };
  for (const auto& node : outline.nodes()) {
    for (const SourceValue value : node.reads) {
      if (!outline.is_constant(value)) add_edge(value, format("n{}", node.source->position));
    }
  }
  for (const SourceValue value : outline.source().main().outputs) {
    if (!outline.is_constant(value)) add_edge(value, end_of(value));
  }
  return text;
}

}  // namespace

std::string checkup_text(const Checkup& checkup) {
  const compiled::Model& model = checkup.opened.model;
  std::string text;
  if (const std::optional<Repair>& repair = checkup.repair) {
    text = format("before: {}\nrewrote {}{}\n", tallies_of(repair->before),
                  counted(repair->done.rewritten_nodes, "node"),
                  repair->done.opset != repair->done.old_opset
                      ? format(", from opset {} to {}", repair->done.old_opset, repair->done.opset)
                      : "");
  }
  if (checkup.support) {
    text += support_text(*checkup.support);
  } else {
    text += format("{}, {}\n", counted(std::ssize(checkup.opened.graph->nodes), "node"),
                   counted(model.faults().size(), "fault"));
  }
  Table faults("  ");
  for (const std::string& fault : faults_of(model)) faults.add({fault});
  return text + section("Faults:", faults) +
         counts_section("Unknown ops, which were not validated:", unknown_ops(model), "node");
}

std::string checkup_json(const Checkup& checkup) {
  const compiled::Model& model = checkup.opened.model;
  std::vector<JsonMember> members{
      {"faults", texts_json(faults_of(model))},
      {"unknown_ops", list_json(unknown_ops(model), [](const auto& entry) { return Json(entry.first); })}};
  if (checkup.support) add_support_json(checkup, members);
  if (checkup.repair) members.push_back({"fix", repair_json(*checkup.repair)});
  return Json::object(members).line();
}

std::string checkup_dot(const Checkup& checkup) {
  constexpr std::array fills{"#a6cee3", "#b2df8a", "#fdbf6f", "#cab2d6", "#ffff99", "#8dd3c7"};
  const auto& [report, parts] = *checkup.support;
  std::string text =
      "digraph model {\n  node [shape=box, style=\"filled,rounded\", fontname=Helvetica, fontsize=10];\n";
  std::size_t number = 0;
  for (const Part<Graph>& step : parts.steps) {
    const bool is_part = step.backend != host_backend;
    if (is_part)
      text += format("  subgraph cluster_{} {\n    label=\"partition {}\"; labeljust=l; color=gray70;\n",
                     number, number);
    for (const std::int64_t position : owned_nodes(checkup, step))
      text += dot_node(report.nodes()[position], is_part ? fills[number % fills.size()] : "white");
    if (is_part) text += "  }\n";
    number += is_part ? 1 : 0;
  }
  return text + dot_edges(report) + "}\n";
}

}  // namespace opkit::cli
