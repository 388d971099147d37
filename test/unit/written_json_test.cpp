#include "output/json.hpp"

#include "support/catch.hpp"

namespace reserve::output {

TEST_CASE("JSON keeps its fields in order, on one line or indented") {
    const Json json{
        {"z", {true, nullptr, 2.5}}, {"a", {{"none", Json::array()}}}, {"m", Json::object()}};
    CHECK(to_text(json, false) == R"({"z":[true,null,2.5],"a":{"none":[]},"m":{}})");
    CHECK(to_text(json) == R"({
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

TEST_CASE("a JSON field that is set twice has its first place and its last value") {
    Json json{{"a", "first"}, {"b", "other"}};
    json["a"] = "last";
    CHECK(to_text(versioned(json), false) == R"({"version":1,"a":"last","b":"other"})");
}

TEST_CASE("JSON is printable ASCII, whatever bytes its names and texts have") {
    const Json json{{"\"\n", "\xc3\xa9\xff\x1b\x7f"}};
    CHECK(to_text(json, false) == R"({"\"\n":"\u00e9\ufffd\u001b\u007f"})");
}

}  // namespace reserve::output
