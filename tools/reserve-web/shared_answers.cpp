#include "shared_answers.hpp"

#include "config/unix_users.hpp"
#include "libslurm/libslurm_cluster.hpp"
#include "sync/last_sync.hpp"

namespace reserve::web {
using namespace std::chrono_literals;

class SharedAnswers::Reader : public Cluster {
public:
    Reader(SharedAnswers& shared, std::string database)
        : shared_(shared), database_(std::move(database)) {}

    Controller controller() override {
        return *ask("controller", Pace::slow, [](Cluster& slurm) { return slurm.controller(); });
    }
    std::shared_ptr<const Nodes> nodes() override {
        return *ask("nodes", Pace::present, [](Cluster& slurm) { return slurm.nodes(); });
    }
    std::vector<Node> hidden_nodes(const NodeSet& names) override {
        const auto all = *ask("hidden nodes", Pace::slow, [](Cluster& slurm) {
            const auto shown = slurm.nodes();
            slurm.forget_hidden_nodes();
            return with_hidden_nodes(slurm, shown, shown->names.names());
        });
        std::vector<Node> found;
        for (const auto& name : names) {
            if (const Node* node = all->find(name)) found.push_back(*node);
        }
        return found;
    }
    std::vector<Partition> partitions() override {
        return *ask("partitions", Pace::present, [](Cluster& slurm) { return slurm.partitions(); });
    }
    std::vector<NativeReservation> reservations() override {
        return *ask(
            "reservations", Pace::present, [](Cluster& slurm) { return slurm.reservations(); },
            sync::last_sync(database_));
    }
    std::shared_ptr<const Jobs> jobs() override {
        return *ask(
            "jobs", Pace::present, [](Cluster& slurm) { return slurm.jobs(); },
            sync::last_sync(database_));
    }
    std::vector<Qos> qos() override {
        return *ask("qos", Pace::slow, [](Cluster& slurm) { return slurm.qos(); });
    }
    Accounts accounts(const std::string& user) override {
        const auto all =
            ask("accounts", Pace::slow, [](Cluster& slurm) { return slurm.accounts(""); });
        const auto found = user.empty() ? std::nullopt : config::find_user(user);
        if (!found) return *all;
        const auto [first, last] = all->of_user.equal_range(found->uid);
        return {{first, last}, all->parents};
    }
    Coordinators coordinators(const std::string& /*user*/) override {
        return *ask("coordinators", Pace::slow,
                    [](Cluster& slurm) { return slurm.coordinators(""); });
    }

    Jobs job(JobId id) override { return libslurm::connect_to_slurm()->job(id); }
    Limits limits(const std::string& user) override {
        return libslurm::connect_to_slurm()->limits(user);
    }
    void forget_jobs() override {}

    // No read that is served needs these.
    std::vector<NodeSet> switches() override { refuse(); }
    Associations associations() override { refuse(); }
    Jobs jobs_of(uid_t /*uid*/) override { refuse(); }
    JobId last_job_id() override { refuse(); }
    Accounts account(const std::string& /*name*/, const std::string& /*user*/) override {
        refuse();
    }
    std::string federation() override { refuse(); }
    void update_job(JobId /*id*/, const JobUpdate& /*update*/) override { refuse(); }
    void requeue(const Job& /*job*/, bool /*hold*/) override { refuse(); }
    void notify(JobId /*id*/, const std::string& /*message*/) override { refuse(); }
    void update_nodes(const NodeSet& /*nodes*/, const NodeUpdate& /*update*/) override { refuse(); }
    void put_reservation(const NativeReservation& /*reservation*/, bool /*is_new*/) override {
        refuse();
    }
    void delete_reservation(const std::string& /*name*/) override { refuse(); }

private:
    [[noreturn]] static void refuse() {
        throw std::logic_error("a read may not ask that of Slurm");
    }

    template <class Put, class Value = std::invoke_result_t<Put, Cluster&>>
    std::shared_ptr<const Value> ask(const char* name, Pace pace, Put put, FileStamp after = {}) {
        const auto shared_put = [put](Cluster& slurm) {
            return std::any(std::make_shared<const Value>(put(slurm)));
        };
        return std::any_cast<std::shared_ptr<const Value>>(
            shared_.answer({name, pace, shared_put, after}));
    }

    SharedAnswers& shared_;
    std::string database_;
};

SharedAnswers::SharedAnswers(std::chrono::seconds refresh)
    : refresh_(refresh), slurm_(libslurm::connect_to_slurm()) {}

std::unique_ptr<Cluster> SharedAnswers::cluster(const std::string& database) {
    return std::make_unique<Reader>(*this, database);
}

void SharedAnswers::fetch(const Question& question, Memo& memo) {
    const auto began = Clock::now();
    std::any fresh;
    std::optional<Error> trouble;
    try {
        fresh = question.put(*slurm_);
    } catch (const Error& error) {
        trouble = error;
    } catch (const std::exception& error) {
        trouble = failure(error.what());
    }
    // A costly answer is kept for longer, since it cost slurmctld too.
    const bool is_slow = question.pace == Pace::slow;
    const Clock::duration period = is_slow ? std::max(refresh_, 5s) : refresh_;
    const auto now = Clock::now();
    const auto rest = trouble || now - began < 50ms
                          ? 0s
                          : std::min<Clock::duration>((now - began) * (is_slow ? 100 : 4), 1min);
    const std::lock_guard lock(mutex_);
    if (!trouble) memo.last = std::move(fresh);
    memo.trouble = std::move(trouble);
    memo.good_until = Clock::time_point(((now + rest).time_since_epoch() / period + 1) * period);
    memo.after = rest > 0s ? FileStamp{} : question.after;
    memo.is_pending = false;
    answered_.notify_all();
}

std::any SharedAnswers::answer(const Question& question) {
    std::unique_lock lock(mutex_);
    Memo& memo = memos_[question.name];
    const auto now = Clock::now();
    const bool missed_a_sync = memo.after != FileStamp{} && memo.after != question.after;
    if (!memo.is_pending && (now >= memo.good_until || missed_a_sync)) {
        queue_.add(0s, [this, question, &memo] { fetch(question, memo); });
        memo.asked = now;
        memo.is_pending = true;
    }
    // Counted from the asking, so callers wait once for a slurmctld that hangs, not once each.
    const bool last_will_do = question.pace == Pace::slow && memo.last.has_value();
    const bool has_something_to_say =
        memo.trouble || (last_will_do && memo.asked < memo.good_until + 1min);
    answered_.wait_until(lock, memo.asked + (has_something_to_say ? 300ms : 5s),
                         [&] { return !memo.is_pending; });
    if (question.pace == Pace::slow && memo.last.has_value()) return memo.last;
    if (memo.trouble) throw Error(*memo.trouble);
    if (memo.is_pending)
        throw Error(ErrorKind::unreachable, "slurmctld has not answered yet",
                    "See whether it is up: scontrol ping");
    return memo.last;
}

}  // namespace reserve::web
