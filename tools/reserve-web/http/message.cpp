#include "http/message.hpp"

#include <cstdio>

#include "output/json.hpp"

namespace reserve::web {
namespace {

unsigned status_of(const Error& error) {
    if (const auto* refusal = dynamic_cast<const HttpError*>(&error)) return refusal->status();
    switch (error.kind()) {
        case ErrorKind::bad_input: return 400;
        case ErrorKind::not_permitted: return 403;
        case ErrorKind::conflict: return 409;
        case ErrorKind::unreachable: return 503;
        default: return 500;
    }
}

}  // namespace

std::string HttpRequest::header(const std::string& name) const {
    const auto found = headers.find(lower(name));
    return found == headers.end() ? "" : found->second;
}

SharedText share(std::string text) {
    return std::make_shared<const std::string>(std::move(text));
}

SharedText json_text(output::Json fields, bool indented) {
    return share(output::to_text(output::versioned(std::move(fields)), indented) + "\n");
}

Response json_response(SharedText text, unsigned status) {
    return {status, "application/json", std::move(text)};
}

Response error_response(const std::exception& failure) {
    const auto* error = dynamic_cast<const Error*>(&failure);
    if (error == nullptr) log_line(failure.what());
    Response response =
        json_response(json_text({{"error", failure.what()},
                                 {"hint", output::text_or_null(error ? error->hint() : "")}}),
                      error ? status_of(*error) : 500);
    if (response.status == 401) response.headers["WWW-Authenticate"] = "Bearer";
    return response;
}

void log_line(std::string_view text) {
    std::fputs(("reserve-web: " + printable(text) + "\n").c_str(), stderr);
}

}  // namespace reserve::web
