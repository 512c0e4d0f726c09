// The kernel of NonMaxSuppression.
#pragma once

#include <algorithm>
#include <cmath>

#include "opkit/cpu/common.hpp"
#include "opkit/ops/boxes.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct SuppressionKernel {
  using Ops = registry<ops::NonMaxSuppression>;
  static constexpr std::string_view name = "non_max_suppression";
  static constexpr KernelTraits traits{.sizes_outputs = true};

  static Status run(const ops::NonMaxSuppression& op, RunContext& ctx) {
    using Input = ops::NonMaxSuppression::Input;
    const std::int64_t* limit = ctx.in<std::int64_t>(Input::max_output_boxes_per_class);
    const float* overlap = ctx.in<float>(Input::iou_threshold);
    const Criteria criteria{op.center_point_box, limit != nullptr ? *limit : 0,
                            overlap != nullptr ? *overlap : 0, ctx.in<float>(Input::score_threshold)};
    if (!(criteria.max_overlap >= 0 && criteria.max_overlap <= 1))
      return invalid("iou_threshold is {}, expected 0 to 1", criteria.max_overlap);

    const Tensor& scores = ctx.input(Input::scores);
    const std::int64_t classes = scores.shape[1];
    const std::int64_t boxes = scores.shape[2];
    Ints rows;
    for (std::int64_t line = 0; line * boxes < scores.size(); ++line) {
      const std::int64_t image = line / classes;
      const auto rated = Span<float>::of(scores.as<float>() + line * boxes, boxes);
      for (const Box& box : choose(criteria, ctx.in<float>(Input::boxes) + image * boxes * 4, rated))
        rows.append({image, line % classes, box.index});
    }
    return ctx.set_output(0, Tensor::of<std::int64_t>({rows.size() / 3, 3}, rows));
  }

 private:
  struct Criteria {
    bool is_centred;
    std::int64_t max_count;
    float max_overlap;
    const float* score_to_beat;  ///< Null if any will do.
  };

  struct Interval {
    float low;
    float high;

    static Interval of(float a, float b, bool is_centred) {
      return is_centred ? Interval{a - b / 2, a + b / 2} : Interval{std::min(a, b), std::max(a, b)};
    }

    float length() const { return high - low; }
    float shared_with(Interval other) const { return std::min(high, other.high) - std::max(low, other.low); }
  };

  struct Box {
    std::int64_t index;
    Interval first;
    Interval second;

    float area() const { return first.length() * second.length(); }

    /// Intersection over union.
    float overlap(const Box& other) const {
      const float a = first.shared_with(other.first);
      const float b = second.shared_with(other.second);
      return a > 0 && b > 0 ? a * b / (area() + other.area() - a * b) : 0;
    }
  };

  /// A heap, because most candidates are never looked at. Of equal scores, the earlier box comes first.
  static SmallVector<Box> choose(const Criteria& criteria, const float* boxes, Span<float> scores) {
    Ints heap;
    for (std::int64_t k = 0; k < scores.size(); ++k) {
      if (criteria.score_to_beat != nullptr ? scores[k] > *criteria.score_to_beat : !is_nan(scores[k]))
        heap.push_back(k);
    }
    const auto is_worse = [&](std::int64_t a, std::int64_t b) {
      return scores[a] < scores[b] || (scores[a] == scores[b] && a > b);
    };
    std::make_heap(heap.begin(), heap.end(), is_worse);

    SmallVector<Box> chosen;
    for (; !heap.empty() && chosen.size() < criteria.max_count; heap.pop_back()) {
      std::pop_heap(heap.begin(), heap.end(), is_worse);
      const float* fields = boxes + 4 * heap.back();
      const Box box{heap.back(), Interval::of(fields[0], fields[2], criteria.is_centred),
                    Interval::of(fields[1], fields[3], criteria.is_centred)};
      const auto hides = [&](const Box& better) { return better.overlap(box) > criteria.max_overlap; };
      if (std::none_of(chosen.begin(), chosen.end(), hides)) chosen.push_back(box);
    }
    return chosen;
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
