#pragma once

#include "access/broken_nodes.hpp"
#include "access/site_reservations.hpp"
#include "history/history.hpp"
#include "rules/holders.hpp"
#include "sync/node_plan.hpp"
#include "usage/report.hpp"
#include "why/why.hpp"

namespace reserve::visible {

/// Stands for a holder that PrivateData hides. No team can have this name.
constexpr std::string_view hidden_holder = "(private)";

struct TeamData {
    Team settings;
    NodeSet nodes;  ///< that it holds now
};

/// All that a read may show, cut down to what the site's viewer may see: docs/roles.md.
///
/// reserve-web runs with SlurmUser's rights, so neither the database nor Slurm hides anything from
/// it. Whatever makes a table or a document therefore gets one of these, and no Site or Store. It
/// cannot leak by forgetting a check, since it never has the rest. Each part is read when it is
/// first asked for.
class Data {
public:
    /// What Slurm said earlier, for a caller that must not wait for it now.
    struct Polled {
        std::shared_ptr<const Nodes> nodes;  ///< null if it gave no answer
        access::SiteReservations reservations;
    };

    /// The site and `known` must outlive it. Without `known`, it reads the state itself.
    explicit Data(const Site& site, const KnownState* known = nullptr,
                  std::optional<Polled> polled = {})
        : site_(site), known_(known), polled_(std::move(polled)) {}
    Data(const Data&) = delete;

    const Policy& policy() const { return site_.policy(); }
    Time now() const { return site_.now(); }
    /// For telling them what has been left out, and why.
    const Viewer& viewer() const { return site_.viewer(); }

    // On a login node with no server, only the present holders are known, from the nodes' features.
    bool is_from_database() const { return known().source == KnownState::Source::database; }
    bool knows_holders() const { return known().source != KnownState::Source::nowhere; }
    bool knows_policy() const { return known().policy_is_known; }
    /// Whether the team's reasons, members and leads are here. If not, they are empty.
    bool has_details_of(const std::string& team) const {
        return is_from_database() && viewer().knows(team);
    }
    /// What cannot be known without the database, as a warning.
    std::optional<std::string> caveat() const { return known().caveat(); }

    /// A team's name as it is stored. Throws for one that surely does not exist, or is hidden.
    std::string team_named(const std::string& typed) const;
    /// These two throw if even the holders are unknown.
    State state() const;
    std::map<std::string, TeamData> teams() const;

    /// Empty for a node that nobody holds.
    std::string holder(const std::string& node) const;
    /// Those who hold it during any part of the window, in order.
    Names holders(const std::string& node, const Window& window) const;
    /// For each team that has_details_of, those who lead it as coordinators of its accounts.
    /// Nothing if slurmctld cannot tell.
    std::optional<std::map<std::string, Names>> coordinators() const;
    std::optional<Bar> bar_to_reserving(const std::string& node) const;
    /// Nothing without the database.
    std::optional<sync::WeightSource> weight_source(const std::string& node) const;
    /// The CPUs and GPUs of nodes, as the last sync saw them.
    const Inventory& inventory() const { return known().inventory; }
    /// Slurm's nodes, and any that are reserved although Slurm no longer has them. Under
    /// PrivateData=nodes, only those that the viewer's teams hold or have lent.
    NodeSet node_names() const;

    /// `wanted` are sleeping cloud nodes, which Slurm shows only when it is asked for them by name.
    /// Throws not_permitted under PrivateData=nodes. Null only if a poll got no answer.
    std::shared_ptr<const Nodes> nodes(const Names& wanted = {}) const;
    /// Nothing where that is unknown or hidden.
    std::optional<access::BrokenNodes> broken_nodes() const;
    access::SiteReservations slurm_reservations() const;

    std::vector<history::HistoryRecord> history(const history::HistoryFilter& filter) const;
    Events events(const store::EventFilter& filter) const;
    usage::UsageReport report(usage::ReportQuery query) const;
    /// For when one of those three is empty, which must not hide a typing mistake. Throws bad_input
    /// for a team or nodes that neither the history nor Slurm knows.
    void check_past_names(const std::string& team, const NodeSet& nodes = {}) const;

    /// A job's wait depends on everyone's reservations and jobs. So these two work on the whole
    /// state, and are the only reads that have to leave things out as they go.
    why::Answer explain_job(const std::string& typed_id) const;
    why::Answer explain_user(const std::string& user) const;

private:
    const KnownState& known() const;
    const State& state_with_holders() const;
    store::Store open_store() const;

    const Site& site_;
    mutable const KnownState* known_;
    mutable std::optional<KnownState> read_here_;
    std::optional<Polled> polled_;
};

}  // namespace reserve::visible
