// The kernel of the three tree ensemble ops.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "opkit/cpu/reference/feature_table.hpp"
#include "opkit/cpu/reference/forest_reading.hpp"
#include "opkit/cpu/reference/scores.hpp"
#include "opkit/kernels/parallel.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct TreeEnsembleKernel {
  using Ops = ops::tree_ensembles;
  static constexpr std::string_view name = "tree_ensemble";
  static constexpr InputTypes types{FeatureElements::set};

  /// Two classes of which only one gets votes. That score decides for the second, whichever it is listed under.
  /// Exporters list it under the first, and expect it to be moved and completed.
  struct SingleScore {
    std::int64_t column;
    bool is_probability;
  };

  struct Ensemble {
    Forest forest;
    ops::Aggregate aggregate;
    ops::PostTransform transform;
    std::vector<double> bases{};  ///< Of the first scores.
    std::optional<SingleScore> single_score{};
  };

  static Status pack(const ops::TreeEnsemble& op, PackContext& ctx) {
    OPKIT_TRY_ASSIGN(Forest forest, read_forest(op));
    return pack_object(ctx, Ensemble{std::move(forest), static_cast<ops::Aggregate>(op.aggregate_function),
                                     static_cast<ops::PostTransform>(op.post_transform)});
  }

  static Status pack(const ops::TreeEnsembleRegressor& op, PackContext& ctx) {
    OPKIT_TRY_ASSIGN(Forest forest, read_forest(op, op.votes(), op.n_targets));
    return pack_object(ctx,
                       Ensemble{std::move(forest), op.aggregate_function, op.post_transform, bases_of(op)});
  }

  static Status pack(const ops::TreeEnsembleClassifier& op, PackContext& ctx) {
    OPKIT_TRY(pack_list(ctx, op.labels()));
    OPKIT_TRY_ASSIGN(Forest forest, read_forest(op, op.votes(), op.labels().size()));
    return pack_object(ctx, Ensemble{std::move(forest), ops::Aggregate::sum, op.post_transform, bases_of(op),
                                     single_score_of(op)});
  }

  struct Params {
    std::int64_t block_rows;
    std::int64_t feature_room;  ///< In doubles, for each worker.
    std::int64_t room;
  };

  static Result<Params> prepare(const auto&, PrepareContext& ctx) { return plan_blocks(ctx); }

  static void run(const Params& params, RunContext& ctx) {
    constexpr std::int64_t cost_of_a_tree = 64;
    const std::int64_t last = ctx.output_count() - 1;  // the scores; and the ensemble is packed last, too
    const Ensemble& ensemble = *ctx.packed<Ensemble>(last);
    const FeatureTable x(ctx.input(0));
    const std::int64_t columns = ctx.output(last).shape.back();
    const bool sums = ensemble.aggregate <= ops::Aggregate::sum;

    const auto score_rows = [&](std::int64_t begin, std::int64_t end, int worker) {
      double* features = ctx.scratch<double>() + worker * params.room;
      double* scores = features + params.feature_room;
      for (std::int64_t first = begin; first < end; first += params.block_rows) {
        const std::int64_t count = std::min(params.block_rows, end - first);
        features[0] = 0;
        x.load(first, count, features);
        std::fill_n(scores, count * columns, sums ? 0 : std::numeric_limits<double>::quiet_NaN());
        ensemble.forest.score({features, x.features, scores, columns, count}, ensemble.aggregate);
        for (std::int64_t row = 0; row < count; ++row)
          finish_row(ensemble, scores + row * columns, ctx, first + row);
      }
    };
    kernels::for_ranges(ctx.executor(), x.rows, cost_of_a_tree * ensemble.forest.tree_count(), score_rows);
  }

 private:
  /// A block of rows goes through a few trees while those are in the cache.
  static Params plan_blocks(PrepareContext& ctx) {
    constexpr std::int64_t most_rows = 128;
    const FeatureTable x(ctx.input(0));
    const std::int64_t rows = std::min(x.rows, most_rows);
    const std::int64_t feature_room = rows * x.features + 1;
    const std::int64_t room = feature_room + rows * ctx.output(ctx.output_count() - 1).shape.back();
    ctx.request_scratch<double>(room * ctx.workers());
    return {rows, feature_room, room};
  }

  static std::vector<double> bases_of(const ops::NodeListOp& op) {
    std::vector<double> bases;
    for (std::int64_t k = 0; k < op.bases().size(); ++k) bases.push_back(op.bases().real(k));
    return bases;
  }

  /// As in ONNX Runtime, it is a probability if no weight is negative.
  static std::optional<SingleScore> single_score_of(const ops::TreeEnsembleClassifier& op) {
    const ops::LeafVotes votes = op.votes();
    if (op.labels().size() != 2 || votes.columns.empty()) return std::nullopt;
    SingleScore single{votes.columns[0], op.post_transform != ops::PostTransform::logistic};
    for (std::int64_t k = 0; k < votes.columns.size(); ++k) {
      if (votes.columns[k] != single.column) return std::nullopt;
      if (votes.weights.real(k) < 0) single.is_probability = false;
    }
    return single;
  }

  static void finish_row(const Ensemble& ensemble, double* scores, const RunContext& ctx, std::int64_t row) {
    const std::int64_t last = ctx.output_count() - 1;
    const std::int64_t columns = ctx.output(last).shape.back();
    for (std::int64_t k = 0; k < columns; ++k) {
      if (ensemble.aggregate == ops::Aggregate::average)
        scores[k] /= static_cast<double>(ensemble.forest.tree_count());
      if (ensemble.aggregate > ops::Aggregate::sum && is_nan(scores[k])) scores[k] = 0;  // it had no vote
      if (k < std::ssize(ensemble.bases)) scores[k] += ensemble.bases[to_size(k)];
    }
    const ScoreRow result(scores, columns);
    if (const std::optional<SingleScore> single = ensemble.single_score) {
      const auto score = static_cast<float>(scores[single->column]);
      write_label(ctx, row, score > (single->is_probability ? 0.5F : 0) ? 1 : 0);
      if (single->column == 0) result.complete_pair(score, single->is_probability);
    } else if (last > 0) {
      write_label(ctx, row, result.best());
    }
    result.write(ensemble.transform, ctx, last, row);
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
