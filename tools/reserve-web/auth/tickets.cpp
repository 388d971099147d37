#include "auth/tickets.hpp"

#include <fmt/format.h>

#include <random>

#include "base/text.hpp"

namespace reserve::web {

Tickets::Tickets()
    : prefix_(fmt::format("{:x}{:x}-", std::random_device()(), std::random_device()())) {}

void Tickets::drop_old() {
    constexpr std::size_t most_open = 100'000;
    const auto oldest = Clock::now() - std::chrono::minutes(1);
    while (!open_.empty() && (open_.size() > most_open || open_.begin()->second < oldest))
        open_.erase(open_.begin());
}

std::string Tickets::issue() {
    const std::lock_guard lock(mutex_);
    drop_old();
    open_[++issued_] = Clock::now();
    return prefix_ + std::to_string(issued_);
}

bool Tickets::redeem(const std::string& ticket) {
    const auto number =
        ticket.starts_with(prefix_) ? parse_count(ticket.substr(prefix_.size())) : std::nullopt;
    const std::lock_guard lock(mutex_);
    drop_old();
    return number && open_.erase(*number) > 0;
}

}  // namespace reserve::web
