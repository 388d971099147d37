#include "config/association_dump.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/choice.hpp"
#include "base/text_file.hpp"

namespace reserve::config {
namespace {

/// title - name:key=value:key=value
struct DumpLine {
    enum class Title { cluster, parent, account, user, qos };

    Title title;
    std::string name;
    QosRule qos;
    std::string partition;
};

/// Takes a name or a value, up to the colon after it. Neither writer escapes quotes, so one closes
/// a value only at its end: 'Bob's lab'.
std::string take_dump_value(std::string_view& rest) {
    rest = trim(rest);
    if (!rest.starts_with('\'') && !rest.starts_with('"')) {
        const auto value = rest.substr(0, rest.find_first_of(":#"));
        rest.remove_prefix(value.size());
        return std::string(trim(value));
    }
    for (auto close = rest.find(rest.front(), 1); close != std::string_view::npos;
         close = rest.find(rest.front(), close + 1)) {
        const auto after = trim(rest.substr(close + 1));
        if (!after.empty() && after.front() != ':' && after.front() != '#') continue;
        std::string value(trim(rest.substr(1, close - 1)));
        rest = after;
        return value;
    }
    throw bad_input("a quote is not closed", "Is the file cut off?");
}

void check_dump_name(std::string_view name) {
    if (name.empty()) throw bad_input("a name is missing");
    if (printable(name) != name || name.find_first_of("'\"=") != std::string_view::npos ||
        name.starts_with("\xe2\x80")) {
        throw bad_input(quote(name) + " is not a name",
                        "Use straight quotes, and a colon before each key=value.");
    }
}

void add_dump_qos(QosRule& rule, char sign_of_key, const std::string& list) {
    const Names items = split(lower(list));
    if (items.empty() && sign_of_key == '=' && !rule.only) rule.only.emplace();
    for (const std::string_view item : items) {
        const bool has_sign = item.front() == '+' || item.front() == '-';
        const char sign = has_sign ? item.front() : sign_of_key;
        if (sign == '=' && !rule.only) rule.only.emplace();
        Names& names = sign == '+' ? rule.added : sign == '-' ? rule.removed : *rule.only;
        check_dump_name(names.emplace_back(trim(item.substr(has_sign ? 1 : 0))));
    }
}

DumpLine parse_dump_line(std::string_view rest) {
    const auto dash = rest.find('-');
    if (dash == std::string_view::npos) {
        throw bad_input("expected a line such as Account - 'name', found " + quote(rest),
                        "Give the file that coldfront slurm_dump or sacctmgr dump wrote.");
    }
    const auto title = choose(trim(rest.substr(0, dash)),
                              {"Cluster", "Parent", "Account", "User", "QOS"}, "kind of line");
    rest.remove_prefix(dash + 1);
    DumpLine line{static_cast<DumpLine::Title>(title), take_dump_value(rest)};
    check_dump_name(line.name);
    if (line.title != DumpLine::Title::user) line.name = lower(line.name);
    while (rest.starts_with(':')) {
        rest = trim(rest.substr(1));
        const auto spec = rest.substr(0, rest.find_first_of("=:#"));
        rest.remove_prefix(spec.size());
        std::string key = lower(trim(spec));
        if (key.empty() && !rest.starts_with('=')) continue;
        if (key.empty() || !rest.starts_with('=')) {
            throw bad_input("expected key=value, found " + quote(spec));
        }
        rest.remove_prefix(1);
        const std::string value = take_dump_value(rest);
        const char sign = key.ends_with('+') || key.ends_with('-') ? key.back() : '=';
        if (sign != '=') key = trim(key.substr(0, key.size() - 1));
        if (key == "qos" || key == "qoslevel") add_dump_qos(line.qos, sign, value);
        if (key == "partition") line.partition = value;
    }
    return line;
}

void merge_qos_rules(QosRule& into, const QosRule& rule) {
    const auto append = [](Names& to, const Names& more) {
        to.insert(to.end(), more.begin(), more.end());
    };
    if (rule.only) append(into.only ? *into.only : into.only.emplace(), *rule.only);
    append(into.added, rule.added);
    append(into.removed, rule.removed);
}

class DumpedCluster {
public:
    void add(DumpLine line) {
        follow_exports_order(line);
        switch (line.title) {
            case DumpLine::Title::cluster:
                parent_ = "root";
                merge_qos_rules(associations.accounts["root"].qos, line.qos);
                break;
            case DumpLine::Title::parent: parent_ = *opened_.insert(line.name).first; break;
            case DumpLine::Title::account: add_account(line); break;
            case DumpLine::Title::user:
                associations.users.push_back(
                    {line.name, parent_, std::move(line.qos), line.partition});
                break;
            case DumpLine::Title::qos: break;
        }
    }

    /// An account with no Parent line of its own, if there is one.
    std::optional<std::string> unopened_account() const {
        for (const auto& entry : associations.accounts) {
            if (entry.first != "root" && !opened_.contains(entry.first)) return entry.first;
        }
        return std::nullopt;
    }

    /// Export Dump writes a Parent line, one of that parent's accounts, and then the account's
    /// users with no Parent line for them. Nothing names the writer, but the others put a Parent
    /// line right before any users.
    void put_exported_users_in_their_accounts() {
        if (!has_exports_order_) return;
        for (const auto& [user, account] : account_above_user_)
            associations.users[user].account = account;
    }

    const std::string& last_parent() const { return parent_; }

    Associations associations;

private:
    void follow_exports_order(const DumpLine& line) {
        if (line.title == DumpLine::Title::account) {
            has_exports_order_ = has_exports_order_ && follows_parent_;
            account_above_ = line.name;
        } else if (line.title != DumpLine::Title::user) {
            account_above_.clear();
        } else if (!account_above_.empty()) {
            account_above_user_[associations.users.size()] = account_above_;
        } else if (line.name != "root") {
            has_exports_order_ = false;
        }
        follows_parent_ = line.title == DumpLine::Title::parent;
    }

    void add_account(const DumpLine& line) {
        auto& account = associations.accounts[line.name];
        merge_qos_rules(account.qos, line.qos);
        if (line.name == "root" || !account.parent.empty()) return;
        account.parent = parent_;
        if (associations.chain(line.name).back() != "root") {
            throw bad_input(fmt::format("account {} is its own ancestor, or over {} levels deep",
                                        quote(line.name), max_account_depth));
        }
    }

    std::string parent_;
    std::set<std::string> opened_;
    bool has_exports_order_ = true, follows_parent_ = false;
    std::string account_above_;  ///< of the last Account line since a Parent line
    std::map<std::size_t, std::string> account_above_user_;
};

class Dump {
public:
    Dump(std::string_view text, const std::string& file_name) {
        try {
            while (!text.empty()) {
                const auto end = std::min(text.find('\n'), text.size());
                ++lines;
                add(trim(text.substr(0, end)));
                text.remove_prefix(std::min(end + 1, text.size()));
            }
            if (!pending_.empty()) throw bad_input("the dump is cut off after a backslash");
        } catch (const Error& error) {
            throw bad_input(fmt::format("{}:{}: {}", file_name, lines, error.what()), error.hint());
        }
    }

    std::map<std::string, DumpedCluster> clusters;
    bool from_slurm_dump = false;
    std::optional<Time> written_on;
    int lines = 0;

private:
    void add(std::string_view text) {
        if (text.starts_with('#')) {
            if (!lower(text).starts_with("# coldfront allocation")) return;
            from_slurm_dump = true;
            const std::string date = split(text, " \t").back();
            if (is_digit(date.front())) written_on = parse_time(date, current_time());
            return;
        }
        if ((pending_ += text).size() > max_dump_line_bytes) {
            throw bad_input(fmt::format("the line is over {} KiB", max_dump_line_bytes >> 10U));
        }
        if (text.ends_with('\\')) return pending_.pop_back();
        if (pending_.empty()) return;
        DumpLine line = parse_dump_line(std::exchange(pending_, {}));
        if (line.title == DumpLine::Title::qos) return;
        if (line.title == DumpLine::Title::cluster) current_ = &clusters[line.name];
        if (current_ == nullptr) throw bad_input("a Cluster line must come first");
        current_->add(std::move(line));
    }

    std::string pending_;
    DumpedCluster* current_ = nullptr;
};

}  // namespace

AssociationDump parse_association_dump(std::string_view text, const std::string& file_name,
                                       const std::string& cluster) {
    const std::string file = printable(file_name);
    Dump dump(text, file);
    Names names;
    for (const auto& entry : dump.clusters) names.push_back(entry.first);
    if (names.empty()) {
        throw bad_input(file + " is empty: it has no Cluster line",
                        "slurm_dump writes nothing, and exits 0, if ColdFront has no available "
                        "cluster of that name.");
    }
    const auto found = dump.clusters.find(cluster.empty() ? names.front() : lower(cluster));
    if (found == dump.clusters.end() || (cluster.empty() && names.size() > 1)) {
        throw bad_input(fmt::format("{} describes {}{}", file, quote(join(names, ", ")),
                                    cluster.empty() ? "" : ", not the cluster " + quote(cluster)),
                        "Say which to read: --cluster NAME");
    }
    const std::string end = fmt::format("{}:{}: the dump", file, dump.lines);
    if (found->second.associations.accounts.size() == 1) {
        throw bad_input(end + " is empty or cut off: it has no account", "Write it again.");
    }
    // slurm_dump lists the accounts, then gives each a Parent line, even one with no users.
    const auto unopened = found->second.unopened_account();
    if (unopened && dump.from_slurm_dump) {
        throw bad_input(
            fmt::format("{} looks cut off: account {} has no Parent line", end, quote(*unopened)),
            fmt::format("Write it again. If it is whole, add the line: Parent - '{}'", *unopened));
    }
    if (unopened && !text.ends_with('\n')) {
        throw bad_input(end + " looks cut off: its last line has no end",
                        "Write it again. If it is whole, end it with a line break.");
    }
    found->second.put_exported_users_in_their_accounts();
    return {std::move(found->second.associations), dump.written_on,
            dump.from_slurm_dump ? found->second.last_parent() : "root"};
}

AssociationDump read_association_dump(const std::string& path, const std::string& cluster) {
    return parse_association_dump(read_text_input(path, max_dump_bytes), input_name(path), cluster);
}

}  // namespace reserve::config
