#include "simulation/months.hpp"

#include <fmt/format.h>

#include <random>

#include "simulation/people.hpp"

namespace reserve::sim {

namespace {

constexpr Time hour = 3600, day = 24 * hour;

class Months {
public:
    Months(std::uint64_t seed, bool trace)
        : random_(seed),
          world_({.accounting = seed / 2 % 2 == 1,
                  .by_reservation = seed % 2 == 1,
                  .deny = seed % 5 == 3,
                  .always_shared = seed % 3 == 2 ? "n8" : "",
                  .gate_is_a_prolog = seed % 4 == 1 || seed % 8 == 6,
                  .needs_starter = seed % 4 > 1 || seed % 16 > 11,
                  .sends_notices = seed % 4 != 1 && seed % 8 != 6,
                  .own_qos = seed / 2 % 2 == 1 && seed % 5 < 3,
                  .short_jobs = seed % 4 > 1 && seed % 8 != 6 && seed % 9 != 1}) {
        world_.tracing = trace;
        world_.watching = true;
    }

    Summary run(int days) {
        while (world_.now < World::beginning + days * day) {
            begin_period(one_in(3));
            for (int bursts = 0; bursts < 3; ++bursts) {
                for (int actions = 0; actions < 25; ++actions) act();
                world_.pass(below(any_of<Time>({hour, 2 * day, 20 * day})));
            }
            world_.settle();
            while (!world_.slurm.jobs.empty() && one_in(2))
                world_.slurm.finish(world_.slurm.jobs.begin()->first, JobRecord::End::cancelled);
        }
        return {world_.tally, world_.store().last_change(),
                static_cast<std::int64_t>(world_.slurm.jobs.size() + world_.slurm.ended.size()),
                world_.faults.strikes};
    }

private:
    // Not the standard's distributions, which differ between libraries.
    std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }
    bool one_in(int count) { return below(count) == 0; }
    template <class Value>
    Value any_of(const std::vector<Value>& values) {
        return values[below(std::ssize(values))];
    }
    std::optional<bool> any_choice() { return one_in(2) ? std::nullopt : std::optional(one_in(2)); }
    std::string any_team() { return any_of<std::string>({"vision", "speech", "guests"}); }
    Time any_length() { return 1 + below(any_of<Time>({20, 20, hour, 5 * day})); }
    NodeSet any_nodes() {
        const auto first = 1 + below(8);
        return NodeSet::parse(
            fmt::format("n[{}-{}]", first, std::min<std::int64_t>(8, first + below(3))));
    }
    ReservationId any_reservation() {
        std::vector<ReservationId> ids{1};
        for (const auto& entry : world_.store().state().reservations) ids.push_back(entry.first);
        return any_of(ids);
    }

    std::optional<Fault> any_fault(int rarity, int most_steps) {
        if (calm_ || !one_in(rarity)) return std::nullopt;
        return Fault{static_cast<int>(1 + below(most_steps)),
                     static_cast<FaultKind>(below(fault_kinds))};
    }

    void begin_period(bool calm) {
        calm_ = calm;
        world_.fault_for = [this](std::string_view process) {
            return process == "gate" ? any_fault(8, 20) : any_fault(10, 25);
        };
        world_.meanwhile = [this] {
            if (is_writing_ && one_in(4)) world_.interleave_watcher();
            if (!one_in(8)) return;
            if (one_in(3)) free_a_node();
            world_.schedule();
            if (world_.faults.depth() < 2 && one_in(2)) world_.run_gates();
        };
    }

    void free_a_node() {
        std::vector<JobId> running;
        for (const auto& [id, each] : world_.slurm.jobs) {
            if (each.job.stage == Job::Stage::running && !each.in_prolog) running.push_back(id);
        }
        if (!running.empty()) world_.slurm.finish(any_of(running), JobRecord::End::finished);
    }

    void break_or_repair_a_node() {
        Names broken, held;
        for (const Node& node : world_.slurm.nodes.visible) {
            if (node.is_broken) broken.push_back(node.name);
            if (!world_.oracle.holder(node.name, world_.now).empty()) held.push_back(node.name);
        }
        const bool repairs = held.empty() || below(3) < std::ssize(broken);
        if (repairs && broken.empty()) return;
        const std::string name = any_of(repairs ? broken : held);
        world_.note(name + (repairs ? " is repaired" : " breaks"));
        world_.slurm.set_broken(name, !repairs);
        world_.pass(0);
    }

    /// More than the unreserved nodes can take.
    void submit_short_jobs() try {
        for (int i = 0; i < 16; ++i) {
            world_.submit({.user = "dave",
                           .runtime = 1 + below(Oracle::max_time),
                           .limit = Oracle::max_time,
                           .batch = !one_in(5)});
        }
        world_.pass(2);
    } catch (const Error& error) {
        world_.note(error.what());
    }

    void requeue_a_borrower() {
        for (const auto& [id, each] : world_.slurm.jobs) {
            if (each.job.stage != Job::Stage::running || each.in_prolog || each.offered_at == 0 ||
                !each.job.requeueable)
                continue;
            world_.note(fmt::format("the owner requeues job {}", id));
            return world_.slurm.requeue(id, false);
        }
    }

    void act() {
        const auto roll = below(100);
        if (roll < 30) {
            edit();
        } else if (roll < 35) {
            break_or_repair_a_node();
        } else if (roll < 44 && world_.setup().short_jobs && world_.slurm.is_up) {
            one_in(2) ? submit_short_jobs() : requeue_a_borrower();
        } else if (roll < 98 && world_.slurm.is_up) {
            try {
                roll < 90 ? submit() : edit_job();
            } catch (const Error& error) {
                world_.note(error.what());
            }
        } else if (roll == 98 && !calm_) {
            world_.take_controller_down(1 + below(30));
        } else if (roll == 99 && one_in(2)) {
            Setup setup = world_.setup();
            setup.by_reservation = !setup.by_reservation;
            world_.note("the steering changes");
            world_.set_up(setup);
            world_.pass(1);
        }
        if (one_in(3)) world_.pass(below(4));
    }

    void submit() {
        for (auto count = 1 + below(3); count > 0; --count) {
            const Person owner = any_of(people());
            const Time runtime = any_of<Time>({10, 600, 600, 6 * hour, 2 * day});
            const JobId id = world_.submit(
                {.user = owner.user.name,
                 .account = world_.setup().accounting ? any_of(owner.accounts) : "",
                 .partition = any_of<std::string>({"main", "main", "main", "half", "scavenger"}),
                 .exclude = one_in(4) ? *any_nodes().begin() : "",
                 .nodes = one_in(4) ? 2 : 1,
                 .runtime = runtime,
                 .limit = one_in(10) ? forever : runtime,
                 .batch = !one_in(5),
                 .requeueable = !one_in(4)});
            JobRecord& record = world_.slurm.jobs.at(id);
            // Only a job with two nodes can be half right.
            record.strays = record.job.batch && one_in(record.asked.nodes == 2 ? 2 : 10);
        }
    }

    void edit_job() {
        std::vector<JobId> queued;
        for (const auto& [id, each] : world_.slurm.jobs) {
            if (each.job.stage == Job::Stage::queued && !each.in_prolog) queued.push_back(id);
        }
        if (queued.empty()) return;
        const JobId id = any_of(queued);
        const auto noted = [&](std::string_view field, const std::string& value) {
            world_.note(fmt::format("the owner sets the {} of job {} to {}", field, id, value));
            return value;
        };
        if (world_.setup().own_qos && one_in(3))
            return world_.slurm.update(id, {.qos = noted("QOS", one_in(2) ? "owner" : "normal")},
                                       false);
        if (one_in(2))
            return world_.slurm.update(
                id, {}, false,
                noted("partition", any_of<std::string>({"main", "half", "scavenger"})));
        const std::string exclude = noted("excluded nodes", one_in(2) ? "" : *any_nodes().begin());
        world_.slurm.update(id, {.exclude = exclude}, false);
        world_.slurm.jobs.at(id).asked.exclude = exclude;
    }

    BookingRequest any_booking() {
        BookingRequest request{any_team(), any_nodes()};
        if (one_in(2)) request.start = world_.now + any_length();
        if (!one_in(3)) request.duration = any_length();
        request.lend = any_choice();
        if (one_in(2)) request.take_from = any_team();
        if (one_in(8)) request.flags.drain = false;
        if (one_in(2)) request.flags.replace_down = true;
        if (one_in(4)) request.flags.extra = !one_in(4);
        if (one_in(5)) request.flags.max_time = any_of<Time>({60, 600, 6 * hour, forever});
        return request;
    }

    BookingRequest any_series() {
        BookingRequest request = any_booking();
        request.start = world_.now + any_length();
        request.duration = 1 + below(4 * hour);
        request.repeat = std::array{Repeat::daily, Repeat::weekdays, Repeat::weekly}.at(below(3));
        request.until =
            *request.start + below(request.repeat == Repeat::weekly ? 40 * day : 6 * day);
        return request;
    }

    BookingRequest any_loan() {
        BookingRequest request = any_booking();
        request.duration = any_length();
        request.take_from.clear();
        request.flags = {.drain = request.flags.drain};
        if (const NodeSet booked = world_.store().state().booked_nodes(); !booked.empty())
            request.nodes = NodeSet({any_of(booked.names())});
        return request;
    }

    edits::Edit any_edit() {
        switch (below(23)) {
            case 0:
                return {edits::ReleaseNodes{any_team(),
                                            one_in(3) ? std::nullopt : std::optional(any_nodes())}};
            case 1: return {edits::ReleaseReservation{any_reservation()}};
            case 2:
                return {edits::Update{any_reservation(),
                                      {.end = world_.now + any_length(), .lend = any_choice()}}};
            case 3:
                if (one_in(2)) return {edits::Update{any_reservation(), {.nodes = any_nodes()}}};
                if (one_in(2))
                    return {edits::Update{any_reservation(),
                                          {.until = world_.now + 10 * any_length()}}};
                return {
                    edits::Update{any_reservation(), {.start = world_.now + any_length() - 10}}};
            case 4: return {edits::SetTeam{.team = any_team(), .overflow = one_in(2)}};
            case 5: return {edits::AddMembers{any_team(), {.users = {any_of(people()).user.name}}}};
            case 6:
                return {edits::DropMembers{any_team(), {.users = {any_of(people()).user.name}}}};
            case 7: return {edits::Undo{world_.store().last_change() - below(4)}};
            case 8: return {edits::SetWeight{any_nodes(), static_cast<std::uint32_t>(below(5))}};
            case 9:
                return {edits::PickNodes{{.team = any_team(), .duration = any_length()},
                                         {},
                                         true,
                                         {.earliest = one_in(2)}}};
            case 10: return {edits::SetTeamNodes{any_team(), any_nodes()}};
            case 11:
            case 12: return {.action = edits::Loan{any_loan()}, .requeue_running = one_in(3)};
            case 13: return {.action = edits::Reserve{any_series()}, .requeue_running = one_in(3)};
            case 14:
                return {edits::ReleaseReservation{any_reservation(), world_.now + below(7 * day)}};
            case 15:
                return {edits::ReplaceNode{*any_nodes().begin(),
                                           one_in(2) ? "" : *any_nodes().begin()}};
            case 16:
                return {edits::Update{
                    any_reservation(),
                    {.flags = {.extra = any_choice(), .max_time = any_of<Time>({600, forever})}}}};
            case 17: {
                const Time start = world_.now + below(day);
                return {edits::Update{any_reservation(),
                                      {.start = start,
                                       .end = start + 1 + below(4 * hour),
                                       .start_is_time_of_day = true,
                                       .end_is_time_of_day = true}}};
            }
            default: return {.action = edits::Reserve{any_booking()}, .requeue_running = one_in(3)};
        }
    }

    void edit() {
        const edits::Edit edit = any_edit();
        world_.note(fmt::format("an edit of kind {}", edit.action.index()));
        const auto tell = [&](const write::WriteResult& result) {
            world_.note(fmt::format("change {}: {}", result.id, join(result.changes, "; ")));
        };
        const ChangeId before = world_.store().last_change();
        const Time began = world_.now;
        bool refused = false;
        is_writing_ = true;
        world_.run(
            [&](Site& site) {
                try {
                    write::write(site, edit, {"root", "", 0}, {.on_saved = tell});
                } catch (const Error& error) {
                    world_.note(error.what());
                    refused = true;
                }
            },
            any_fault(3, 40));
        is_writing_ = false;
        const auto is_roots = [&](const store::HistoryEntry& each) {
            return each.id > before && each.via != "watcher";
        };
        if (refused && std::ranges::any_of(world_.store().history(began), is_roots))
            throw Violation("a write said that nothing changed, and something did");
    }

    std::mt19937_64 random_;
    World world_;
    bool calm_ = false, is_writing_ = false;
};

}  // namespace

Summary simulate_months(std::uint64_t seed, int days, bool trace) {
    return Months(seed, trace).run(days);
}

}  // namespace reserve::sim
