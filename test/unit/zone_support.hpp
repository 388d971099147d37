#pragma once

#include <cstdlib>
#include <ctime>
#include <optional>
#include <string>

/// Sets the process's time zone for as long as it lives.
class InZone {
public:
    explicit InZone(const std::string& name) {
        if (const char* old = std::getenv("TZ")) before_ = old;
        setenv("TZ", name.c_str(), 1);
        tzset();
    }
    InZone(const InZone&) = delete;
    ~InZone() {
        before_ ? setenv("TZ", before_->c_str(), 1) : unsetenv("TZ");
        tzset();
    }

private:
    std::optional<std::string> before_;
};
