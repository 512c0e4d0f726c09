// One-line checks on models written as text, which keeps tables of cases short and quick to compile.
//
//   check_types("Flatten<axis=1>(f32[batch, 3, 4])", "f32[batch, 12]");
//   check_run("Concat<axis=0>(i32[1]{1}, i32[2]{2, 3})", "i32[3]{1, 2, 3}");
//   check_error("Flatten<axis=5>(f32[2])", "axis 5 is out of range");
//
// The notation is described in `notation.hpp`. Several outputs are separated by "; ". Every model of
// `check_types` and `check_run` also goes through `substitution.hpp`.
#pragma once

#include <doctest/doctest.h>

#include <initializer_list>
#include <string_view>

namespace opkit::test {

struct Place {
  const char* file;
  int line;

  static constexpr Place here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }
};

/// The inferred types of the outputs. `?` stands for a size that depends on data. Contents that are known
/// follow the type if `expected` has any: `i64[2]{batch, 3}`.
void check_types(std::string_view model, std::string_view expected, Place = Place::here());

/// The model's conditions and assumptions: `seq <= 512; seq >= 1`.
void check_conditions(std::string_view model, std::string_view expected, Place = Place::here());

/// Runs the model with no, one and all of its literal tensors fed at run time, twice each, on the reference and
/// on all kernels. Floats are within 1e-5 of the value plus 1e-6 of the largest, or one step of a 16-bit type.
/// What analysis claims of the results must hold too. A sequence is `[a, b]`, a map `map(keys, values)`, and an
/// empty optional `none`.
void check_run(std::string_view model, std::string_view expected, Place = Place::here());

struct ExpectedRun {
  std::string_view inputs;
  std::string_view results;
};

/// One runner gets each run's inputs in turn, and gives exactly its results.
void check_runs(std::string_view model, std::initializer_list<ExpectedRun> runs, Place = Place::here());

/// Analysis, compiling or running fails with a message that contains `fragment`.
void check_error(std::string_view model, std::string_view fragment, Place = Place::here());

/// Two models give the same results on the same random inputs, within 1e-4 of the value plus 1e-5 of the
/// largest. Symbols are 3, 4, 5... in order of appearance.
void check_same(std::string_view model, std::string_view equivalent, Place = Place::here());

/// On every target, whole and split among three workers, all kernels agree with the reference ones on random
/// inputs, as closely as in `check_same`. If `kernels` is given, it lists those that run: `conv.direct;
/// softmax.simd`.
void check_tuned(std::string_view model, std::string_view kernels = {}, Place = Place::here());

}  // namespace opkit::test
