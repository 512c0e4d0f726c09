// A profile that can be read can be printed and read again, documented, and used on a model.
#include "compiled/compiled.hpp"
#include "opkit/support/blockers.hpp"
#include "opkit/support/difference.hpp"
#include "opkit/support/parse_profile.hpp"
#include "opkit/support/partition.hpp"
#include "opkit/support/print_profile.hpp"
#include "opkit/support/support_table.hpp"
#include "support/notation.hpp"
#include "target.hpp"

namespace {

using namespace opkit;

/// With symbolic and unknown sizes, an absent operand, a quantized unit, a subgraph and a sequence.
constexpr std::string_view model_text = R"((x: f32[n, 4, h, 6], any: i64[...]) {
  q = DequantizeLinear(QuantizeLinear(x, f32[]{0.5}, u8[]{3}), f32[]{0.5}, u8[]{3})
  c = Conv<group=2, strides=[1, 2]>(q, DequantizeLinear<axis=0>(i8[2, 2, 1, 1]{1}, f32[2]{0.5, 2}))
  r = Resize<mode="linear">(x, _, Constant<value=f32[4]{1, 1, 2, 2}>())
  b = If<then_branch={ return LeakyRelu<alpha=0.5>(r) }, else_branch={ return x }>(Less(any, i64[]{2}))
  return QuantizeLinear(c, f32[]{2}), Reshape(b, Shape(r)), SplitToSequence(x) })";

void use(const Profile& profile, const Profile& reread) {
  static const compiled::Model model =
      *compiled::analyze(std::make_shared<Graph>(test::parse_graph(model_text)));
  const Result<Report<Graph>> report = check(model, profile);
  const Result<Report<Graph>> again = check(model, reread);
  expect(report.ok() == again.ok());
  if (!report) return;
  for (std::int64_t k = 0; k < report->nodes().size(); ++k) {
    const NodeVerdict& node = report->nodes()[k];
    expect(node.verdict == again->nodes()[k].verdict);
    expect(node.reasons.empty() == (node.verdict == Verdict::supported));
  }
  expect(!partition(model, *report).steps.empty());
  static_cast<void>(rank_blockers(*report, {}, 1));
}

}  // namespace

void fuzz(std::string_view bytes) {
  const Result<Profile> profile = parse_profile(bytes);
  if (!profile) return;
  static_cast<void>(parse_profile(bytes, compiled::all_ops()));

  const std::string text = to_string(*profile);
  const Result<Profile> reread = parse_profile(text);
  if (reread.status().is(ErrorCode::limit)) return;  // printing may add brackets
  expect(reread && to_string(*reread) == text);

  expect(!support_table(*profile).empty());
  const std::vector<std::string> versions = profile->known_versions();
  if (!versions.empty()) expect(difference(*profile, versions.front(), versions.back()).ok());
  use(*profile, *reread);
}
