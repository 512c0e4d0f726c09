// Reads handwritten digits with a small CNN that is compiled into the program.
//
//   c++ -std=c++20 -O2 -Isingle_include examples/embedded/main.cpp -o digits && ./digits
#include <algorithm>
#include <array>
#include <cstdio>
#include <opkit/opkit.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "digits_data.hpp"

namespace {

namespace ops = opkit::ops;
using digits::Sample;

// Only these ops, and only their kernels, end up in the program.
using Ops = opkit::registry<ops::Conv, ops::Relu, ops::MaxPool, ops::Flatten, ops::Gemm, ops::Softmax>;

constexpr int side = 8;
constexpr int classes = 10;
constexpr int samples_drawn = 4;

struct Answer {
  int digit = 0;
  float probability = 0;
};

void print_line(const std::string& line) { std::puts(line.c_str()); }

std::string padded(std::string_view text, std::size_t width) {
  return std::string(text).append(width - std::min(width, text.size()), ' ');
}

/// On a prepared runner this allocates nothing and takes no lock.
opkit::Result<Answer> classify(opkit::Runner& runner, const Sample& sample) {
  std::array<float, side * side> image{};
  std::array<float, classes> probabilities{};
  std::transform(sample.pixels.begin(), sample.pixels.end(), image.begin(),
                 [](char ink) { return static_cast<float>(ink - 'a'); });

  OPKIT_TRY(runner.run({{image.data(), {1, 1, side, side}}}, {{probabilities.data(), {1, classes}}}));

  const auto best = std::max_element(probabilities.begin(), probabilities.end());
  return Answer{static_cast<int>(best - probabilities.begin()), *best};
}

void print_shapes(const opkit::AnyModel& model) {
  print_line("Shapes, for any batch size:");
  for (const opkit::Node* node : model.nodes()) {
    print_line(opkit::format("  {}{} -> {}", padded(node->op_name(), 10), node->input(0), node->output(0)));
  }
}

void print_kernels(const opkit::Program& program, const opkit::Runner& runner) {
  print_line(
      opkit::format("\nKernels for {}, which work in {} bytes:", program.target(), runner.arena_bytes()));
  for (const opkit::StepInfo& step : runner.steps()) {
    print_line(opkit::format("  {}-> {}", padded(step.kernel, 16), step.output));
  }
}

/// Side by side, two characters to a pixel.
void draw(opkit::Span<Sample> samples, opkit::Span<Answer> answers) {
  constexpr std::string_view shades = "  ..::--=++**##@@";
  constexpr std::size_t width = 2 * side + 2;
  for (std::size_t row = 0; row < side; ++row) {
    std::string line;
    for (const Sample& sample : samples) {
      for (const char ink : sample.pixels.substr(row * side, side))
        line.append(2, shades[opkit::to_size(ink - 'a')]);
      line += "  ";
    }
    print_line(line);
  }
  std::string captions;
  for (const auto& [digit, probability] : answers) {
    captions += padded(opkit::format("    {} ({}%)", digit, static_cast<int>(100 * probability)), width);
  }
  print_line(captions);
}

opkit::Status read_digits() {
  OPKIT_TRY_ASSIGN(opkit::Graph graph, opkit::parse_onnx(opkit::as_bytes(digits::model)));
  OPKIT_TRY_ASSIGN(const auto model, opkit::analyze<Ops>(std::move(graph)));
  print_shapes(model);

  OPKIT_TRY_ASSIGN(const opkit::Program program, opkit::compile<opkit::cpu::all>(model));
  opkit::Runner runner = program.runner();
  OPKIT_TRY(runner.prepare({{1, 1, side, side}}));
  print_kernels(program, runner);

  std::vector<Answer> answers;
  int right = 0;
  for (const Sample& sample : digits::held_out) {
    OPKIT_TRY_ASSIGN(const Answer answer, classify(runner, sample));
    answers.push_back(answer);
    if (answer.digit == sample.label) ++right;
  }

  print_line("\nDigits that the model has never seen:");
  draw(opkit::Span<Sample>::of(digits::held_out, samples_drawn),
       opkit::Span<Answer>(answers).first(samples_drawn));
  print_line(opkit::format("\n{} of {} right", right, answers.size()));
  return {};
}

}  // namespace

int main() {
  const opkit::Status status = read_digits();
  if (!status) std::fprintf(stderr, "%s\n", std::string(status.message()).c_str());
  return status ? 0 : 1;
}
