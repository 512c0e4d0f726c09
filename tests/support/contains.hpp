// A check on part of a message, which shows the whole of it on failure.
#pragma once

#include <doctest/doctest.h>

#include <string_view>

#include "opkit/core/text.hpp"

namespace opkit::test {

inline void check_contains(std::string_view text, std::string_view part) {
  CHECK_MESSAGE(text.find(part) != std::string_view::npos, format("expected \"{}\" in \"{}\"", part, text));
}

}  // namespace opkit::test
