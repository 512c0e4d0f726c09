#include <string>

#include "opkit/core/text.hpp"
#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("StringNormalizer") {
  check_types("StringNormalizer(string[1, n])", "string[1, max(n, 1)]");
  check_types(R"(StringNormalizer<stopwords=["a"]>(string[n]))", "string[?]");
  check_run(
      R"(StringNormalizer<stopwords=["ÉTÉ"], case_change_action="UPPER">(string[3]{"été", "Łódź", "мир"}))",
      R"(string[2]{"ŁÓDŹ", "МИР"})");
  check_run(
      R"(StringNormalizer<stopwords=["a"], is_case_sensitive=1, case_change_action="LOWER">(string[2]{"a", "A"}))",
      R"(string[1]{"a"})");
  check_run(R"(StringNormalizer<stopwords=["a"]>(string[1, 2]{"a", "A"}))", R"(string[1, 1]{""})");
  check_error(R"(StringNormalizer(string[2, 1]{"a"}))", "the number of rows is 2, expected 1");
}

TEST_CASE("StringConcat and StringSplit") {
  check_run(R"(StringConcat(string[2, 1]{"a", ""}, string[2]{"x", "yz"}))",
            R"(string[2, 2]{"ax", "ayz", "x", "yz"})");
  check_types("StringSplit(string[n])*2", "string[n, ?]; i64[n]");
  check_run(R"(StringSplit(string[2]{"  a  b ", " "})*2)", R"(string[2, 2]{"a", "b", "", ""}; i64[2]{2, 0})");
  check_run(R"(StringSplit<delimiter="--", maxsplit=2>(string[2]{"a----b--c", "d"})*2)",
            R"(string[2, 3]{"a", "", "b--c", "d", "", ""}; i64[2]{3, 1})");
  check_run("StringSplit(string[0]{})*2", "string[0, 0]{}; i64[0]{}");
}

TEST_CASE("RegexFullMatch") {
  struct Row {
    const char* pattern;
    const char* match;
    const char* mismatch;
  };
  for (const auto& [pattern, match, mismatch] : std::initializer_list<Row>{
           {"", "", "a"},
           {"ab|c|", "c", "abc"},
           {"(?:ab)*c+?", "ababcc", "abac"},
           {"a*", "", "b"},
           {"a{2,3}b{2}c{1,}", "aaabbcc", "aaaabbc"},
           {"a{,2}", "a{,2}", "a"},
           {R"([^\d\s]\W[]a-c-])", "é!-", "1!-"},
           {"[[:upper:][:^alpha:]]+", "A1", "Aa"},
           {"(?i:ж)x", "Жx", "ЖX"},
           {"..", "€😀", "€"},
           {R"(^\x41\x{20AC}\101\.$)", "A€A.", "A€Ax"},
           {R"(a\b.\Q(*\E+)", "a (**", "ab(*"},
           {"(?P<word>a?)*", "aaa", "ab"},
       }) {
    check_run(format(R"(RegexFullMatch<pattern="{}">(string[2]{"{}", "{}"}))", pattern, match, mismatch),
              "bool[2]{1, 0}");
  }
  // Backtracking would never finish this.
  check_run(R"(RegexFullMatch<pattern="(a*)*(a|aa)+b">(string[]{")" + std::string(2000, 'a') + "\"})",
            "bool[]{0}");

  const auto refuses = [](const std::string& pattern, std::string_view reason) {
    check_error(format(R"(RegexFullMatch<pattern="{}">(string[]{"a"}))", pattern), reason);
  };
  refuses("(a", "a group is not closed");
  refuses("a)", "closes nothing");
  refuses("[a", "ends too soon");
  refuses("a**", "nothing to repeat");
  refuses("[b-a]", "runs backwards");
  refuses(R"((a)\1)", "no such escape");
  refuses("(?=a)", "no such kind of group");
  refuses(R"(\pL)", "Unicode class");
  refuses("a{1001}", "within 1000");
  refuses("((a{1000}){1000}){1000}", "states");
  refuses(std::string(5000, '('), "groups nest more than");
}

TEST_CASE("TfIdfVectorizer") {
  const std::string op = R"(TfIdfVectorizer<min_gram_length=1, max_gram_length=2, max_skip_count=1,
                            ngram_counts=[0, 2], ngram_indexes=[0, 1, 3, 2], )";
  const std::string numbers = op + "pool_int64s=[1, 2, 1, 2, 2, 2], ";
  check_types(numbers + R"(mode="TF">(i32[n, m]))", "f32[n, 4]");
  check_run(numbers + R"(mode="TF">(i32[2, 4]{1, 2, 2, 9, 2, 9, 9, 2}))", "f32[2, 4]{1, 2, 1, 2, 0, 2, 0, 0}");
  check_run(numbers + R"(mode="IDF", weights=[0.5, 2, 3, 3]>(i64[3]{1, 1, 2}))", "f32[4]{0.5, 2, 0, 3}");
  check_run(numbers + R"(mode="TF">(i64[0]{}))", "f32[4]{0}");
  check_run(op + R"(pool_strings=["a", "b", "a", "b", "b", "b"], mode="TFIDF", weights=[0.5, 2, 3, 3]>
                    (string[3]{"a", "a", "b"}))",
            "f32[4]{1, 2, 0, 6}");
  check_error(op + R"(pool_int64s=[1, 2, 3], mode="TF">(i64[2]))", "does not cut a pool of 3");
}

}  // namespace opkit::test
