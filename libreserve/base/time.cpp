#include "base/time.hpp"

#include <fmt/format.h>

#include <array>
#include <ctime>
#include <optional>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/zone.hpp"

namespace reserve::inline base {
namespace {

constexpr Time minute = 60, hour = 60 * minute, day = 24 * hour;
constexpr Time longest_duration = 36'525 * day;

std::string format_fields(const std::tm& fields, const char* pattern) {
    std::array<char, 48> text{};
    return {text.data(), std::strftime(text.data(), text.size(), pattern, &fields)};
}

/// A time that the clocks show twice gets its offset, and then its date, so that it reads back.
std::string format_wall_clock(Time moment, const char* pattern) {
    const std::tm fields = wall_clock(moment);
    if (moment == forever || moments_showing(fields).size() < 2)
        return format_fields(fields, pattern);
    const std::string text =
        format_fields(fields, fields.tm_sec == 0 ? "%Y-%m-%dT%H:%M%z" : "%Y-%m-%dT%H:%M:%S%z");
    return text.substr(0, text.size() - 2) + ":" + text.substr(text.size() - 2);
}

class TimeReader {
public:
    TimeReader(std::string_view text, Time now)
        : original_(text), text_(lower(trim(text))), rest_(text_), now_(now) {}

    Time read() {
        if (take("now")) return rest_.empty() ? now_ : now_ + read_distance();
        if (take("uts")) {
            if (const auto seconds = parse_count(rest_)) return *seconds;
            refuse();
        }
        fields_ = wall_clock(now_);
        fields_.tm_hour = fields_.tm_min = fields_.tm_sec = 0;
        const bool has_date = read_date();
        if (has_date && rest_.empty()) return local_moment(false);
        if (has_date && !take("t") && !take(" ") && !take("-")) refuse();
        read_clock();
        if (has_date && !rest_.empty()) return utc_moment() - read_offset();
        if (!rest_.empty()) refuse();
        if (has_date) return local_moment(true);
        for (const Time moment : moments_showing(fields_)) {
            if (moment > now_) return moment;
        }
        if (local_moment(false) <= now_) add_day();
        return local_moment(true);
    }

private:
    [[noreturn]] void refuse(std::string_view cause = "it is not a time") const {
        throw bad_input(fmt::format("cannot use {}: {}", quote(original_), cause),
                        "Write 2027-01-15T08:00, 2027-01-15T08:00:00+01:00, 18:00 or now+2days.");
    }

    bool take(std::string_view word) {
        if (!rest_.starts_with(word)) return false;
        rest_.remove_prefix(word.size());
        return true;
    }

    std::size_t digits_ahead() const {
        return std::min(rest_.find_first_not_of("0123456789"), rest_.size());
    }

    int number(std::size_t most_digits, int low, int high) {
        const auto length = std::min(digits_ahead(), most_digits);
        const auto value = parse_count(rest_.substr(0, length));
        if (!value) refuse();
        if (*value < low || *value > high) refuse(fmt::format("{} is out of range", *value));
        rest_.remove_prefix(length);
        return static_cast<int>(*value);
    }

    Time read_distance() {
        constexpr std::array<std::pair<std::string_view, Time>, 5> units{{{"seconds", 1},
                                                                          {"minutes", minute},
                                                                          {"hours", hour},
                                                                          {"days", day},
                                                                          {"weeks", 7 * day}}};
        const Time sign = take("-") ? -1 : 1;
        if (sign > 0 && !take("+")) refuse();
        const Time count = number(9, 0, 999'999'999);
        for (const auto& [name, length] : units) {
            if (!name.starts_with(trim(rest_))) continue;
            if (count * length > longest_duration) refuse("it is over 100 years away");
            return sign * count * length;
        }
        refuse("the unit must be seconds, minutes, hours, days or weeks");
    }

    bool read_date() {
        if (take("today")) return true;
        if (take("tomorrow")) {
            add_day();
            return true;
        }
        const auto after_digits = rest_.substr(digits_ahead());
        if (digits_ahead() == 4 && after_digits.starts_with('-')) {
            fields_.tm_year = number(4, 1970, 9998) - 1900;
            take("-");
            read_month_and_day("-");
            return true;
        }
        // MM/DD[/YY], MM.DD[.YY] or MMDD[YY]
        const bool is_packed = digits_ahead() == 4 || digits_ahead() == 6;
        const auto separator = is_packed ? "" : after_digits.substr(0, 1);
        if (!is_packed && separator != "/" && separator != ".") return false;
        read_month_and_day(separator);
        if (is_packed ? digits_ahead() > 0 : take(separator)) {
            fields_.tm_year =
                digits_ahead() > 2 ? number(4, 1970, 9998) - 1900 : number(2, 0, 99) + 100;
        } else if (local_moment(false) + day <= now_) {
            ++fields_.tm_year;
        }
        return true;
    }

    void read_month_and_day(std::string_view separator) {
        fields_.tm_mon = number(2, 1, 12) - 1;
        if (!take(separator)) refuse();
        fields_.tm_mday = number(2, 1, 31);
    }

    void read_clock() {
        constexpr std::array<std::pair<std::string_view, int>, 5> named{
            {{"midnight", 0}, {"elevenses", 11}, {"noon", 12}, {"fika", 15}, {"teatime", 16}}};
        for (const auto& [name, at_hour] : named) {
            fields_.tm_hour = at_hour;
            if (take(name)) return;
        }
        fields_.tm_hour = number(2, 0, 23);
        if (!take(":")) refuse();
        fields_.tm_min = number(2, 0, 59);
        if (take(":")) fields_.tm_sec = number(2, 0, 59);
        if (take(".")) rest_.remove_prefix(digits_ahead());
        rest_ = trim(rest_);
        if (const bool afternoon = take("pm"); afternoon || take("am")) {
            if (fields_.tm_hour > 12) refuse();
            fields_.tm_hour = fields_.tm_hour % 12 + (afternoon ? 12 : 0);
        }
    }

    Time read_offset() {
        Time offset = 0;
        if (!take("z")) {
            const Time sign = take("-") ? -1 : 1;
            if (sign > 0 && !take("+")) refuse();
            offset = number(2, 0, 23) * hour;
            if (take(":") || !rest_.empty()) offset += number(2, 0, 59) * minute;
            offset *= sign;
        }
        if (!rest_.empty()) refuse();
        return offset;
    }

    void add_day() {
        ++fields_.tm_mday;
        timegm(&fields_);
    }

    Time utc_moment() const {
        std::tm normal = fields_;
        const Time moment = timegm(&normal);
        if (normal.tm_mday != fields_.tm_mday) refuse("that month has no such day");
        return moment;
    }

    Time local_moment(bool exact_clock) const {
        utc_moment();
        if (exact_clock && moments_showing(fields_).empty()) refuse("the clocks skip that time");
        return moment_showing(fields_);
    }

    std::string_view original_;
    std::string text_;
    std::string_view rest_;
    Time now_;
    std::tm fields_{};
};

/// The sum of the colon-separated numbers, each times its unit.
std::optional<Time> sum_of_fields(std::string_view text, const std::vector<Time>& units) {
    Time total = 0;
    for (const Time unit : units) {
        const auto colon = text.find(':');
        const auto value = parse_count(text.substr(0, colon));
        if (!value || *value > longest_duration) break;
        total += *value * unit;
        if (colon == std::string_view::npos) return total;
        text.remove_prefix(colon + 1);
    }
    return std::nullopt;
}

}  // namespace

void subtract(std::vector<Window>& windows, const Window& part) {
    for (auto each = windows.begin(); each != windows.end(); ++each) {
        if (!each->overlaps(part)) continue;
        const Window after{part.end, each->end};
        each->end = part.start;
        if (!after.empty()) each = windows.insert(each + 1, after);
    }
    std::erase_if(windows, [](const Window& each) { return each.empty(); });
}

void merge(std::vector<Window>& windows) {
    std::ranges::sort(windows, {}, &Window::start);
    std::vector<Window> merged;
    for (const auto& window : windows) {
        if (merged.empty() || merged.back().end < window.start) {
            merged.push_back(window);
        } else {
            merged.back().end = std::max(merged.back().end, window.end);
        }
    }
    windows = std::move(merged);
}

Time current_time() {
    // time() lags the precise clock by up to a tick, so two processes could disagree on the order.
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec;
}

Time parse_time(std::string_view text, Time now) {
    // An offset can carry a time past the last year that we read, and it must read back in UTC.
    constexpr Time year_9999 = 253'370'764'800;
    const Time moment = TimeReader(text, now).read();
    if (moment >= year_9999) throw bad_input("cannot use " + quote(text) + ": it is after 9998");
    return moment;
}

Time parse_past_time(std::string_view text, Time now) {
    if (equal_ignoring_case(text, "yesterday"))
        return parse_time("today", parse_time("today", now) - 1);
    const Time moment = parse_time(text, now);
    if (moment <= now || lower(text).starts_with("now") || lower(text).starts_with("to"))
        return moment;
    // Only a time of day, or a date with no year, depends on when it is read.
    const Time from_yesterday = parse_time(text, now - day);
    return from_yesterday <= now ? from_yesterday : parse_time(text, now - 364 * day);
}

bool is_time_of_day(std::string_view text) {
    const std::string word = lower(trim(text));
    return word.find_first_of("-/.") == std::string::npos && !word.starts_with("now") &&
           !word.starts_with("to");
}

Time parse_duration(std::string_view text) {
    text = trim(text);
    if (contains({"unlimited", "infinite"}, lower(text))) return forever;
    std::optional<Time> total;
    if (const auto dash = text.find('-'); dash != std::string_view::npos) {
        const auto days = sum_of_fields(text.substr(0, dash), {day});
        const auto clock = sum_of_fields(text.substr(dash + 1), {hour, minute, 1});
        if (days && clock) total = *days + *clock;
    } else {
        total = sum_of_fields(text, {minute, 1});
        if (!total) total = sum_of_fields(text, {hour, minute, 1});
    }
    if (!total || *total == 0 || *total > longest_duration) {
        throw bad_input(quote(text) + " is not a duration between a second and 100 years",
                        "Write minutes (90), H:M:S (12:00:00) or days-hours (21-0).");
    }
    return *total;
}

std::string format_utc(Time moment) {
    const std::time_t value = moment;
    std::tm fields{};
    gmtime_r(&value, &fields);
    return format_fields(fields, "%Y-%m-%dT%H:%M:%SZ");
}

std::string format_local(Time moment) {
    return format_wall_clock(
        moment, wall_clock(moment).tm_sec == 0 ? "%Y-%m-%dT%H:%M" : "%Y-%m-%dT%H:%M:%S");
}

std::string format_clock(Time moment, Time now) {
    const auto then = wall_clock(moment), today = wall_clock(now);
    const bool same_day = then.tm_year == today.tm_year && then.tm_yday == today.tm_yday;
    return format_wall_clock(moment, same_day ? "%H:%M" : "%Y-%m-%dT%H:%M");
}

std::string format_duration(Time length) {
    return fmt::format("{}-{:02}:{:02}:{:02}", length / day, length / hour % 24,
                       length / minute % 60, length % minute);
}

std::string describe(const Window& window, Time now) {
    return (window.start > now ? " from " + format_local(window.start) : "") +
           (window.end != forever ? " until " + format_local(window.end) : "");
}

}  // namespace reserve::inline base
