#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Selecting and joining features") {
  check_types("ai.onnx.ml.ArrayFeatureExtractor(f32[n, 5], i64[k, 2])", "f32[n, 2 * k]");
  check_run("ai.onnx.ml.ArrayFeatureExtractor(i32[2, 3]{0..}, i64[2]{2, 0})", "i32[2, 2]{2, 0, 5, 3}");
  check_run(R"(ai.onnx.ml.ArrayFeatureExtractor(string[2]{"a", "b"}, i64[]{1}))", R"(string[1, 1]{"b"})");
  check_error("ai.onnx.ml.ArrayFeatureExtractor(f32[2], i64[1]{2})", "index 2 is out of range for 2 features");
  check_run("ai.onnx.ml.FeatureVectorizer<inputdimensions=[1, 2]>(i64[2, 2]{1..}, i64[2, 1]{5, 6})",
            "f32[2, 3]{1, 5, 0, 3, 6, 0}");
  check_error("ai.onnx.ml.FeatureVectorizer<inputdimensions=[1]>(f32[1], f32[1])",
              "has 1 elements, expected 2");
}

TEST_CASE("Changing features") {
  check_run("ai.onnx.ml.Binarizer<threshold=1.0>(i64[3]{0..})", "i64[3]{0, 0, 1}");
  check_run(
      "ai.onnx.ml.Imputer<imputed_value_floats=[0.5, 7], replaced_value_float=nan>(f64[2, 2]{nan, 1, 2, nan})",
      "f64[2, 2]{0.5, 1, 2, 7}");
  check_run("ai.onnx.ml.Imputer<imputed_value_int64s=[9]>(i32[2]{0, 1})", "i32[2]{9, 1}");
  check_run(R"(ai.onnx.ml.Normalizer<norm="L2">(i32[2, 2]{3, -4, 0, 0}))", "f32[2, 2]{0.6, -0.8, 0, 0}");
  check_run(R"(ai.onnx.ml.Normalizer<norm="L1">(f32[2]{1, -3}))", "f32[2]{0.25, -0.75}");
  check_run("ai.onnx.ml.Normalizer(f32[2]{2, -4})", "f32[2]{1, -2}");
  check_run("ai.onnx.ml.Scaler<offset=[1.0, 2.0], scale=[0.5]>(i64[2, 2]{1..})", "f32[2, 2]{0, 0, 1, 1}");
  check_run("ai.onnx.ml.Scaler<scale=[0.5]>(f32[0, 2]{})", "f32[0, 2]{}");
  check_error("ai.onnx.ml.Scaler<offset=[1.0, 2.0]>(f32[2, 3])",
              "offset has 2 elements, and the input is f32[2, 3]");
}

TEST_CASE("Looking labels up") {
  check_run(R"(ai.onnx.ml.CategoryMapper<cats_strings=["a", "b"], cats_int64s=[5, 6]>(i64[2]{6, 7}))",
            R"(string[2]{"b", "_Unused"})");
  check_run(R"(ai.onnx.ml.LabelEncoder@1<classes_strings=["a", "b"]>(string[2]{"b", "c"}))", "i64[2]{1, -1}");
  check_run("ai.onnx.ml.LabelEncoder@2<keys_floats=[nan, 0.5], values_int64s=[1, 2]>(f32[3]{0.5, nan, 1})",
            "i64[3]{2, 1, -1}");
  check_run(
      "ai.onnx.ml.LabelEncoder<keys_tensor=i16[2]{1, 1}, values_tensor=f64[2]{2, 3}, default_tensor=f64[1]{9}>"
      "(i16[2]{1, 0})",
      "f64[2]{3, 9}");
  check_error("ai.onnx.ml.LabelEncoder<keys_int64s=[1], values_int64s=[1]>(f32[2])", "its keys are i64");
  check_types("ai.onnx.ml.OneHotEncoder<cats_int64s=[3, 1]>(i64[n])", "f32[n, 2]");
  check_run("ai.onnx.ml.OneHotEncoder<cats_int64s=[3, 1]>(f32[2]{1.5, 2})", "f32[2, 2]{0, 1, 0, 0}");
  check_error("ai.onnx.ml.OneHotEncoder<cats_int64s=[3], zeros=0>(i64[2]{3, 2})",
              "element 1 is in no category");
}

TEST_CASE("Maps") {
  check_types("ai.onnx.ml.ZipMap<classlabels_int64s=[4, 7]>(f32[n, 2])", "sequence<map<i64, f32>>");
  check_run(R"(ai.onnx.ml.ZipMap<classlabels_strings=["a"]>(f32[2, 1]{1, 2}))",
            R"([map(string[1]{"a"}, f32[1]{1}), map(string[1]{"a"}, f32[1]{2})])");
  check_error("ai.onnx.ml.ZipMap<classlabels_int64s=[4]>(f32[1, 2])", "the number of scores is 2, expected 1");
  check_runs("ai.onnx.ml.DictVectorizer<int64_vocabulary=[5, 2, 9]>(map<i64, f64>)",
             {{"map(i64[3]{9, 1, 5}, f64[3]{1, 2, 3})", "f64[1, 3]{3, 0, 1}"}});
  check_runs("ai.onnx.ml.CastMap(map<i64, string>)",
             {{R"(map(i64[2]{7, 1}, string[2]{"0.5", "2"}))", "f32[1, 2]{2, 0.5}"}});
  check_runs(R"(ai.onnx.ml.CastMap<cast_to="TO_INT64", map_form="SPARSE", max_map=3>(map<i64, f32>))",
             {{"map(i64[2]{7, 1}, f32[2]{5, 2.5})", "i64[1, 3]{0, 2, 0}"}});
}

}  // namespace opkit::test
