#include "opkit/runtime/thread_pool.hpp"
#include "runtime/allocations.hpp"
#include "runtime/programs.hpp"
#include "support/cases.hpp"
#include "support/difference.hpp"

namespace opkit::test::no_allocation {

/// Prepares, and then counts the allocations of the first two runs.
void check_runs_without_allocating(const Program& program, Span<Data> inputs, Executor* executor = nullptr) {
  std::vector<Ints> shapes;
  std::vector<TensorView> input_views;
  for (const Data& input : inputs) {
    shapes.push_back(input.tensor().shape);
    input_views.push_back(input.tensor());
  }
  Runner runner = program.runner({executor});
  REQUIRE(runner.prepare(shapes).message() == "");

  std::vector<Data> outputs;
  std::vector<MutableTensorView> output_views;
  for (const Value* output : program.outputs()) {
    Tensor room = *Tensor::allocate(output->type.dtype, runner.output_shape(std::ssize(outputs)).value());
    output_views.emplace_back(room.dtype, room.shape, room.writable<void>());
    outputs.emplace_back(room);
  }

  const std::int64_t before = allocation_count();
  const bool ran = runner.run(input_views, output_views).ok() && runner.run(input_views, output_views).ok();
  CHECK(allocation_count() - before == 0);
  CHECK(ran);

  const auto returned = program.runner().run(inputs);
  CHECK(allocation_count() > before);
  CHECK(difference(outputs, *returned) == "");
}

TEST_CASE("after prepare, a run allocates nothing") {
  const char* text = R"((x: f32[batch, 3, height, 24]) {
    maps = MaxPool<kernel_shape=[2, 2], strides=[2, 2]>(Relu(Conv<pads=[1, 1, 1, 1]>(x, f32[16, 3, 3, 3]{random})))
    rows = Transpose<perm=[0, 2, 1]>(Reshape(maps, Concat<axis=0>(Shape<end=2>(maps), i64[1]{-1})))
    normed = LayerNormalization(rows, f32[16]{random})
    mixed = MatMul(Softmax(MatMul(normed, Transpose<perm=[0, 2, 1]>(normed))), Gelu(rows))
    return ReduceMean(mixed, i64[1]{1}), maps })";
  const Tensor image = random_tensor(DType::f32, {2, 3, 20, 24}, 1);
  ThreadPool pool(2);
  for (const Backend& backend : {compiled::reference_kernels(), compiled::all_kernels()}) {
    check_runs_without_allocating(program_of(text, backend), {image});
    check_runs_without_allocating(program_of(text, backend), {image}, &pool);
  }
}

TEST_CASE("nor does a run of any of the exported architectures") {
  for (const auto& folder : find_cases("architectures")) {
    INFO(folder.filename().string());
    const Result<Program> program = load_case(folder);
    REQUIRE(program.status().message() == "");
    check_runs_without_allocating(*program,
                                  *read_case_data(folder / "test_data_set_0", "input", program->inputs()));
  }
}

}  // namespace opkit::test::no_allocation
