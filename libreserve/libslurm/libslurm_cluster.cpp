#include "libslurm/libslurm_cluster.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <slurm/slurmdb.h>

#include <cerrno>
#include <mutex>
#include <span>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "libslurm/job_updates.hpp"
#include "libslurm/records.hpp"
#include "libslurm/rpc.hpp"

namespace reserve::libslurm {
namespace {

/// Without its file libslurm ends the process, on 22.05 after waiting a minute. With no $SLURM_CONF
/// it may yet find a configless controller, and explains itself if not.
void require_slurm_conf() {
    const std::string named(or_empty(std::getenv("SLURM_CONF")));
    if (named.empty() || access(named.c_str(), R_OK) == 0) return;
    throw Error(ErrorKind::unreachable,
                fmt::format("cannot read {}: {}", printable(named), system_error_text()),
                "Correct or unset SLURM_CONF.");
}

/// What to ask slurmctld for the changes since. Once the clock has stepped back, every change seems
/// older than the last answer, so everything is loaded again.
time_t changes_since(time_t last_answer) {
    return last_answer <= current_time() ? last_answer : 0;
}

class LibslurmCluster : public Cluster {
public:
    Controller controller() override {
        start();
        slurm_conf_t* conf = nullptr;
        const int result = slurm_load_ctl_conf(changes_since(controller_time_), &conf);
        if (error_code(result) == SLURM_NO_CHANGE_IN_DATA) return controller_;
        check_rpc(result, "show its configuration");
        const Reply<slurm_conf_t> reply(conf, slurm::free_configuration);
        // After a restart or a takeover, another clock stands behind the times that we hold.
        if (conf->boot_time != boot_time_) nodes_time_ = partitions_time_ = jobs_time_ = 0;
        boot_time_ = conf->boot_time;
        controller_time_ = conf->last_update;
        per_gpu_ = to_per_gpu(conf->job_defaults_list);
        return controller_ = to_controller(*conf);
    }

    std::shared_ptr<const Nodes> nodes() override {
        start();
        refresh_partitions();
        node_info_msg_t* message = nullptr;
        const int result = slurm_load_node(changes_since(nodes_time_), &message,
                                           SHOW_ALL | SHOW_DETAIL | SHOW_FUTURE);
        if (error_code(result) == SLURM_NO_CHANGE_IN_DATA) return nodes_;
        check_rpc(result, "show the nodes");
        const Reply<node_info_msg_t> reply(message, slurm_free_node_info_msg);
        Nodes nodes = to_nodes(*reply, partitions_.get());
        // A dynamic node joins or leaves partitions without their counting as changed.
        if (nodes_ &&
            !std::ranges::equal(nodes.visible, nodes_->visible, {}, &Node::name, &Node::name)) {
            partitions_time_ = 0;
            refresh_partitions();
            nodes = to_nodes(*reply, partitions_.get());
        }
        nodes_ = std::make_shared<const Nodes>(std::move(nodes));
        nodes_time_ = reply->last_update;
        return nodes_;
    }

    std::vector<Node> hidden_nodes(const NodeSet& names) override {
        constexpr Time kept_for = 60;
        if (std::abs(current_time() - hidden_since_) >= kept_for) hidden_.clear();
        if (hidden_.empty()) hidden_since_ = current_time();
        std::optional<std::vector<Partition>> all_partitions;
        std::vector<Node> found;
        for (const auto& name : names) {
            if (!hidden_.contains(name)) {
                if (!all_partitions) all_partitions = partitions();
                load_hidden_node(name, *all_partitions);
            }
            if (const auto known = hidden_.find(name); known != hidden_.end())
                found.push_back(known->second);
        }
        return found;
    }

    void forget_hidden_nodes() override { hidden_.clear(); }

    std::shared_ptr<const Jobs> jobs() override {
        start();
        job_info_msg_t* message = nullptr;
        const int result =
            slurm_load_jobs(changes_since(jobs_time_), &message, SHOW_ALL | SHOW_LOCAL);
        if (error_code(result) == SLURM_NO_CHANGE_IN_DATA) return jobs_;
        check_rpc(result, "show the jobs");
        const Reply<job_info_msg_t> reply(message, slurm_free_job_info_msg);
        jobs_ = std::make_shared<const Jobs>(jobs_in(*reply, false));
        jobs_time_ = reply->last_update;
        return jobs_;
    }

    void forget_jobs() override { jobs_time_ = 0; }

    Jobs jobs_of(uid_t uid) override {
        start();
        job_info_msg_t* message = nullptr;
        check_rpc(slurm_load_job_user(&message, uid, SHOW_ALL | SHOW_LOCAL), "show the jobs");
        return jobs_in(*Reply<job_info_msg_t>(message, slurm_free_job_info_msg), false);
    }

    JobId last_job_id() override {
        start();
        slurm_conf_t* conf = nullptr;
        check_rpc(slurm_load_ctl_conf(0, &conf), "show its configuration");
        return Reply<slurm_conf_t>(conf, slurm::free_configuration)->next_job_id - 1;
    }

    Jobs job(JobId id) override {
        start();
        job_info_msg_t* message = nullptr;
        const int result = slurm::load_job(&message, id);
        if (error_code(result) == ESLURM_INVALID_JOB_ID) return {};
        check_rpc(result, "show the job");
        return jobs_in(*Reply<job_info_msg_t>(message, slurm_free_job_info_msg), true);
    }

    Accounts accounts(const std::string& user) override {
        const auto reply = load_accounting(ASSOC_MGR_INFO_FLAG_ASSOC, user);
        return reply ? to_accounts(*reply) : Accounts{};
    }

    Accounts account(const std::string& name, const std::string& user) override {
        const auto reply = load_accounting(ASSOC_MGR_INFO_FLAG_ASSOC, user, {name});
        return reply ? to_accounts(*reply) : Accounts{};
    }

    Coordinators coordinators(const std::string& user) override {
        const auto reply = load_accounting(ASSOC_MGR_INFO_FLAG_USERS, user);
        return reply ? to_coordinators(*reply) : Coordinators{};
    }

    std::string federation() override {
        start();
        void* record = nullptr;
        check_rpc(slurm_load_federation(&record), "show the federation");
        const Reply<void> reply(record, slurm_destroy_federation_rec);
        if (!reply) return {};
        return std::string(or_empty(static_cast<slurmdb_federation_rec_t*>(record)->name));
    }

    std::vector<Qos> qos() override {
        const auto reply = load_accounting(ASSOC_MGR_INFO_FLAG_QOS, "");
        return reply ? to_qos(*reply) : std::vector<Qos>{};
    }

    Associations associations() override {
        const auto reply = load_accounting(ASSOC_MGR_INFO_FLAG_ASSOC | ASSOC_MGR_INFO_FLAG_QOS, "");
        return reply ? to_associations(*reply) : Associations{};
    }

    Limits limits(const std::string& user, const Names& accounts) override {
        const auto reply =
            load_accounting(ASSOC_MGR_INFO_FLAG_ASSOC | ASSOC_MGR_INFO_FLAG_QOS, user, accounts);
        return reply ? to_limits(*reply) : Limits{};
    }

    std::map<std::string, std::int64_t> free_licences() override {
        start();
        license_info_msg_t* message = nullptr;
        check_rpc(slurm_load_licenses(0, &message, SHOW_ALL), "show the licences");
        const Reply<license_info_msg_t> reply(message, slurm_free_license_info_msg);
        std::map<std::string, std::int64_t> free;
        for (const auto& each : std::span(reply->lic_array, reply->num_lic))
            free[each.name] += std::int64_t{each.total} - each.in_use;
        return free;
    }

    std::vector<Partition> partitions() override {
        start();
        refresh_partitions();
        std::vector<Partition> result;
        for (std::uint32_t i = 0; partitions_ && i < partitions_->record_count; ++i) {
            result.push_back(to_partition(partitions_->partition_array[i]));
            result.back().as_of = partitions_->last_update;
        }
        return result;
    }

    std::vector<NodeSet> switches() override {
        start();
        refresh_partitions();
        Names topologies{""};  // the cluster's default
        for (std::uint32_t i = 0; partitions_ && i < partitions_->record_count; ++i)
            topologies.push_back(slurm::topology_of(partitions_->partition_array[i]));
        std::vector<NodeSet> all;
        for (const auto& topology : sorted_unique(std::move(topologies))) {
            for (NodeSet& nodes : load_switches(topology)) all.push_back(std::move(nodes));
        }
        return all;
    }

    std::vector<NativeReservation> reservations() override {
        start();
        reserve_info_msg_t* message = nullptr;
        const int code = error_code(slurm_load_reservations(0, &message));
        if (code == ESLURM_ACCESS_DENIED) return {};
        check_rpc(code, "show the reservations");
        const Reply<reserve_info_msg_t> reply(message, slurm_free_reservation_info_msg);
        std::vector<NativeReservation> result;
        for (std::uint32_t i = 0; reply && i < reply->record_count; ++i) {
            result.push_back(to_reservation(reply->reservation_array[i]));
        }
        return result;
    }

    void update_job(JobId id, const JobUpdate& update) override {
        start();
        jobs_time_ = 0;
        job_updates_.send(id, update);
    }

    void requeue(const Job& job, bool hold) override {
        start();
        // By label: the last task of an array has the id of the whole array.
        std::string id = job.leader != 0 ? std::to_string(job.leader) : job.label;
        job_array_resp_msg_t* message = nullptr;
        jobs_time_ = 0;
        // Without JOB_RUNNING, a job that its user has just cancelled would come back.
        const std::uint32_t flags = JOB_RUNNING | (hold ? JOB_REQUEUE_HOLD : 0);
        const int result = slurm_requeue2(id.data(), flags, &message);
        check_rpc(error_code_of_tasks(result, message), "requeue the job");
    }

    void notify(JobId id, const std::string& message) override {
        start();
        std::string text = message;
        slurm::notify_job(id, text.data());
    }

    void update_nodes(const NodeSet& nodes, const NodeUpdate& update) override {
        start();
        update_node_msg_t message;
        slurm_init_update_node_msg(&message);
        std::optional<std::string> names = nodes.str(), available, active;
        if (update.weight) message.weight = *update.weight;
        if (update.features) {
            available = join(update.features->first);
            active = join(update.features->second);
        }
        message.node_names = c_string_or_null(names);
        message.features = c_string_or_null(available);
        message.features_act = c_string_or_null(active);
        nodes_time_ = 0;
        std::erase_if(hidden_, [&](const auto& entry) { return nodes.contains(entry.first); });
        check_rpc(slurm_update_node(&message), "update " + nodes.brief());
    }

    void put_reservation(const NativeReservation& reservation, bool is_new) override {
        const bool has_nodes = !reservation.nodes.empty();
        if (!has_nodes && !has_flag(reservation, "ANY_NODES"))
            throw failure("with no nodes named, Slurm would pick some itself");
        start();
        resv_desc_msg_t message;
        slurm_init_resv_desc_msg(&message);
        std::string name = reservation.name, nodes = reservation.nodes.str(),
                    accounts = join(reservation.accounts), users = join(reservation.users);
        message.name = name.data();
        if (has_nodes) message.node_list = nodes.data();
        message.end_time = reservation.window.end;
        nodes_time_ = 0;
        if (!is_new)
            return check_rpc(slurm_update_reservation(&message), "resize reservation " + name);

        if (reservation.window.empty()) message.start_time = reservation.window.start;
        if (!accounts.empty()) message.accounts = accounts.data();
        if (!users.empty()) message.users = users.data();
        // Slurm wants a reservation to hold something, and a burst buffer of no size will do.
        std::string no_bytes = "0";
        if (!has_nodes) message.burst_buffer = no_bytes.data();
        message.flags = reservation_flag_bits(reservation.flags);
        const Reply<void> created(slurm_create_reservation(&message), slurm::free_reservation_name);
        check_rpc(created ? SLURM_SUCCESS : SLURM_ERROR, "create reservation " + name);
    }

    void delete_reservation(const std::string& name) override {
        start();
        std::string text = name;
        reservation_name_msg_t message{text.data()};
        nodes_time_ = 0;
        check_rpc(slurm_delete_reservation(&message), "delete reservation " + name);
    }

private:
    static void start() {
        start_libslurm();
        errno = 0;
    }

    static Reply<assoc_mgr_info_msg_t> load_accounting(std::uint32_t what, std::string user,
                                                       Names accounts = {}) {
        start();
        assoc_mgr_info_request_msg_t request{.flags = what};
        request.user_list = slurm_list_create(nullptr);
        if (!user.empty()) slurm_list_append(request.user_list, user.data());
        request.acct_list = slurm_list_create(nullptr);
        for (auto& account : accounts) slurm_list_append(request.acct_list, account.data());
        assoc_mgr_info_msg_t* message = nullptr;
        const int result = error_code(slurm_load_assoc_mgr_info(&request, &message));
        slurm_list_destroy(request.user_list);
        slurm_list_destroy(request.acct_list);
        check_rpc(result, "show the accounts");
        return {message, slurm_free_assoc_mgr_info_msg};
    }

    Jobs jobs_in(const job_info_msg_t& message, bool with_finished) {
        return to_jobs(message, with_finished, controller_.counts_memory, [&] {
            // Whoever keeps asking for the jobs keeps asking for these too, so they are fresh.
            if (!per_gpu_) controller();
            if (!partitions_) refresh_partitions();
            GpuDefaults defaults{per_gpu_.value_or(PerGpu{})};
            for (std::uint32_t i = 0; partitions_ && i < partitions_->record_count; ++i) {
                const auto& partition = partitions_->partition_array[i];
                defaults.by_partition[partition.name] = to_per_gpu(partition.job_defaults_list);
            }
            return defaults;
        });
    }

    void load_hidden_node(std::string name, const std::vector<Partition>& all_partitions) {
        start();
        node_info_msg_t* message = nullptr;
        const int result = slurm_load_node_single(&message, name.data(), SHOW_ALL | SHOW_DETAIL);
        if (error_code(result) == ESLURM_INVALID_NODE_NAME) return;  // it has just been deleted
        check_rpc(result, "show the node " + name);
        const Reply<node_info_msg_t> reply(message, slurm_free_node_info_msg);
        Nodes loaded = to_nodes(*reply, nullptr);
        for (Node& node : loaded.visible) {
            for (const Partition& partition : all_partitions) {
                if (partition.nodes.contains(name))
                    node.traits.partitions.push_back(partition.name);
            }
            hidden_[name] = std::move(node);
        }
    }

    void refresh_partitions() {
        partition_info_msg_t* message = nullptr;
        const int code =
            error_code(slurm_load_partitions(changes_since(partitions_time_), &message, SHOW_ALL));
        if (code == SLURM_NO_CHANGE_IN_DATA || code == ESLURM_ACCESS_DENIED) return;
        check_rpc(code, "show the partitions");
        partitions_.reset(message);
        partitions_time_ = message->last_update;
        hidden_.clear();  // a reconfigure, a restart, or a node that has woken or gone to sleep
        nodes_time_ = 0;
    }

    JobUpdates job_updates_;
    Controller controller_;
    std::optional<PerGpu> per_gpu_;
    Reply<partition_info_msg_t> partitions_{nullptr, slurm_free_partition_info_msg};
    std::shared_ptr<const Nodes> nodes_;
    ByNode<Node> hidden_;
    Time hidden_since_ = 0;
    std::shared_ptr<const Jobs> jobs_;
    std::time_t boot_time_ = 0, controller_time_ = 0, nodes_time_ = 0, partitions_time_ = 0,
                jobs_time_ = 0;
};

}  // namespace

void start_libslurm() {
    static std::once_flag once;
    std::call_once(once, [] {
        require_slurm_conf();
        slurm_init(nullptr);
    });
}

std::unique_ptr<Cluster> connect_to_slurm() {
    return std::make_unique<LibslurmCluster>();
}

std::string built_for_release() {
    return release_name(SLURM_VERSION_NUMBER);
}

}  // namespace reserve::libslurm
