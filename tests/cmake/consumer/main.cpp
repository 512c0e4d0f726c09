// Compiles only if the target opkit::opkit brings the include path and C++20.
#include <opkit/core/tensor.hpp>

int main() { return to_string(opkit::Tensor::vector<float>({1, 2, 3})) == "f32[3]" ? 0 : 1; }
