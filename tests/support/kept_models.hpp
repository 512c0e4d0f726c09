// Hands the models that tests run on to the fuzzer, through the file that `OPKIT_FUZZ_MODELS` names. That way
// it reaches every op that has a test.
#pragma once

#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace opkit::test {

inline const char* kept_models_path() { return std::getenv("OPKIT_FUZZ_MODELS"); }

inline void keep_model(std::string_view text) {
  if (const char* path = kept_models_path()) std::ofstream(path, std::ios::app) << text << '\0';
}

inline std::vector<std::string> kept_models() {
  std::vector<std::string> texts;
  if (const char* path = kept_models_path()) {
    std::ifstream file(path);
    for (std::string text; std::getline(file, text, '\0');) texts.push_back(text);
  }
  return texts;
}

}  // namespace opkit::test
