// Lowers each node to a task of your own type, for a back end that opkit does not run: a GPU delegate, say.
// A variant is listed and chosen as a kernel is, but by your options, and has `lower` in place of `run`.
//
//   struct PointwiseConv {
//     using Ops = registry<ops::Conv>;
//     static constexpr std::string_view name = "conv.1x1";
//
//     static Status accepts(const ops::Conv&, const NodeView&, const MyOptions&);         // optional
//     static MyTask lower(const ops::Conv&, const NodeRef<MyGraph>&, const MyOptions&);   // or Result<MyTask>
//   };
//
//   auto lowered = opkit::lower<MyTask, backend<PointwiseConv, GeneralConv>>(model, options);
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/analysis/model.hpp"
#include "opkit/dispatch/backend.hpp"

namespace opkit {

template <class Task>
struct Lowered {
  const Node* node = nullptr;
  std::string_view variant;
  std::string passed_over;  ///< The variants that outrank it, each with the reason that it declined.
  Task task;
};

namespace detail {

template <class Task, class Options, class G>
class Variants {
 public:
  template <class... Members>
  explicit Variants(TypeList<Members...>) {
    (add<Members>(typename Members::Ops::OpList{}), ...);
  }

  Result<Lowered<Task>> lower(const NodeRef<G>& node, const Options& options) const {
    Choice<Def> choice = choose_first<Def>(variants_, node, options);
    if (choice.kernel == nullptr) return choice.refusal();
    OPKIT_TRY_ASSIGN(Task task, choice.kernel->lower(node, options));
    return Lowered<Task>{nullptr, choice.kernel->name, std::move(choice.passed_over), std::move(task)};
  }

 private:
  struct Def : Candidate<Options> {
    Result<Task> (*lower)(const NodeRef<G>&, const Options&);
  };

  template <class Variant, class T>
  static Result<Task> call_lower(const NodeRef<G>& node, const Options& options) {
    return Variant::lower(*node.template as<T>(), node, options);
  }

  template <class Variant, class T>
  static constexpr Def def{candidate_of<Options, Variant, T>(), &call_lower<Variant, T>};

  template <class Variant, class... Ops>
  void add(TypeList<Ops...>) {
    (variants_.push_back(&def<Variant, Ops>), ...);
  }

  std::vector<const Def*> variants_;
};

}  // namespace detail

/// Lowers the nodes in their order, such as those of a partition or of a subgraph. `Variants` is a `backend`.
template <class Task, class Variants, class G, class Options>
Result<std::vector<Lowered<Task>>> lower(const GraphModel<G>& model, Span<const Node*> nodes,
                                         const Options& options) {
  const detail::Variants<Task, Options, G> variants(typename Variants::MemberList{});
  std::vector<Lowered<Task>> all;
  for (const Node* node : nodes) {
    Result<Lowered<Task>> lowered = variants.lower(model.refer(*node), options);
    if (!lowered) return lowered.status().within(to_string(*node));
    all.emplace_back(*std::move(lowered)).node = node;
  }
  return all;
}

/// Lowers every top-level node.
template <class Task, class Variants, class G, class Options>
Result<std::vector<Lowered<Task>>> lower(const GraphModel<G>& model, const Options& options) {
  return opkit::lower<Task, Variants>(model, model.nodes(), options);
}

}  // namespace opkit
