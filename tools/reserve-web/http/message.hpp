#pragma once

#include <sys/types.h>

#include <map>
#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"
#include "output/json_fwd.hpp"

namespace reserve::web {

constexpr std::size_t max_body_bytes = 1 << 20;

struct HttpRequest {
    std::string method, path, body;
    std::map<std::string, std::string> query;
    std::map<std::string, std::string> headers;  ///< by lower-case name; repeats joined by ", "
    std::string peer_address;                    ///< empty on a Unix socket
    std::optional<uid_t> peer_user;              ///< only on a Unix socket

    /// Empty if absent.
    std::string header(const std::string& name) const;
};

/// Shared, so that one large answer can go to many viewers.
using SharedText = std::shared_ptr<const std::string>;

struct Response {
    unsigned status = 200;
    std::string type;
    SharedText body;
    std::map<std::string, std::string> headers;
};

/// A refusal that only HTTP has a word for.
class HttpError : public Error {
public:
    HttpError(unsigned status, const std::string& message, std::string hint = {})
        : Error(ErrorKind::bad_input, message, std::move(hint)), status_(status) {}

    unsigned status() const { return status_; }

private:
    unsigned status_;
};

SharedText share(std::string text);
SharedText json_text(output::Json fields, bool indented = true);
Response json_response(SharedText text, unsigned status = 200);

/// The one place where failures become statuses.
Response error_response(const std::exception& failure);

/// One line on standard error, whatever is in the text.
void log_line(std::string_view text);

}  // namespace reserve::web
