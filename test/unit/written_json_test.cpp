#include "output/json.hpp"

#include "support/catch.hpp"

using namespace reserve;

TEST_CASE("JSON keeps its fields in order, on one line or indented") {
    const output::Json json = output::Json::Object{
        {"z", output::Json::Array{output::Json(true), output::Json(), output::Json(2.5)}},
        {"a", output::Json::Object{{"none", output::Json::Array{}}}},
        {"m", output::Json::Object{}}};
    CHECK(json.str(false) == R"({"z":[true,null,2.5],"a":{"none":[]},"m":{}})");
    CHECK(json.str(true) == R"({
  "z": [
    true,
    null,
    2.5
  ],
  "a": {
    "none": []
  },
  "m": {}
})");
}

TEST_CASE("a JSON field that is given twice has its first place and its last value") {
    const output::Json json = output::Json::Object{{"a", "first"}, {"b", "other"}, {"a", "last"}};
    CHECK(json.str(false) == R"({"a":"last","b":"other"})");
}

TEST_CASE("JSON is ASCII, whatever bytes its names and texts have") {
    const output::Json json = output::Json::Object{{"\"\n", "\xc3\xa9\xff"}};
    CHECK(json.str(false) == R"({"\"\n":"\u00e9\ufffd"})");
}
