// The delegate's own options and task type, and a stand-in for its GPU that runs a task's threads one by one.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "gpu_graph.hpp"
#include "opkit/core/integer.hpp"
#include "opkit/core/minifloat.hpp"

namespace gpu {

enum class Precision : std::uint8_t { f16, f32 };

struct Options {
  int generation = 12;  ///< A7 to A12
  Precision storage = Precision::f32;
  Precision accumulator = Precision::f32;
};

inline float round_to(Precision precision, float number) {
  constexpr auto half = opkit::Minifloat::of(opkit::DType::f16);
  return precision == Precision::f32 ? number : static_cast<float>(half.decode(half.encode(number)));
}

struct Image {
  BHWC shape;
  std::vector<float> cells = std::vector<float>(opkit::to_size(shape.b * shape.h * shape.w * shape.c));

  Index offset(BHWC at) const { return ((at.b * shape.h + at.h) * shape.w + at.w) * shape.c + at.c; }
  bool has(BHWC at) const { return at.h >= 0 && at.h < shape.h && at.w >= 0 && at.w < shape.w; }

  /// Like a texture, it reads 0 beyond its edges.
  float operator[](BHWC at) const { return has(at) ? cells[opkit::to_size(offset(at))] : 0; }
};

/// Threads start in whole groups, one thread for each pixel.
struct Launch {
  HW group_size, group_count;
  bool is_flat = false;  ///< The threads count the pixels through, and do not form a grid.

  static constexpr HW tile{4, 8};

  static Launch tiled(BHWC shape) {
    return {tile, {opkit::ceil_divide(shape.h, tile.h), opkit::ceil_divide(shape.w, tile.w)}};
  }

  static Launch flat(BHWC shape) {
    return {{1, tile.h * tile.w}, {1, opkit::ceil_divide(shape.h * shape.w, tile.h * tile.w)}, true};
  }

  HW grid() const { return {group_size.h * group_count.h, group_size.w * group_count.w}; }
  Index threads() const { return grid().h * grid().w; }
};

using Inputs = std::vector<const Image*>;

/// Computes one cell of the output. It holds its constants, as compiled kernel source would.
using Shader = std::function<float(const Inputs&, BHWC at)>;

struct Task {
  int node = 0;
  std::vector<int> inputs;
  int output = 0;
  BHWC shape;
  Launch launch;
  Precision storage = Precision::f32;
  bool is_linkable = false;  ///< It works cell by cell, so it could be fused into the task before it.
  Shader shader;
};

using Tasks = std::vector<Task>;

inline void run_thread(const Task& task, const Inputs& inputs, HW thread, Image& output) {
  const HW pixel = task.launch.is_flat ? HW{thread.w / task.shape.w, thread.w % task.shape.w} : thread;
  for (BHWC at{0, pixel.h, pixel.w, 0}; output.has(at) && at.b < task.shape.b; ++at.b) {
    for (at.c = 0; at.c < task.shape.c; ++at.c)
      output.cells[opkit::to_size(output.offset(at))] = round_to(task.storage, task.shader(inputs, at));
  }
}

/// `memory` holds the images by value id.
inline void run(const Task& task, std::map<int, Image>& memory) {
  Inputs inputs;
  for (const int id : task.inputs) inputs.push_back(&memory.at(id));
  Image& output = memory[task.output] = Image{task.shape};
  const HW grid = task.launch.grid();
  for (Index k = 0; k < task.launch.threads(); ++k) run_thread(task, inputs, {k / grid.w, k % grid.w}, output);
}

}  // namespace gpu
