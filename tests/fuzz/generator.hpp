// Writes a random model as a chain of motifs. Analysis tells it each result's type, and which motifs to drop.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "compiled/compiled.hpp"
#include "fuzz/dice.hpp"
#include "fuzz/motifs.hpp"
#include "support/notation.hpp"

namespace opkit::test {

class Generator {
 public:
  explicit Generator(std::int64_t seed) : dice_(seed) {}

  std::string model() {
    const std::string family = dice_.one_in(40) ? "large" : expand("image|image|image|tokens|tokens|quantized");
    text_ = "(x: " + draw(family + "_input") + ") {\n";
    keep_if_valid("x", "");
    const std::int64_t length = 2 + dice_.below(7);
    for (std::int64_t attempt = 0; attempt < 3 * length && std::ssize(made_) <= length; ++attempt)
      add_motif(family != "quantized" && dice_.one_in(10) ? expand("image|tokens") : family);

    std::string outputs = made_.back().name;
    for (const Made& value : made_) {
      if (dice_.one_in(value.is_read ? 8 : 1)) outputs += ", " + value.name;
    }
    return text_ + "  return " + outputs + " }";
  }

 private:
  struct Made {
    std::string name;
    std::string type;
    Ints sizes;  ///< 1 stands in for a symbolic size.
    bool is_read = false;
  };

  void add_motif(const std::string& family) {
    current_ = to_size(dice_.one_in(6) ? dice_.below(std::ssize(made_)) : std::ssize(made_) - 1);
    if (x().sizes.size() < (family == "tokens" ? 2 : 3)) return;
    bound_.clear();
    const std::string motif = draw(family);
    const std::string name = format("y{}", made_.size());
    const bool has_two = motif.starts_with("Split") || motif.starts_with("LSTM") || motif.starts_with("GRU");
    const std::string names = !has_two          ? name
                              : dice_.one_in(2) ? name + ", also_" + name
                                                : "also_" + name + ", " + name;
    if (keep_if_valid(name, "  " + names + " = " + motif + "\n")) made_[current_].is_read = true;
  }

  bool keep_if_valid(const std::string& name, const std::string& line) {
    constexpr std::int64_t most_elements = 400'000;
    const auto model =
        compiled::analyze(std::make_shared<Graph>(parse_graph(text_ + line + "return " + name + "}")));
    if (!model) return false;
    const Type& type = model->outputs()[0]->type;
    Made value{name, to_string(type), {}};
    for (const Dim dim : type.dims) value.sizes.push_back(dim.known().value_or(1));
    if (element_count(value.sizes) > most_elements) return false;
    made_.push_back(std::move(value));
    text_ += line;
    return true;
  }

  const Made& x() const { return made_[current_]; }

  std::string draw(std::string_view name) {
    for (const Rule& rule : grammar) {
      if (rule.name == name) return expand(rule.text);
    }
    const std::int64_t rank = x().sizes.size();
    if (name == "x") return x().name;
    if (name == "twin") return twin();
    if (name == "rank") return std::to_string(rank);
    if (name == "axis") return std::to_string(dice_.below(2 * rank) - rank);
    if (name == "c") return std::to_string(x().sizes[1]);
    if (name == "d") return std::to_string(x().sizes.back());
    if (name == "g") return divisor_of(x().sizes[1]);
    if (name == "heads") return divisor_of(x().sizes.back());
    if (name == "spread") return listed(spread());
    if (name == "perm") return listed(permutation(rank));
    throw std::runtime_error(format("the grammar has no rule \"{}\"", name));
  }

  std::string twin() {
    std::vector<std::string> names;
    for (const Made& value : made_) {
      if (value.type == x().type) names.push_back(value.name);
    }
    return dice_.pick(names);
  }

  std::string divisor_of(std::int64_t size) {
    Ints divisors{1};
    for (std::int64_t k = 2; k <= size; ++k) {
      if (size % k == 0) divisors.push_back(k);
    }
    return std::to_string(dice_.pick(divisors));
  }

  Ints spread() {
    Ints shape(x().sizes.from(dice_.below(x().sizes.size())));
    for (std::int64_t& size : shape) size = dice_.one_in(2) ? 1 : size;
    return shape;
  }

  Ints permutation(std::int64_t rank) {
    Ints axes;
    for (std::int64_t axis = 0; axis < rank; ++axis) axes.insert(dice_.below(axis + 1), axis);
    return axes;
  }

  static std::string listed(const Ints& numbers) {
    const std::string bracketed = format("{}", numbers);
    return bracketed.substr(1, bracketed.size() - 2);
  }

  /// The position of the first `wanted` outside braces, or the size of the text.
  static std::size_t find_outer(std::string_view text, char wanted) {
    std::size_t at = 0;
    for (int depth = 0; at < text.size() && (depth > 0 || text[at] != wanted); ++at)
      depth += text[at] == '{' ? 1 : text[at] == '}' ? -1 : 0;
    return at;
  }

  std::string_view choose(std::string_view text) {
    std::vector<std::string_view> alternatives;
    for (std::size_t start = 0; start <= text.size(); start += alternatives.back().size() + 1)
      alternatives.push_back(text.substr(start, find_outer(text.substr(start), '|')));
    return dice_.pick(alternatives);
  }

  std::string expand(std::string_view alternatives) {
    std::string out;
    for (std::string_view rest = choose(alternatives); !rest.empty();) {
      const char mark = rest.front();
      rest.remove_prefix(1);
      if (mark == '&' || mark == '$') {
        const std::string name(rest.substr(0, rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz_")));
        rest.remove_prefix(name.size());
        if (mark == '$' && !bound_.contains(name)) bound_.emplace(name, draw(name));
        out += mark == '$' ? bound_[name] : draw(name);
      } else if (const bool is_form = mark == '#' || mark == '~' || mark == '=';
                 is_form && rest.starts_with('{') && !rest.starts_with("{ ")) {
        const std::string_view inner = rest.substr(1, find_outer(rest.substr(1), '}'));
        rest.remove_prefix(inner.size() + 2);
        out += mark == '#' ? expand(inner) : mark == '~' ? for_each_axis(inner) : product_of(expand(inner));
      } else {
        out += mark;
      }
    }
    return out;
  }

  std::string for_each_axis(std::string_view text) {
    std::string out = expand(text);
    for (std::int64_t axis = 3; axis < x().sizes.size(); ++axis) out += ", " + expand(text);
    return out;
  }

  static std::string product_of(const std::string& text) {
    const std::size_t last = text.find_last_of("*/");
    if (last == std::string::npos) return text;
    const long long left = std::stoll(product_of(text.substr(0, last)));
    const long long right = std::stoll(text.substr(last + 1));
    return std::to_string(text[last] == '*' ? left * right : left / right);
  }

  Dice dice_;
  std::string text_;
  std::vector<Made> made_;
  std::size_t current_ = 0;
  std::map<std::string, std::string> bound_;
};

}  // namespace opkit::test
