#include "site/recent_answers.hpp"

#include <fmt/format.h>

#include <fstream>
#include <random>

#include "base/error.hpp"

namespace reserve::inline site {
namespace {

std::string mark_of_last_turn(const std::string& database) {
    std::string mark;
    std::ifstream(database + std::string(sync_lock_suffix)) >> mark;
    return mark;
}

}  // namespace

void RecentAnswers::note_first_question() {
    if (nodes_ || reservations_) return;
    asked_at_ = clock_();
    std::string mark = mark_of_last_turn(database_);
    if (mark == last_turn_) return;  // any turn that is going on is ours
    last_turn_ = std::move(mark);
    if (LockFile::is_taken(database_, sync_lock_suffix)) last_turn_.reset();
}

std::shared_ptr<const Nodes> RecentAnswers::nodes() {
    note_first_question();
    if (!nodes_) nodes_ = cluster_.nodes();
    return nodes_;
}

std::vector<NativeReservation> RecentAnswers::reservations() {
    note_first_question();
    if (!reservations_) reservations_ = cluster_.reservations();
    return *reservations_;
}

void RecentAnswers::forget() {
    nodes_.reset();
    reservations_.reset();
}

void RecentAnswers::note_features(const NodeSet& names, const NodeUpdate& update) {
    if (!nodes_ || !update.features) return;
    if (nodes_ != own_nodes_) nodes_ = own_nodes_ = std::make_shared<Nodes>(*nodes_);
    for (const auto& name : names) {
        const Node* found = nodes_->find(name);
        if (found == nullptr) continue;
        Node& node = own_nodes_->visible[found - nodes_->visible.data()];
        std::tie(node.traits.features, node.active_features) = *update.features;
    }
}

void RecentAnswers::begin_turn(LockFile& sync_lock) {
    // On a full disk no turn leaves a mark.
    if (last_turn_ != mark_of_last_turn(database_) || last_turn_ == "" || clock_() > asked_at_ + 1)
        forget();
    last_turn_ = fmt::format("{:x}", std::random_device()());
    try {
        sync_lock.replace_text(*last_turn_);
    } catch (const Error&) {
        last_turn_.reset();
    }
}

}  // namespace reserve::inline site
