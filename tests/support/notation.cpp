#include "support/notation.hpp"

#include <cctype>
#include <cmath>
#include <random>
#include <stdexcept>
#include <string>

#include "opkit/core/elements.hpp"

namespace opkit::test {
namespace {

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[noreturn]] void fail(std::string_view wanted) const {
    throw std::runtime_error(format("notation: expected {} at \"{}\"", wanted, rest_.substr(0, 40)));
  }

  bool sees(std::string_view token) {
    while (!rest_.empty() && std::isspace(static_cast<unsigned char>(rest_.front())) != 0)
      rest_.remove_prefix(1);
    return rest_.starts_with(token);
  }

  bool takes(std::string_view token) {
    if (!sees(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!takes(token)) fail(token);
  }

  void expect_end() {
    if (sees("") && !rest_.empty()) fail("the end");
  }

  /// A name or a number.
  std::string word() {
    sees("");
    const auto is_part = [](char c) {
      return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.' || c == '-' || c == '+';
    };
    std::size_t length = 0;
    while (length < rest_.size() && is_part(rest_[length])) ++length;
    if (length == 0) fail("a name or a number");
    return cut(length);
  }

  std::string next_word() const {
    Scanner ahead = *this;
    return ahead.sees("[") || ahead.sees("\"") || ahead.sees("(") || ahead.sees("{") || ahead.sees("!")
               ? ""
               : ahead.word();
  }

  std::string quoted() {
    expect("\"");
    std::string text = cut(rest_.find('"'));
    expect("\"");
    return text;
  }

  /// Up to the next comma or bracket outside parentheses.
  std::string dimension() {
    sees("");
    std::size_t length = 0;
    for (int depth = 0; length < rest_.size() && (depth > 0 || (rest_[length] != ',' && rest_[length] != ']'));
         ++length) {
      depth += rest_[length] == '(' ? 1 : rest_[length] == ')' ? -1 : 0;
    }
    return cut(length);
  }

  template <class ReadItem>
  void list(std::string_view closer, const ReadItem& read_item) {
    if (takes(closer)) return;
    do {
      read_item();
    } while (takes(","));
    expect(closer);
  }

 private:
  std::string cut(std::size_t length) {
    std::string text(rest_.substr(0, length));
    rest_.remove_prefix(text.size());
    return text;
  }

  std::string_view rest_;
};

std::optional<DType> dtype_named(std::string_view name) {
  for (int number = 1; number < dtype_count; ++number) {
    if (to_string(static_cast<DType>(number)) == name) return static_cast<DType>(number);
  }
  return std::nullopt;
}

bool is_whole_number(std::string_view word) {
  return word.find_first_not_of("-0123456789") == std::string_view::npos;
}
bool starts_type(std::string_view word) {
  return dtype_named(word) || word == "sequence" || word == "optional" || word == "map";
}

DType read_dtype(Scanner& in) {
  const std::optional<DType> dtype = dtype_named(in.word());
  if (!dtype) in.fail("an element type");
  return *dtype;
}

DeclaredType read_type(Scanner& in) {
  const bool is_optional = in.takes("optional<");
  if (is_optional || in.takes("sequence<")) {
    DeclaredType type = read_type(in);
    const bool holds_tensor = type.container == Container::tensor;
    if (is_optional) type.container = holds_tensor ? Container::optional_tensor : Container::optional_sequence;
    if (!is_optional) type.container = holds_tensor ? Container::sequence : Container::sequence_of_maps;
    in.expect(">");
    return type;
  }
  if (in.takes("map<")) {
    DeclaredType type;
    type.container = Container::map;
    type.key = read_dtype(in);
    in.expect(",");
    type.dtype = read_dtype(in);
    in.expect(">");
    return type;
  }
  DeclaredType type(read_dtype(in));
  if (in.takes("[...]")) return type;
  type.shape.emplace();
  in.expect("[");
  in.list("]", [&] {
    const std::string text = in.dimension();
    type.shape->push_back(is_whole_number(text) ? DeclaredDim(std::stoll(text)) : DeclaredDim(text));
  });
  return type;
}

void write_word(Tensor& tensor, std::int64_t index, const std::string& word) {
  void* data = tensor.writable<void>();
  if (tensor.dtype == DType::u64) return write_bits(tensor.dtype, data, index, std::stoull(word));
  if (is_integral(tensor.dtype))
    return write_bits(tensor.dtype, data, index, static_cast<std::uint64_t>(std::stoll(word)));
  const double number = std::strtod(word.c_str(), nullptr);
  if (tensor.dtype != DType::f8e8m0) return write_real(tensor.dtype, data, index, number);
  write_bits(tensor.dtype, data, index,
             std::isnan(number) ? 255U : static_cast<unsigned>(std::ilogb(number) + 127));
}

Tensor read_literal(Scanner& in, const DeclaredType& type, unsigned seed) {
  Ints shape;
  for (const DeclaredDim& dim : type.shape.value()) shape.push_back(dim.size);
  in.expect("{");
  if (in.takes("random}")) return random_tensor(type.dtype, shape, seed);

  std::vector<std::string> words;
  in.list("}", [&] { words.push_back(type.dtype == DType::string ? in.quoted() : in.word()); });
  const std::size_t count = to_size(element_count(shape));
  if (words.size() == 1 && type.dtype != DType::string && words[0].ends_with("..")) {
    const long long first = std::stoll(words[0]);
    words.clear();
    while (words.size() < count) words.push_back(std::to_string(first + std::ssize(words)));
  }
  if (words.size() == 1) words.resize(count, std::string(words[0]));
  if (words.size() != count) in.fail(format("{} elements", count));

  if (type.dtype == DType::string)
    return Tensor::of<std::string_view>(shape, std::vector<std::string_view>(words.begin(), words.end()));
  Tensor tensor = *Tensor::allocate(type.dtype, shape);
  for (std::size_t k = 0; k < count; ++k) write_word(tensor, static_cast<std::int64_t>(k), words[k]);
  return tensor;
}

Data read_data(Scanner& in) {
  if (in.takes("none")) return {};
  std::vector<Data> items;
  const auto read_item = [&] { items.push_back(read_data(in)); };
  if (in.takes("[")) {
    in.list("]", read_item);
    return Data::sequence(std::move(items));
  }
  if (in.takes("map(")) {
    in.list(")", read_item);
    return Data::map(items.at(0).tensor(), items.at(1).tensor());
  }
  return read_literal(in, read_type(in), 0);
}

class ModelParser {
 public:
  using Names = std::vector<std::string>;

  ModelParser(std::string_view text, int fed_literals) : in_(text), fed_literals_(fed_literals) {}

  WrittenModel parse() {
    if (in_.takes("by ")) model_.graph.producer = in_.quoted();
    if (sees_graph()) {
      read_graph(model_.graph);
    } else {
      model_.graph.outputs = read_expression(model_.graph);
    }
    in_.expect_end();
    return std::move(model_);
  }

 private:
  bool sees_graph() { return in_.sees("(") || in_.sees("{"); }
  std::string new_name() { return format("v{}", name_count_++); }

  void add_input(Graph& graph, const std::string& name, const DeclaredType& type, Data feed = {}) {
    graph.add_input(name, type);
    if (&graph == &model_.graph) model_.feeds.push_back(std::move(feed));
  }

  void read_graph(Graph& graph) {
    if (in_.takes("(")) {
      in_.list(")", [&] {
        const std::string name = in_.word();
        add_input(graph, name, in_.takes(":") ? read_type(in_) : DeclaredType());
      });
    }
    in_.expect("{");
    while (!in_.takes("return ")) {
      Names names;
      in_.list("=", [&] { names.push_back(in_.takes("_") ? "" : in_.word()); });
      read_expression(graph, names);
    }
    in_.list("}", [&] {
      for (const std::string& name : read_expression(graph)) graph.add_output(name);
    });
  }

  /// Gives its results the `names`, if there are any.
  Names read_expression(Graph& graph, const Names& names = {}) {
    if (in_.takes("_")) return {""};
    if (in_.sees("!") || starts_type(in_.next_word()))
      return {read_operand(graph, names.empty() ? new_name() : names[0])};
    const std::string word = in_.word();
    if (in_.sees("(") || in_.sees("<") || in_.sees("@")) return read_node(graph, word, names);
    return {word};
  }

  std::string read_operand(Graph& graph, const std::string& name) {
    const bool is_initializer = in_.takes("!");
    const DeclaredType type = read_type(in_);
    if (!in_.sees("{")) {
      add_input(model_.graph, name, type);
    } else if (const Tensor tensor = read_literal(in_, type, ++literal_count_);
               !is_initializer && fed_literals_-- > 0) {
      add_input(model_.graph, name, type, tensor);
    } else {
      graph.add_initializer(name, tensor);
    }
    if (in_.sees("\"")) graph.value(name).doc_string = in_.quoted();
    return name;
  }

  Names read_node(Graph& graph, const std::string& qualified, const Names& names) {
    const std::size_t dot = qualified.rfind('.');
    Graph::Node node{qualified.substr(dot + 1), {}, names};
    if (dot != std::string::npos) node.domain = qualified.substr(0, dot);
    if (in_.takes("@")) model_.graph.set_opset(std::stoi(in_.word()), node.domain);
    if (in_.takes("<")) {
      in_.list(">", [&] {
        std::string name = in_.word();
        in_.expect("=");
        node.attributes.push_back({std::move(name), read_attribute()});
      });
    }
    in_.expect("(");
    in_.list(")", [&] { node.inputs.push_back(read_expression(graph).at(0)); });
    const std::size_t count = in_.takes("*") ? std::stoul(in_.word()) : 1;
    while (node.outputs.size() < count) node.outputs.push_back(new_name());
    graph.nodes.push_back(node);
    return node.outputs;
  }

  Graph::Attribute::Content read_attribute() {
    if (in_.sees("\"")) return in_.quoted();
    if (in_.takes("[")) return read_list();
    if (sees_graph()) {
      auto body = std::make_shared<Graph>();
      read_graph(*body);
      return Graph::Attribute::Subgraph(body);
    }
    Scanner ahead = in_;
    const std::string word = ahead.word();
    if (starts_type(word) && (ahead.sees("[") || ahead.sees("<"))) {
      const DeclaredType type = read_type(in_);
      if (in_.sees("{")) return read_literal(in_, type, ++literal_count_);
      return type;
    }
    in_ = ahead;
    if (const std::optional<DType> dtype = dtype_named(word)) return static_cast<std::int64_t>(*dtype);
    if (is_whole_number(word)) return static_cast<std::int64_t>(std::stoll(word));
    return std::stof(word);
  }

  Graph::Attribute::Content read_list() {
    const bool is_text = in_.sees("\"");
    Names words;
    in_.list("]", [&] { words.push_back(is_text ? in_.quoted() : in_.word()); });
    if (is_text) return words;
    Ints integers;
    Floats reals;
    for (const std::string& word : words) {
      if (is_whole_number(word)) integers.push_back(std::stoll(word));
      reals.push_back(std::stof(word));
    }
    if (integers.size() == reals.size()) return integers;
    return reals;
  }

  Scanner in_;
  int fed_literals_;
  int name_count_ = 0;
  unsigned literal_count_ = 0;
  WrittenModel model_;
};

}  // namespace

WrittenModel parse_model(std::string_view text, int fed_literals) {
  return ModelParser(text, fed_literals).parse();
}

std::vector<Data> parse_data(std::string_view text) {
  Scanner in(text);
  std::vector<Data> all;
  do {
    all.push_back(read_data(in));
  } while (in.takes(";"));
  in.expect_end();
  return all;
}

Tensor random_tensor(DType dtype, Span<std::int64_t> shape, unsigned seed) {
  std::mt19937 generator(seed);
  Tensor tensor = *Tensor::allocate(dtype, shape);
  for (std::int64_t k = 0, size = tensor.size(); k < size; ++k) {
    const double unit = static_cast<double>(generator()) * 0x1p-32;
    const double range = dtype == DType::boolean ? 2 : 4;
    write_real(dtype, tensor.writable<void>(), k, is_float(dtype) ? 2 * unit - 1 : std::floor(range * unit));
  }
  return tensor;
}

}  // namespace opkit::test
