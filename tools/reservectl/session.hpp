#pragma once

#include "command.hpp"
#include "ops/write/write.hpp"
#include "output/table.hpp"
#include "terminal.hpp"

namespace reserve::cli {

/// What a command works with, each part made when first needed, and how it answers.
class Session {
public:
    Session(const Arguments& arguments, std::string command_line);

    Cluster& cluster() { return *cluster_; }
    Site& site();

    /// For commands that must work with a broken policy file: call before site().
    void use_policy(Policy policy);

    bool wants_json() const { return arguments_.has("--json"); }
    bool dry_run() const { return arguments_.has("--dry-run"); }

    /// Whether a read may add sentences to its rows.
    bool is_for_people() const;

    /// A read's answer, in the form that was asked for. The document is made only if it is wanted.
    void show(const Table& table, const std::function<Json::Object()>& document) const;

    static void print_json(Json::Object fields);

    Actor actor() const;
    /// With these, people are told what was saved before the sync begins.
    WriteOptions write_options();
    /// Prints a write's result, or what is left to say of it.
    Exit report(const WriteResult& result);
    /// Makes the edit, with --reason for the history, and reports it.
    Exit write(Edit edit);

private:
    void print_change(const WriteResult& result);

    const Arguments& arguments_;
    std::string command_line_;
    std::unique_ptr<Cluster> cluster_;
    std::optional<Site> site_;
    bool change_is_printed_ = false;
};

}  // namespace reserve::cli
