#pragma once

#include "output/printer.hpp"
#include "parse.hpp"
#include "visible/data.hpp"
#include "write/write.hpp"

namespace reserve::cli {

/// What a command works with, each part made when first needed, and how it answers.
class Session {
public:
    /// What reserve-web has ready, when it runs a command for someone.
    struct Served {
        Site& site;
        const KnownState* known = nullptr;  ///< for a read
        bool is_for_administrator = false;
        std::string file;             ///< the text of the one that the command names
        std::int64_t last_event = 0;  ///< that `events --follow` has printed
        /// Its --since as the first request read it. Else "now" would move on with each request.
        Time events_since = 0;
        std::function<void()> before_saving;  ///< as in WriteOptions
    };

    /// Without `served`, it works on this machine's files with this process's rights.
    Session(const Invocation& invocation, write::Actor actor, output::Printer& printer,
            Served* served = nullptr);

    /// Runs the command, and prints its error if there is one.
    Exit run();

    /// What the caller may see. Reads use nothing else.
    const visible::Data& data();
    /// Has all data, so the server refuses it to anyone who is no administrator.
    Site& site();
    /// What to do if the policy file has a mistake. `use_anything` takes what can be salvaged, if
    /// there has been no good one.
    enum class OnBrokenPolicy { refuse, use_last_good, use_anything };
    /// site() does this by itself, if it has not been done.
    void open_site(OnBrokenPolicy on_broken);
    Served* served() { return served_; }

    bool wants_json() const { return arguments_.has("--json"); }
    bool dry_run() const { return invocation_.is_dry_run(); }

    /// Whether a read may add sentences to its rows.
    bool is_for_people() const;

    /// A read's answer, in the form that was asked for. The document is made only if it is wanted.
    void show(const output::Table& table, const std::function<output::Json()>& document) const;

    void print_json(output::Json fields) const;

    const write::Actor& actor() const { return actor_; }
    /// With these, people are told what was saved before the sync begins.
    write::WriteOptions write_options();
    /// Prints a write's result, or what is left to say of it.
    Exit report(const write::WriteResult& result);
    /// Makes the edit, and reports it.
    Exit write(const edits::Edit& edit);

    output::Printer& out;

private:
    Site& unchecked_site();
    void print_change(const write::WriteResult& result);

    const Invocation& invocation_;
    const Arguments& arguments_;
    write::Actor actor_;
    Served* served_;
    std::unique_ptr<Cluster> cluster_;
    std::optional<Site> site_;
    std::optional<visible::Data> data_;
    bool change_is_printed_ = false;
};

/// Prints it as a command's last word, and gives the exit code.
Exit report_error(output::Printer& out, const Error& error, bool was_a_write);

}  // namespace reserve::cli
