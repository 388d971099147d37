#include "config/paths.hpp"
#include "config/policy_file.hpp"
#include "remote/messages.hpp"
#include "support/catch.hpp"

namespace reserve::remote {

TEST_CASE("a request comes through whole, and what is none is refused") {
    const Names words{"loan", "", "it's \"é\"\n"};
    CHECK(decode_request(encode(Request{.words = words})).words == words);
    CHECK_THROWS_WITH(encode(Request{.words = {"\xe9"}}), mentions("not UTF-8"));
    CHECK_THROWS_WITH(encode(Request{.file = std::string(max_request_bytes, 'x')}),
                      mentions("up to 700 KiB"));
    for (const auto& text :
         Names{"", "[]", "{}", R"({"words": 5, "format": ")" + message_format() + "\"}"})
        CHECK_THROWS_WITH(decode_request(text), mentions("does not carry a command"));
    CHECK_THROWS_WITH(decode_request(R"({"format": "reservectl command 2"})"),
                      mentions("only for " + message_format()));
    CHECK_THROWS_WITH(decode_request(encode(Request{.words = Names(20'000)})),
                      mentions("too many words"));
    CHECK_THROWS_WITH(decode_request(std::string(500'000, '[')), mentions("nested"));
}

TEST_CASE("no answer can drive a terminal") {
    const Answer answer =
        decode_answer(encode(Answer{3,
                                    {{output::Printout::Kind::text, "a\n\n\033[2J é\n"},
                                     {output::Printout::Kind::error, "b\nc"}}}));
    CHECK(answer.exit == 3);
    CHECK(answer.printed.at(0).text == "a\n\n\\x1b[2J é\n");
    CHECK(answer.printed.at(1).text == "b\\x0ac");
    CHECK_THROWS_WITH(decode_answer("<html>"), mentions("not one of reserve-web's"));
}

TEST_CASE("server is an HTTP address, or nothing") {
    CHECK(config::parse_policy("server: HTTP://ctl:8642/\r\n", "f").server == "HTTP://ctl:8642");
    CHECK(config::parse_policy("server:\n", "f").server.empty());
    for (const std::string text :
         {"ctl:8642", "file:///etc/passwd", "http://", "http://a b", "http://me:pw@ctl"})
        CHECK_THROWS_WITH(config::parse_policy("server: '" + text + "'\n", "f"),
                          mentions("f:1: server must be http://HOST:PORT"));
}

TEST_CASE("a configless login node has its policy where slurm.conf would be") {
    CHECK(config::policy_path("/run/slurm/conf/slurm.conf") ==
          config::policy_path(config::default_slurm_conf_path()));
}

}  // namespace reserve::remote
