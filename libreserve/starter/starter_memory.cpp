#include "starter/starter_memory.hpp"

#include <algorithm>

#include "base/pace.hpp"

namespace reserve::starter {
namespace {

constexpr Time shortest_backoff = 5, longest_backoff = 120;
/// It grows back by one a second.
constexpr int usual_allowance = 32, largest_allowance = 2 * most_updates;

int& allowance_of(StarterMemory& memory, uid_t user, Time now) {
    auto& [left, as_of] = memory.allowances.try_emplace(user, usual_allowance, now).first->second;
    const Time rested = std::clamp<Time>(now - std::exchange(as_of, now), 0, usual_allowance);
    left = std::max(left, std::min(usual_allowance, left + static_cast<int>(rested)));
    return left;
}

}  // namespace

void StarterMemory::back_off(const std::string& key, std::size_t fingerprint, Backoff::Kind kind,
                             Time now) {
    Backoff& backoff = state.backoffs[key];
    if (backoff.since == now) return;  // jobs under one limit share it
    const Time before = backoff.fingerprint == fingerprint ? backoff.until - backoff.since : 0;
    backoff = {kind, fingerprint, now,
               now + std::max(shortest_backoff, doubled(before, 1, longest_backoff))};
}

void StarterMemory::back_off(const RunnableJob& runnable, Backoff::Kind kind, Time now) {
    back_off(runnable.key, runnable.fingerprint_for(kind), kind, now);
}

bool StarterMemory::spend_allowance_of(uid_t user, Time now) {
    int& left = allowance_of(*this, user, now);
    if (left == 0) return false;
    --left;
    return true;
}

void StarterMemory::reward_start(uid_t user, Time now) {
    int& left = allowance_of(*this, user, now);
    left = std::min(left + 2, largest_allowance);
}

void StarterMemory::forget_old(Time now) {
    std::erase_if(state.backoffs,
                  [&](const auto& entry) { return now - entry.second.until > longest_backoff; });
    std::erase_if(allowances,
                  [&](const auto& entry) { return now - entry.second.second > usual_allowance; });
}

}  // namespace reserve::starter
