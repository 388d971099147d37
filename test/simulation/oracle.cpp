#include "simulation/oracle.hpp"

#include "simulation/people.hpp"

namespace reserve::sim {

namespace {

using Windows = std::vector<Window>;

Windows windows_in(const Names& words, std::size_t first) {
    Windows windows;
    for (std::size_t i = first; i + 1 < words.size(); i += 2)
        windows.push_back({std::stoll(words[i]), std::stoll(words[i + 1])});
    return windows;
}

/// Day by day, and not through Schedule, so that a mistake there shows.
Windows occurrences_in(const store::Statement& row) {
    const Window window{row.integer(2), row.optional_integer(3).value_or(forever)};
    if (row.text(9).empty()) return {window};
    const Zone zone(row.text(9));
    Windows windows = windows_in(split(row.text(15), " "), 0);
    for (Time start = row.integer(10); date_of(start) <= row.integer(13); start += seconds_a_day) {
        const Time days_from_monday = (start / seconds_a_day + 3) % 7;
        if ((row.integer(12) >> days_from_monday & 1) != 0 &&
            !contains(split(row.text(14), " "), std::to_string(date_of(start))))
            windows.push_back(window &
                              Window{zone.moment(start), zone.moment(start + row.integer(11))});
    }
    std::erase_if(windows, [](const Window& each) { return each.empty(); });
    return windows;
}

}  // namespace

void Oracle::observe(const std::string& database, const Setup& setup, Time now) {
    const store::Store store(database, store::Connection::Use::read);
    const store::Connection& connection = store.connection();
    Era era{now, setup};
    // Loans come first, since they are taken out of their lenders' times.
    auto row = connection.prepare(
        "SELECT nodes, team, starts, ends, lend, marks, stands_in_for, taken_from, gaps, zone, "
        "local_start, length, days, last_day, skipped, extra FROM reservations "
        "ORDER BY marks & 16 DESC");
    while (row.next()) {
        const auto marked = [&](int bits) { return (row.integer(5) & bits) != 0; };
        const Time minutes = row.integer(5) >> 36;
        const Windows occurrences = occurrences_in(row);
        for (const auto& node : NodeSet::parse(row.text(0))) {
            Windows windows = occurrences;
            for (const auto& line : split(row.text(8), "\n")) {
                const Names words = split(line, " ");
                if (!NodeSet::parse(words.at(0)).contains(node)) continue;
                for (const Window& gap : windows_in(words, 1)) subtract(windows, gap);
            }
            const Windows whole = windows;
            for (const Row& loan : era.bookings) {
                if (!marked(48) && loan.node == node && loan.lender == row.text(1))
                    subtract(windows, {loan.starts, loan.ends});
            }
            for (const auto& [start, end] : windows) {
                const bool is_start = row.text(9).empty()
                                          ? start == row.integer(2)
                                          : std::ranges::count(whole, start, &Window::start) > 0;
                era.bookings.push_back({node, row.text(1), start, end, row.integer(4) != 0,
                                        marked(1), marked(4) && is_start, marked(8), !marked(48),
                                        row.text(6), marked(16) ? row.text(7) : "",
                                        (row.integer(5) >> 16 & 0xfffff) != 0, marked(64),
                                        minutes == 0 ? forever : minutes * 60});
            }
        }
    }
    for (auto rows =
             connection.prepare("SELECT name, accounts, groups, users, overflow FROM teams");
         rows.next();)
        era.teams[rows.text(0)] = {split(rows.text(1), "\n"), split(rows.text(2), "\n"),
                                   split(rows.text(3), "\n"), rows.integer(4) == 1};
    eras_.push_back(std::move(era));
}

std::size_t Oracle::era_at(Time moment) const {
    std::size_t first = era();
    while (first > 0 && eras_[first].since >= moment) --first;
    return first;
}

bool Oracle::Era::is_in(const std::string& team, const Job& job) const {
    const Person& owner = person(job.uid);
    Members members = teams.contains(team) ? teams.at(team) : Members{};
    if (members.accounts.size() + members.groups.size() + members.users.size() == 0)
        (setup.accounting ? members.accounts : members.groups) = {team};
    return contains(members.users, owner.user.name) || contains(members.accounts, job.account) ||
           (job.account == "lab" && contains(members.accounts, "vision")) ||
           std::ranges::any_of(owner.groups,
                               [&](const auto& group) { return contains(members.groups, group); });
}

bool Oracle::Era::is_for(const Row& row, const Job& job) const {
    const auto is_in_under = [&](const std::string& account) {
        return is_in(row.team, {.uid = job.uid, .account = account});
    };
    return is_in(row.team, job) || (row.is_extra && setup.accounting &&
                                    std::ranges::any_of(person(job.uid).accounts, is_in_under));
}

bool Oracle::Era::is_own(const Job& job, const std::string& node, Time moment) const {
    const Row* row = row_of(node, moment);
    return row != nullptr && is_for(*row, job);
}

bool Oracle::is_on_own_nodes(const JobRecord& record, Time now) const {
    return std::ranges::all_of(NodeSet::parse(record.job.nodes), [&](const auto& node) {
        return eras_.back().is_own(record.job, node, now);
    });
}

const Oracle::Row* Oracle::Era::row_of(const std::string& node, Time moment) const {
    for (const Row& row : bookings) {
        if (row.is_on(moment) && row.node == node && node != setup.always_shared) return &row;
    }
    return nullptr;
}

bool Oracle::Era::allows(const JobRecord& record, const Slurm& slurm, const std::string& node,
                         Time moment, bool borrows) const {
    const Job& job = record.job;
    if (node == record.asked.exclude ||
        !contains(slurm.nodes.find(node)->traits.partitions, job.needs.partitions.front()))
        return false;
    bool holds_nodes = false, has_own = false, owner_overflows = false, holder_overflows = false;
    const auto overflow_of = [&](const std::string& team) {
        return teams.contains(team) && teams.at(team).overflow;
    };
    for (const Row& row : bookings) {
        if (!row.is_on(moment) || row.node == setup.always_shared) continue;
        const auto gives_it_back = [&](const Row& later) {
            return later.node == row.node && later.team == row.lender && later.is_own &&
                   !later.is_extra && later.starts > moment;
        };
        const std::string owner = row.is_own ? (row.is_extra ? "" : row.team)
                                  : std::ranges::any_of(bookings, gives_it_back) ? row.lender
                                                                                 : "";
        if (!owner.empty() && is_in(owner, job)) {
            holds_nodes = has_own = true;
            owner_overflows |= overflow_of(owner);
        }
        if (!is_for(row, job) || record.asked.limit > row.longest_job) continue;
        holds_nodes = true;
        holder_overflows |= is_in(row.team, job) && overflow_of(row.team);
    }
    const bool overflows = has_own ? owner_overflows : holder_overflows;
    const bool scavenges = job.needs.partitions.front() == "scavenger";
    if (!holds_nodes && !scavenges && setup.deny) return false;
    const bool shares = (!has_own && !setup.deny) || overflows || scavenges;
    const bool is_short = borrows && setup.short_jobs && shares && record.asked.limit <= max_time;
    if (const Row* row = row_of(node, moment)) {
        return record.asked.limit <= row->longest_job &&
               (is_for(*row, job) || ((scavenges || is_short) && row->lend));
    }
    return node == setup.always_shared || shares;
}

NodeSet Oracle::allowed(const JobRecord& record, const Slurm& slurm, Time now) const {
    Names names = slurm.nodes.names.names();
    std::erase_if(names,
                  [&](const auto& node) { return !eras_.back().allows(record, slurm, node, now); });
    return NodeSet(names);
}

NodeSet Oracle::borrowable(const JobRecord& record, const Slurm& slurm, Time now) const {
    Names names = slurm.nodes.names.names();
    std::erase_if(names, [&](const auto& node) {
        return !eras_.back().allows(record, slurm, node, now, true);
    });
    return NodeSet(names) - allowed(record, slurm, now);
}

NodeSet Oracle::nodes_with_keep_idle(Time now) const {
    Names names;
    for (const Row& row : eras_.back().bookings) {
        if (row.keeps_idle && row.is_on(now)) names.push_back(row.node);
    }
    return NodeSet(names);
}

bool Oracle::was_allowed(const JobRecord& record, const Slurm& slurm, std::size_t era, Time first,
                         Time now, bool borrows) const {
    const NodeSet given = NodeSet::parse(record.job.nodes);
    for (; era < eras_.size(); ++era) {
        const Time last = era + 1 < eras_.size() ? eras_[era + 1].since : now;
        for (Time moment = std::max(first, eras_[era].since); moment <= last; ++moment) {
            if (std::ranges::all_of(given, [&](const auto& node) {
                    return eras_[era].allows(record, slurm, node, moment, borrows) &&
                           (record.job.qos != Names{"owner"} ||
                            eras_[era].is_own(record.job, node, moment));
                }))
                return true;
        }
    }
    return false;
}

std::string Oracle::holder(const std::string& node, Time now) const {
    const Row* row = eras_.back().row_of(node, now);
    return row == nullptr ? "" : row->team;
}

Time Oracle::next_boundary(Time moment) const {
    Time next = forever;
    for (const Row& row : eras_.back().bookings) {
        for (const Time each : {row.starts, row.ends})
            next = each > moment ? std::min(next, each) : next;
    }
    return next;
}

Time Oracle::next_drain(Time moment) const {
    Time next = forever;
    for (const Row& row : eras_.back().bookings) {
        if (row.drains && row.starts - drain_ahead > moment)
            next = std::min(next, row.starts - drain_ahead);
    }
    return next;
}

Time Oracle::drains_for(const std::string& node, Time now) const {
    Time first = forever;
    for (const Row& row : eras_.back().bookings) {
        if (row.node == node && row.drains && row.starts > now && row.starts - drain_ahead <= now &&
            holder(node, row.starts) == row.team && holder(node, row.starts - 1) != row.team &&
            holder(node, now) != row.team)
            first = std::min(first, row.starts);
    }
    return first;
}

bool Oracle::requeued_at(const std::string& node, Time moment) const {
    const Row* row = eras_.back().row_of(node, moment);
    return row != nullptr && row->requeues && row->starts == moment &&
           holder(node, moment - 1) != row->team;
}

bool Oracle::is_booked(const std::string& node, Time now) const {
    return std::ranges::any_of(eras_.back().bookings,
                               [&](const Row& row) { return row.node == node && row.ends > now; });
}

std::map<std::string, std::string> Oracle::stand_ins(Time now) const {
    std::map<std::string, std::string> found;
    for (const Row& row : eras_.back().bookings) {
        if (row.is_on(now) && !row.stands_in_for.empty()) found[row.node] = row.stands_in_for;
    }
    return found;
}

bool Oracle::could_have_stand_in(const std::string& node, const Slurm& slurm, Time now) const {
    const Era& era = eras_.back();
    const Row* failed = era.row_of(node, now);
    const auto standing = stand_ins(now);
    if (failed == nullptr || !failed->replaces_down ||
        std::ranges::any_of(standing, [&](const auto& entry) { return entry.second == node; }))
        return false;
    std::size_t pool = standing.size();
    bool one_would_do = false;
    for (const Node& other : slurm.nodes.visible) {
        if (!other.in_service || other.name == era.setup.always_shared ||
            era.row_of(other.name, now) != nullptr)
            continue;
        ++pool;
        const auto is_soon = [&](const Row& row) {
            return row.node == other.name && row.ends > now && row.starts < now + 3600;
        };
        one_would_do |=
            other.traits.partitions.size() >= slurm.nodes.find(node)->traits.partitions.size() &&
            std::ranges::none_of(era.bookings, is_soon);
    }
    return one_would_do && pool >= 2 && standing.size() < std::max<std::size_t>(1, pool / 4);
}

}  // namespace reserve::sim
