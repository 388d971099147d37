#include "site/cluster_cache.hpp"

#include "base/pace.hpp"

namespace reserve::inline site {
namespace {

using namespace std::chrono_literals;

template <class Value>
std::shared_ptr<const Value> shared(Value value) {
    return std::make_shared<const Value>(std::move(value));
}

bool changes_seldom(Part part) {
    return part >= Part::controller;
}

}  // namespace

ClusterCache::ClusterCache(SlurmReader& slurm, Keep keep, Machine machine)
    : slurm_(slurm), keep_(keep), machine_(std::move(machine)) {}

ClusterCache::ClusterCache(SlurmReader& slurm, std::chrono::seconds refresh)
    : slurm_(slurm), refresh_(refresh) {}

ClusterCache::Answer ClusterCache::ask(Part part) {
    switch (part) {
        case Part::nodes: return slurm_.nodes();
        case Part::partitions: return shared(slurm_.partitions());
        case Part::reservations: return shared(slurm_.reservations());
        case Part::jobs:
            if (must_reload_jobs_.exchange(false)) slurm_.forget_jobs();
            return slurm_.jobs();
        case Part::controller: return shared(slurm_.controller());
        case Part::qos: return shared(slurm_.qos());
        case Part::accounts: return shared(slurm_.accounts(""));
        case Part::coordinators: return shared(slurm_.coordinators(""));
        case Part::hidden_nodes: break;
    }
    Names hidden = slurm_.nodes()->hidden().names();
    hidden.resize(std::min(hidden.size(), most_hidden_nodes_asked));
    slurm_.forget_hidden_nodes();
    return shared(slurm_.hidden_nodes(NodeSet(std::move(hidden))));
}

ClusterCache::Answer ClusterCache::get(Part part, bool must_be_new) {
    if (refresh_) return get_shared(part, must_be_new);
    if (part != Part::accounts || keep_ != Keep::accounts) return ask(part);
    Memo& memo = memos_.at(static_cast<std::size_t>(part));
    if (const auto began = machine_.stopwatch();
        !memo.answer || must_be_new || began >= memo.good_until) {
        memo.answer = ask(part);
        memo.good_until = began + Pace{1000, 5s, 1min}.after(machine_.stopwatch() - began);
    }
    return memo.answer;
}

void ClusterCache::ask_in_background(Part part) {
    const auto began = machine_.stopwatch();
    Answer answer;
    std::optional<Error> trouble;
    try {
        answer = ask(part);
    } catch (const Error& error) {
        trouble = error;
    } catch (const std::exception& error) {
        trouble = failure(error.what());
    }
    const auto now = machine_.stopwatch();
    const bool was_costly = !trouble && now - began >= 50ms;
    const auto rest =
        was_costly ? Pace{changes_seldom(part) ? 100 : 4, 0s, 1min}.after(now - began) : 0s;
    const Machine::Duration period =
        std::max(refresh_.value_or(0s), changes_seldom(part) ? 5s : 0s);

    const std::lock_guard lock(mutex_);
    Memo& memo = memos_.at(static_cast<std::size_t>(part));
    if (!trouble) memo.answer = std::move(answer);
    memo.trouble = std::move(trouble);
    memo.good_until = ((now + rest) / period + 1) * period;
    memo.was_costly = was_costly;
    memo.is_pending = false;
    answered_.notify_all();
}

ClusterCache::Answer ClusterCache::get_shared(Part part, bool must_be_new) {
    std::unique_lock lock(mutex_);
    Memo& memo = memos_.at(static_cast<std::size_t>(part));
    const auto has_answered = [&] { return !memo.is_pending; };
    // A question that is under way may be from before whatever the caller has to see.
    if (must_be_new) answered_.wait(lock, has_answered);

    const auto now = machine_.stopwatch();
    const bool missed_a_sync =
        !changes_seldom(part) && !memo.was_costly && memo.last_sync != last_sync_;
    if (!memo.is_pending && (must_be_new || now >= memo.good_until || missed_a_sync)) {
        queue_.add(0s, [this, part] { ask_in_background(part); });
        memo.asked = now;
        memo.last_sync = last_sync_;
        memo.is_pending = true;
    }

    const bool last_will_do = changes_seldom(part) && memo.answer;
    if (must_be_new) {
        answered_.wait(lock, has_answered);
    } else {
        // Counted from the asking, so that callers wait once for a hung slurmctld, not once each.
        const bool has_something_to_say =
            memo.trouble || (last_will_do && memo.asked < memo.good_until + 1min);
        answered_.wait_for(lock, memo.asked + (has_something_to_say ? 300ms : 5s) - now,
                           has_answered);
        if (last_will_do) return memo.answer;
    }
    if (memo.trouble) throw Error(*memo.trouble);
    if (memo.is_pending)
        throw Error(ErrorKind::unreachable, "slurmctld has not answered yet",
                    "See whether it is up: scontrol ping");
    return memo.answer;
}

void ClusterCache::note_last_sync(const FileStamp& stamp) {
    const std::lock_guard lock(mutex_);
    last_sync_ = stamp;
}

std::shared_ptr<const Accounts> ClusterCache::accounts_of(const std::string& user) {
    return refresh_ ? std::static_pointer_cast<const Accounts>(get(Part::accounts, false))
                    : shared(slurm_.accounts(user));
}

std::shared_ptr<const Coordinators> ClusterCache::coordinators_of(const std::string& user) {
    return refresh_ ? std::static_pointer_cast<const Coordinators>(get(Part::coordinators, false))
                    : shared(slurm_.coordinators(user));
}

std::vector<Node> ClusterCache::hidden_nodes(const NodeSet& names) {
    if (!refresh_) return slurm_.hidden_nodes(names);
    auto nodes = *std::static_pointer_cast<const std::vector<Node>>(get(Part::hidden_nodes, false));
    std::erase_if(nodes, [&](const Node& node) { return !names.contains(node.name); });
    return nodes;
}

}  // namespace reserve::inline site
