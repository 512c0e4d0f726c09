#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "compiled/compiled.hpp"

namespace opkit::test::coverage {

std::string text_of_op_tests() {
  std::string text;
  for (const auto& entry :
       std::filesystem::directory_iterator(std::filesystem::path(__FILE__).parent_path() / "../ops")) {
    std::ifstream file(entry.path());
    text.append(std::istreambuf_iterator<char>(file), {});
  }
  return text;
}

/// As a node of the notation, and not as a part of a longer name.
bool mentions(std::string_view text, std::string_view name) {
  for (std::size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const std::string_view before = "\" (.{";
    const std::string_view after = "(<@\"";
    if (before.find(text[at - 1]) != std::string_view::npos &&
        after.find(text[at + name.size()]) != std::string_view::npos)
      return true;
  }
  return false;
}

// The table cases are what puts an op through `support/substitution.hpp`.
TEST_CASE("every built-in op has table cases") {
  const std::string text = text_of_op_tests();
  for (const OpDef* op : compiled::all_ops().ops())
    CHECK_MESSAGE(mentions(text, op->name), std::string(op->name));
}

}  // namespace opkit::test::coverage
