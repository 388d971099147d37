#include "options.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "libslurm/libslurm_cluster.hpp"

namespace reserve::web {
namespace {

constexpr const char* examples = R"(Run it on the controller, as SlurmUser or root.

Examples:
  (umask 077; head -c 24 /dev/urandom | base64 >token)
  reserve-web --token-file token
  reserve-web --token-file token --listen 127.0.0.1:9000 --public-read
  reserve-web --munge --listen 0.0.0.0:8642
  reserve-web --listen /run/reserve-web/socket --allow-host nodes.example.org \
      --trusted-proxy user:www-data --admin-group hpc-admins)";

constexpr const char* see_help = "See: reserve-web --help";

std::size_t bytes_of_max_memory(const std::string& text) {
    const auto count = parse_count(text).value_or(0);
    if (count >= 16 && count <= 65'536) return static_cast<std::size_t>(count) << 20;
    throw bad_input("--max-memory needs 16 to 65536 MiB, not " + quote(text));
}

void check_ways_in(const Options& options) {
    if (options.proxies.empty() && !options.admin_groups.empty()) {
        throw bad_input("--admin-group needs --trusted-proxy, to name the users", see_help);
    }
    if (options.proxies.empty() && !options.reader_groups.empty()) {
        throw bad_input("--reader-group needs --trusted-proxy, to name the users", see_help);
    }
    if (!options.munge && options.token_file.empty() && options.read_token_file.empty() &&
        options.proxies.empty() && !options.public_read) {
        throw bad_input(
            "nobody could sign in: give --munge, --token-file, --trusted-proxy or --public-read",
            see_help);
    }
}

}  // namespace

std::optional<Options> parse_options(int argc, char** argv) {
    Options options;
    CLI::App app("Serve reservectl to users, and the Nodes page, its API and Prometheus metrics.",
                 "reserve-web");
    app.get_formatter()->column_width(32);
    const auto add = [&](const char* name, const char* value, auto& target, const char* help) {
        app.add_option(name, target, help)->type_name(value);
    };
    std::string refresh = std::to_string(options.refresh.count()),
                timeout = std::to_string(options.timeout.count());
    add("--listen", "ADDRESS", options.listen, "HOST:PORT, or a socket's path (127.0.0.1:8642)");
    app.add_flag("--munge", options.munge, "Run reservectl's commands for the cluster's users");
    add("--token-file", "FILE", options.token_file, "The administrators' token");
    add("--read-token-file", "FILE", options.read_token_file, "A token that may only read");
    app.add_flag("--public-read", options.public_read, "Let anyone read, with no login");
    add("--allow-host", "NAME", options.hosts, "A further name that browsers know it by");
    add("--trusted-proxy", "PEER", options.proxies, "Who may name users: an IP, or user:NAME");
    add("--user-header", "NAME", options.user_header, "Where it names them (X-Remote-User)");
    add("--admin-group", "GROUP", options.admin_groups, "Its members may change everything");
    add("--reader-group", "GROUP", options.reader_groups, "Its members may read everything");
    add("--refresh", "SECONDS", refresh, "The least time between looks at Slurm (2)");
    add("--timeout", "SECONDS", timeout, "How long a client has to send a request (10)");
    std::string memory, cpu;
    add("--max-memory", "MIB", memory, "The most memory for one request (256)");
    add("--max-cpu", "SECONDS", cpu, "The most CPU time for one request (10)");
    const auto show_version = [] {
        fmt::print("reserve-web {} (Slurm {})\n", RESERVE_VERSION, libslurm::built_for_release());
        throw CLI::Success();
    };
    app.add_flag_callback("-V,--version", show_version, "Show the version");
    try {
        app.parse(argc, argv);
    } catch (const CLI::CallForHelp&) {
        // Not as CLI11's footer: its newer releases would wrap an example in the middle.
        fmt::print("{}\n\n{}\n", trim(app.help()), examples);
        return std::nullopt;
    } catch (const CLI::Success&) {
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        throw bad_input(printable(error.what()), see_help);
    }
    const auto seconds = [](const char* name, const std::string& text) {
        const auto count = parse_count(text).value_or(0);
        if (count >= 1 && count <= 3600) return std::chrono::seconds(count);
        throw bad_input(fmt::format("{} needs 1 to 3600 seconds, not {}", name, quote(text)));
    };
    options.refresh = seconds("--refresh", refresh);
    options.timeout = seconds("--timeout", timeout);
    if (!cpu.empty()) options.budget.cpu = seconds("--max-cpu", cpu);
    if (!memory.empty()) options.budget.bytes = bytes_of_max_memory(memory);
    check_ways_in(options);
    return options;
}

}  // namespace reserve::web
