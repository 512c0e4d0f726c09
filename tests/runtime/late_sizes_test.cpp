// The memory of steps whose sizes depend on data.
#include "opkit/runtime/buffer_pool.hpp"
#include "runtime/programs.hpp"
#include "support/checks.hpp"

namespace opkit::test::late_sizes {

TEST_CASE("a buffer is recycled once it is free, for a size that suits it") {
  constexpr std::int64_t size = 1 << 20;
  detail::BufferPool pool{MemoryBudget()};
  auto first = *pool.take(size);
  const std::byte* address = first.get();
  const auto second = *pool.take(size);
  CHECK(second.get() != address);
  first.reset();
  CHECK(pool.take(size / 4)->get() != address);
  CHECK(pool.take(size - 1)->get() == address);
}

TEST_CASE("a step overwrites no tensor that has another reader or another name") {
  const auto model = [](std::string_view shape) {
    return format("(x: f32[20000]) {} size = {} {} {}", "{", shape, R"(
      a = Neg(Reshape(x, size))
      alias = Reshape(a, i64[1]{-1})
      b = Exp(a)
      c = Tanh(b)
      return Add(Mul(c, c), b), Abs(alias))",
                  "}");
  };
  const std::string_view from_data = "Add(!i64[2]{100, 200}, Cast<to=i64>(Sub(ReduceMax(x), ReduceMax(x))))";
  check_same(model(from_data), model("Identity(!i64[2]{100, 200})"));
}

TEST_CASE("a later run leaves the results of an earlier one alone") {
  Runner runner = program_of("Neg(Expand(f32[], i64[1]))").runner();
  const Tensor size = Tensor::vector<std::int64_t>({50'000});
  const auto first = runner.run({Tensor::scalar(1.0F), size});
  const auto second = runner.run({Tensor::scalar(2.0F), size});
  CHECK(first->front().tensor().at<float>(49'999) == -1);
  CHECK(second->front().tensor().at<float>(49'999) == -2);
}

}  // namespace opkit::test::late_sizes
