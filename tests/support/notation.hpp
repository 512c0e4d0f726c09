// A short notation for models in tests.
//
//   f32[batch, 3]    an input; also `f32[...]`, `sequence<f32[2]>`, `optional<f32[2]>`, `map<i64, f32>`
//   f32[2]{1, 2}     a literal; also `f32[2, 3]{random}`, `f32[2, 3]{0..}`, and `f32[2, 3]{7}` for all sevens
//   !f32[2]{1, 2}    a literal that is always an initializer
//   i8[2] "text"     an input or a literal with a doc string
//   _                an absent operand
//   Op(a, b)         a node at the latest opset; nodes nest
//   com.microsoft.Op@1<axis=1, alpha=0.5, mode="edge", pads=[1, 1], to=f16, value=f32[1]{2}>(a)*2
//                    with a domain, an opset, attributes and two outputs
//   (x: f32[2], y) { a, b = Split(x)  return Add(a, b), y }
//                    a graph, at the top or as an attribute; its inputs and their types may be left out
//   by "tool" ...    a model with the name of its producer
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "opkit/core/data.hpp"
#include "opkit/graph/graph.hpp"

namespace opkit::test {

struct WrittenModel {
  Graph graph;
  std::vector<Data> feeds;  ///< For each input: its literal, or nothing.
};

/// The first `fed_literals` literals become inputs, and the others initializers. Bad notation throws.
WrittenModel parse_model(std::string_view text, int fed_literals = 0);

inline Graph parse_graph(std::string_view text) { return parse_model(text).graph; }

/// Literals, sequences and maps, separated by `;`.
std::vector<Data> parse_data(std::string_view text);

/// Floats in [-1, 1), and integers from 0 to 3.
Tensor random_tensor(DType dtype, Span<std::int64_t> shape, unsigned seed);

}  // namespace opkit::test
