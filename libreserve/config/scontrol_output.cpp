#include "config/scontrol_output.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/conf_lines.hpp"

namespace reserve::config {
namespace {

constexpr const char* what_to_give =
    "Give slurm.conf, or what this prints: scontrol -a show partition";

/// The key that the text starts with; empty unless it starts with Key=.
std::string_view leading_key(std::string_view text) {
    const auto key = text.substr(0, text.find('='));
    return key.size() < text.size() && std::ranges::all_of(key, is_letter) ? key : "";
}

bool starts_with_key(std::string_view line, std::string_view key) {
    return equal_ignoring_case(leading_key(line), key);
}

/// scontrol neither quotes nor escapes, and prints a list as it was typed: "AllowAccounts=a, b".
void add_printed_settings(ConfLine& partition, std::string_view line) {
    for (const auto& word : split(line, " \t")) {
        const std::string key(leading_key(word));
        if (key.empty()) {
            partition.settings.back().value += " " + word;
            continue;
        }
        const std::string value = word.substr(key.size() + 1);
        partition.settings.push_back({key, value == "(null)" ? "" : value});
    }
}

class ScontrolReader {
public:
    ScontrolReader(std::string_view text, const std::string& file_name)
        : file_(printable(file_name)), last_line_ends_(text.ends_with('\n')) {
        while (!text.empty()) {
            const auto end = std::min(text.find('\n'), text.size());
            lines_.push_back(text.substr(0, end));
            text.remove_prefix(std::min(end + 1, text.size()));
        }
    }

    std::string as_conf() const {
        std::string conf;
        for (std::size_t at = 0; at < lines_.size();) {
            refuse_other_output(at);
            const std::size_t first = at++;
            if (starts_a_printed_partition(first)) {
                conf += read_partition(first, at).text();
            } else if (!is_beside_the_output(line(first))) {
                conf += lines_[first];
            }
            conf.append(at - first, '\n');
        }
        return conf;
    }

private:
    std::string_view line(std::size_t at) const {
        return at < lines_.size() ? trim(lines_[at]) : "";
    }

    std::string place(std::size_t at) const { return fmt::format("{}:{}", file_, at + 1); }

    std::size_t next_with_text(std::size_t at) const {
        while (at < lines_.size() && line(at).empty()) ++at;
        return at;
    }

    /// The heading under --verbose, or the command as it was copied from a terminal.
    static bool is_beside_the_output(std::string_view line) {
        return line.starts_with("last_update_time=") ||
               (line.find('=') == std::string_view::npos && !line.starts_with('#') &&
                contains(split(line, " \t"), "scontrol"));
    }

    void refuse_other_output(std::size_t at) const {
        const std::string_view text = line(at);
        const auto refuse = [&](std::string_view cause) {
            throw bad_input(fmt::format("{}: {}", place(at), cause), what_to_give);
        };
        if (text == "{" || text.starts_with("{\"") || text == "---" || text.starts_with("%YAML") ||
            text == "partitions:" || text == "meta:")
            refuse("this is JSON or YAML, which is not read");
        if (text == "No partitions in the system" ||
            (text.starts_with("Partition ") && text.ends_with(" not found")) ||
            text.starts_with("slurm_load_partitions error"))
            refuse("scontrol printed no partition, but " + quote(text));
        if (starts_with_key(text, "ReservationName"))
            throw bad_input(place(at) + ": this is a reservation, not a partition",
                            "Run: reservectl import reservations");
        if (text.starts_with("Configuration data as of") ||
            (text.starts_with("NodeName=") && starts_with_key(line(at + 1), "CPUAlloc")))
            refuse("this is what scontrol shows of its settings or nodes, not of partitions");
    }

    /// Every release prints AllowGroups right after the name, and TotalNodes, which slurm.conf
    /// cannot have. A line with no end may have been cut off before that.
    bool starts_a_printed_partition(std::size_t at) const {
        if (!starts_with_key(line(at), "PartitionName")) return false;
        const Names words = split(line(at).substr(0, line(at).find('#')), " \t");
        const auto has = [&](std::string_view key) {
            return std::ranges::any_of(words,
                                       [&](auto& word) { return starts_with_key(word, key); });
        };
        if (words.size() == 1 && !words.front().ends_with('\\'))
            return starts_with_key(line(next_with_text(at + 1)), "AllowGroups");
        return has("TotalNodes") || (at + 1 == lines_.size() && !last_line_ends_ &&
                                     has("AllocNodes") && has("LLN") && has("DisableRootJobs"));
    }

    /// Moves `next` past its lines. They need not be indented, as in a copy from a web page.
    ConfLine read_partition(std::size_t first, std::size_t& next) const {
        ConfLine partition{place(first)};
        add_printed_settings(partition, line(first));
        const bool has_more_lines = partition.settings.size() == 1;
        for (std::size_t at = next_with_text(next); has_more_lines; at = next_with_text(next)) {
            const Names others{"", "partitionname", "nodename", "nodeset", "reservationname"};
            if (contains(others, lower(leading_key(line(at))))) break;
            add_printed_settings(partition, line(at));
            next = at + 1;
        }
        if (!partition.find("Nodes") || !partition.find("TotalNodes")) {
            throw bad_input(
                fmt::format("{}: partition {} is cut off, or one of its lines was broken in two",
                            place(next - 1), quote(partition.settings.front().value)),
                what_to_give);
        }
        return partition;
    }

    std::string file_;
    bool last_line_ends_;
    std::vector<std::string_view> lines_;
};

}  // namespace

std::string scontrol_output_as_conf(std::string_view text, const std::string& file_name) {
    return ScontrolReader(text, file_name).as_conf();
}

}  // namespace reserve::config
