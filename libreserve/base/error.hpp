#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace reserve::inline base {

enum class ErrorKind { failed, bad_input, conflict, not_permitted, unreachable };

/// The one exception type. The message names the cause; the hint, if any, names the fix.
class Error : public std::runtime_error {
public:
    Error(ErrorKind kind, const std::string& message, std::string hint = {})
        : std::runtime_error(message), kind_(kind), hint_(std::move(hint)) {}

    ErrorKind kind() const { return kind_; }
    const std::string& hint() const { return hint_; }

private:
    ErrorKind kind_;
    std::string hint_;
};

inline Error bad_input(const std::string& message, std::string hint = {}) {
    return {ErrorKind::bad_input, message, std::move(hint)};
}

inline Error failure(const std::string& message, std::string hint = {}) {
    return {ErrorKind::failed, message, std::move(hint)};
}

}  // namespace reserve::inline base
