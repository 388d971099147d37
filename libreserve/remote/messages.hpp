#pragma once

#include "base/time.hpp"
#include "output/printer.hpp"

/// What reservectl and reserve-web say to each other: docs/roles.md. A GET of `route` gives a
/// one-time ticket, and the server's release. The body of a POST is a MUNGE credential, which has
/// the whole request inside it. The answer comes back as sealed_answer.hpp says.
namespace reserve::remote {

constexpr std::string_view route = "/api/v1/command";

/// MUNGE and reserve-web take 1 MiB, and a credential is a third larger than what it carries.
constexpr std::size_t max_sealed_bytes = 700 << 10;
constexpr std::size_t max_request_bytes = max_sealed_bytes;

/// "reservectl 0.3.0". Messages change freely between releases, so each side refuses any other. The
/// name also tells our credentials from those that were made for any other program.
std::string message_format();

struct Request {
    Names words;              ///< of the command line
    std::string behind_sudo;  ///< counts only if root or SlurmUser says so
    std::string file;         ///< the text of --file
    std::int64_t last_event = 0;
    std::string ticket, cluster;
    std::string zone;  ///< by IANA name, in which times are typed and shown
    Time events_since = 0;
    std::string nonce;  ///< which the answer must repeat
};

struct Answer {
    int exit = 0;
    std::vector<output::Printout> printed;
    // These two go into the next request of `events --follow`.
    std::int64_t last_event = 0;
    Time events_since = 0;
};

// These throw bad_input.
std::string encode(const Request& request);
std::string encode(const Answer& answer);
Request decode_request(const std::string& text);
/// Makes the texts printable, whoever has sent them.
Answer decode_answer(const std::string& text);

/// A text field of one of the API's answers. Empty if it has none, or is no JSON.
std::string text_field(const std::string& document, const std::string& name);

}  // namespace reserve::remote
