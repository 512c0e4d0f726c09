// Loop and Scan: a subgraph that runs again and again, carrying values along and stacking its other results.
#pragma once

#include <algorithm>
#include <vector>

#include "opkit/ops/branch.hpp"
#include "opkit/ops/rules/recurrence.hpp"
#include "opkit/ops/trip_count.hpp"

namespace opkit::ops {

/// The body takes the iteration's number, the condition and the carried values. It gives the next condition,
/// the carried values and one slice of each scan output.
struct Loop final {
  static constexpr std::string_view name = "Loop";
  enum Input : std::uint8_t { trip_limit, condition, first_carried };

  Subgraph body{};

  // Some exporters declare the body's first two inputs with the shape [1], and rely on it.
  Ints iteration_shape{};
  Ints condition_shape{};

  void describe(Schema& s) {
    s.handles_unknown_rank = true;
    const TypeVar v = control_flow_types(s);
    s.input("M", i64).optional();
    s.input("cond", boolean).optional();
    s.input("v_initial", v).mixed().optional_since(11).in_any_container();
    s.output("v_final_and_scan_outputs", v).mixed().in_any_container();
    s.attribute("body", body).required();
  }

  Status upgrade(const SourceNode& written, Builder&) {
    const Span<const DeclaredType*> declared = written.attribute("body")->graph->input_types;
    const auto is_vector = [&](std::int64_t k) {
      return k < declared.size() && declared[k]->shape && declared[k]->shape->size() == 1;
    };
    if (is_vector(0)) iteration_shape = {1};
    if (is_vector(1)) condition_shape = {1};
    return {};
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_one_element(ctx, trip_limit));
    OPKIT_TRY(expect_one_element(ctx, condition));
    std::vector<Type> inputs{Type(i64, to_dims(iteration_shape)), Type(boolean, to_dims(condition_shape))};
    for (std::int64_t k = first_carried; k < ctx.inputs.size(); ++k) {
      if (!ctx.has_input(k)) return invalid("input {} is missing", k);
      inputs.push_back(ctx.input(k));
    }
    Recurrence recurrence(ctx, inputs, first_carried, 1, std::ssize(inputs) - first_carried);
    const Result<const Block*> block = recurrence.infer(body);

    const Dim limit =
        ctx.has_input(trip_limit) ? max(only_element(*ctx.operand(trip_limit)), 0) : Dim::invalid();
    const std::optional<bool> starts = ctx.has_input(condition) ? truth_of(*ctx.operand(condition)) : true;
    const bool never_runs = limit == 0 || starts == false;
    if (never_runs && ctx.outputs.size() <= recurrence.count()) return keep_initial_types(ctx);
    OPKIT_TRY(block.status());

    const Dim trips = never_runs ? 0 : count_trips(ctx, **block, limit);
    const bool runs = starts == true && (!ctx.has_input(trip_limit) || provably_at_most(1, limit));
    for (std::int64_t k = 0; k < ctx.outputs.size(); ++k) {
      if (k < recurrence.count()) {
        ctx.set_type(k, recurrence.final_type(k, trips, runs));
      } else {
        OPKIT_TRY_ASSIGN(const Type stacked, recurrence.stacked_type(k - recurrence.count(), trips, 0));
        ctx.set_type(k, stacked);
      }
    }
    return {};
  }

 private:
  static Status keep_initial_types(InferContext& ctx) {
    for (std::int64_t k = 0; k < ctx.outputs.size(); ++k) ctx.set_type(k, ctx.input(first_carried + k));
    return {};
  }

  static Dim count_trips(InferContext& ctx, const Block& block, Dim limit) {
    const bool has_condition = ctx.has_input(condition);
    const Dim allowed = has_condition || !ctx.has_input(trip_limit) ? TripCount(ctx, block).allowed() : limit;
    const Dim if_it_starts = TripCount::fewer(allowed, ctx.has_input(trip_limit) ? limit : TripCount::endless);
    const Dim trips = (has_condition ? min(only_element(*ctx.operand(condition)), 1) : 1) * if_it_starts;
    return trips.is_valid() && if_it_starts != TripCount::endless ? trips : ctx.fresh_dim(limit);
  }
};

/// The inputs are the initial states and then the tensors that are sliced; the outputs are the final states and
/// then those that are stacked. A direction of 1 runs from the last slice to the first.
struct Scan final {
  static constexpr std::string_view name = "Scan";

  Subgraph body{};
  std::int64_t num_scan_inputs = 1;
  Ints scan_input_directions{};
  Ints scan_input_axes{};
  Ints scan_output_directions{};
  Ints scan_output_axes{};

  void describe(Schema& s) {
    s.since(9);
    s.handles_unknown_rank = true;
    const TypeVar v = control_flow_types(s);
    s.input("initial_state_and_scan_inputs", v).mixed();
    s.output("final_state_and_scan_outputs", v).mixed();
    s.attribute("body", body).required();
    s.attribute("num_scan_inputs", num_scan_inputs).required();
    s.attribute("scan_input_directions", scan_input_directions);
    s.attribute("scan_input_axes", scan_input_axes);
    s.attribute("scan_output_directions", scan_output_directions);
    s.attribute("scan_output_axes", scan_output_axes);
  }

  /// Of one of the four lists, each of which may be left out.
  static std::int64_t entry(const Ints& list, std::int64_t k) { return k < list.size() ? list[k] : 0; }

  Status infer(InferContext& ctx) const {
    std::vector<Type> inputs;
    for (const Value* input : ctx.inputs) inputs.push_back(input->type);
    OPKIT_TRY_ASSIGN(const std::vector<Type> results, result_types(ctx, std::move(inputs)));
    for (std::int64_t k = 0; k < ctx.outputs.size(); ++k) ctx.set_type(k, results[to_size(k)]);
    return {};
  }

  Result<std::vector<Type>> result_types(InferContext& ctx, std::vector<Type> inputs) const {
    if (num_scan_inputs < 1 || num_scan_inputs > std::ssize(inputs))
      return invalid("num_scan_inputs is {}, expected 1 to {}", num_scan_inputs, inputs.size());
    const std::int64_t states = std::ssize(inputs) - num_scan_inputs;
    OPKIT_TRY_ASSIGN(const Dim trips, slice_inputs(ctx, inputs, states));

    Recurrence recurrence(ctx, inputs, 0, 0, states);
    OPKIT_TRY_ASSIGN(const Block* block, recurrence.infer(body));
    OPKIT_TRY(check_lists("input", scan_input_axes, scan_input_directions, num_scan_inputs));
    OPKIT_TRY(check_lists("output", scan_output_axes, scan_output_directions, block->outputs.size() - states));

    std::vector<Type> results;
    for (std::int64_t k = 0; k < states; ++k)
      results.push_back(recurrence.final_type(k, trips, provably_at_most(1, trips)));
    for (std::int64_t k = 0; states + k < ctx.outputs.size(); ++k) {
      OPKIT_TRY_ASSIGN(results.emplace_back(), recurrence.stacked_type(k, trips, entry(scan_output_axes, k)));
    }
    return results;
  }

 private:
  /// Makes each scan input the type of one slice, and returns how many slices there are.
  Result<Dim> slice_inputs(InferContext& ctx, std::vector<Type>& inputs, std::int64_t states) const {
    Dim length = Dim::invalid();
    for (std::int64_t k = 0; k < num_scan_inputs; ++k) {
      Type& input = inputs[to_size(states + k)];
      if (!input.has_rank) continue;
      OPKIT_TRY_ASSIGN(const std::int64_t axis, resolve_axis(entry(scan_input_axes, k), input.rank()));
      OPKIT_TRY_ASSIGN(length, ctx.match(input.dims[axis], length, "the length of a scan input"));
      input.dims.erase(axis);
    }
    return length.is_valid() ? length : ctx.fresh_dim();
  }

  static Status check_lists(std::string_view side, const Ints& axes, const Ints& directions,
                            std::int64_t count) {
    if (!axes.empty() && axes.size() != count)
      return invalid("scan_{}_axes is {}, expected {} axes", side, axes, count);
    const bool are_flags = std::all_of(directions.begin(), directions.end(),
                                       [](std::int64_t way) { return way == 0 || way == 1; });
    if (!directions.empty() && (directions.size() != count || !are_flags))
      return invalid("the {} directions are {}, expected {} of 0 or 1", side, directions, count);
    return {};
  }
};

/// Scan at opset 8: every operand has a batch axis in front, and each row of the batch is a Scan of its own.
struct BatchedScan final {
  static constexpr std::string_view name = "Scan";
  enum Input : std::uint8_t { sequence_lens, first_state };

  Subgraph body{};
  std::int64_t num_scan_inputs = 1;
  Ints directions{};

  static bool claims(const SourceNode& written, const NodeView&) { return written.opset == 8; }

  void describe(Schema& s) {
    s.since(8);
    s.until(9);
    s.handles_unknown_rank = true;
    const TypeVar v = s.type(classic);
    s.input("sequence_lens", i64).optional();
    s.input("initial_state_and_scan_inputs", v).mixed();
    s.output("final_state_and_scan_outputs", v).mixed();
    s.attribute("body", body).required();
    s.attribute("num_scan_inputs", num_scan_inputs).required();
    s.attribute("directions", directions);
  }

  Scan of_one_row() const { return {body, num_scan_inputs, directions}; }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_rank(ctx, sequence_lens, 1));
    Dim batch = Dim::invalid();
    std::vector<Type> rows;
    for (std::int64_t k = first_state; k < ctx.inputs.size(); ++k) {
      OPKIT_TRY(expect_rank_at_least(ctx, k, 1));
      Type& row = rows.emplace_back(ctx.input(k));
      if (!row.has_rank) continue;
      OPKIT_TRY_ASSIGN(batch, ctx.match(row.dims[0], batch, "the batch size of an input"));
      row.dims.erase(0);
    }
    const std::vector<Type> initial = rows;
    OPKIT_TRY_ASSIGN(std::vector<Type> results, of_one_row().result_types(ctx, std::move(rows)));
    for (std::int64_t k = 0; k < ctx.outputs.size(); ++k) {
      Type& result = results[to_size(k)];
      // A row may stop early, so only what a state keeps throughout is certain.
      if (k < std::ssize(initial) - num_scan_inputs) join_shape(result, initial[to_size(k)]);
      if (result.has_rank) result.dims.insert(0, batch);
      ctx.set_type(k, with_fresh_dims(ctx, result));
    }
    return {};
  }
};

using loops = registry<Loop, BatchedScan, Scan>;

}  // namespace opkit::ops
