#include "remote/messages.hpp"

#include <fmt/format.h>

#include "base/choice.hpp"
#include "base/error.hpp"
#include "output/json.hpp"

namespace reserve::remote {
namespace {

using output::Json;

const Names& printout_kinds() {
    static const Names kinds{"text", "change", "warning", "error", "hint"};
    return kinds;
}

/// A parsed JSON value takes many times the memory of its text, so their number is limited too.
constexpr std::size_t most_request_values = 10'000, longest_nonce = 64;

Json parse_message(const std::string& text, std::size_t most_values = SIZE_MAX) {
    constexpr int deepest = 3;
    std::size_t values = 0;
    return Json::parse(text, [&](int depth, Json::parse_event_t, const Json&) {
        if (++values > most_values) throw bad_input("the command has too many words");
        if (depth > deepest) throw bad_input("the message is nested too deeply");
        return true;
    });
}

std::string printable_lines(std::string_view text) {
    std::string result;
    for (auto end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
        result.append(printable(text.substr(0, end))).push_back('\n');
        text.remove_prefix(end + 1);
    }
    return result + printable(text);
}

}  // namespace

std::string message_format() {
    return "reservectl " RESERVE_VERSION;
}

std::string encode(const Request& request) try {
    std::string text = Json{
        {"format", message_format()},
        {"ticket", request.ticket},
        {"nonce", request.nonce},
        {"cluster", request.cluster},
        {"words", request.words},
        {"behind_sudo", request.behind_sudo},
        {"file", request.file},
        {"last_event", request.last_event},
        {"events_since", request.events_since},
        {"zone",
         request.zone}}.dump();
    if (text.size() <= max_request_bytes) return text;
    throw bad_input(
        fmt::format("the server takes commands of up to {} KiB", max_request_bytes >> 10),
        "Run it on the controller.");
} catch (const Json::exception&) {
    throw bad_input("the command line is not UTF-8 text");
}

Request decode_request(const std::string& text) try {
    const Json message = parse_message(text, most_request_values);
    if (message.at("format") != message_format()) {
        throw bad_input("this server is only for " + message_format(),
                        "Install the same release of reservectl on both machines.");
    }
    const std::string nonce = message.at("nonce");
    if (nonce.size() > longest_nonce) throw bad_input("the request's nonce is too long");
    return {message.at("words").get<Names>(),
            message.at("behind_sudo"),
            message.at("file"),
            message.at("last_event"),
            message.at("ticket"),
            message.at("cluster"),
            message.at("zone"),
            message.at("events_since"),
            nonce};
} catch (const Json::exception&) {
    throw bad_input("the credential does not carry a command of reservectl");
}

std::string encode(const Answer& answer) {
    Json printed = Json::array();
    for (const auto& [kind, text] : answer.printed)
        printed.push_back(Json::array({printout_kinds().at(static_cast<std::size_t>(kind)), text}));
    return Json{{"exit", answer.exit},
                {"printed", std::move(printed)},
                {"last_event", answer.last_event},
                {"events_since", answer.events_since}}
        .dump(-1, ' ', false, Json::error_handler_t::replace);
}

Answer decode_answer(const std::string& text) try {
    const Json message = parse_message(text);
    Answer answer{.exit = message.at("exit"),
                  .last_event = message.at("last_event"),
                  .events_since = message.at("events_since")};
    for (const Json& each : message.at("printed")) {
        const auto kind = static_cast<output::Printout::Kind>(
            choose(each.at(0).get<std::string>(), printout_kinds(), "kind of output"));
        const std::string words = each.at(1);
        answer.printed.push_back({kind, kind == output::Printout::Kind::text
                                            ? printable_lines(words)
                                            : printable(words)});
    }
    return answer;
} catch (const Json::exception&) {
    throw bad_input("the answer is not one of reserve-web's");
}

std::string text_field(const std::string& document, const std::string& name) try {
    return parse_message(document, most_request_values).at(name).get<std::string>();
} catch (const std::exception&) {
    return "";
}

}  // namespace reserve::remote
