#include "starter/starter_state.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstdio>
#include <sstream>

#include "base/error.hpp"
#include "base/lock_file.hpp"
#include "base/text_file.hpp"

namespace reserve::starter {
namespace {

constexpr const char *state_suffix = "-boosts", *draft_suffix = "-boosts.new";

}  // namespace

StarterState StarterState::read(const std::string& database) {
    constexpr std::size_t most_bytes = 64 << 20;
    StarterState state;
    const auto text = read_text_file(database + state_suffix, most_bytes);
    for (const auto& line : split(text.value_or(""), "\n")) {
        std::istringstream words(line);
        std::string kind, name;
        words >> kind >> name;
        if (Boost boost; kind == "boost") {
            if (!(words >> boost.own_nice >> boost.our_nice >> boost.since)) continue;
            if (std::int64_t last = 0; words >> last) boost.our_last_nice = last;
            state.boosts[name] = boost;
        } else if (const auto id = parse_count(name); kind == "limit" && id) {
            std::getline(words >> std::ws, state.limits[static_cast<JobId>(*id)]);
        } else if (Backoff backoff;
                   words >> backoff.fingerprint >> backoff.since >> backoff.until) {
            backoff.kind = kind == "no-room" ? Backoff::Kind::no_room : Backoff::Kind::passed_over;
            state.backoffs[name] = backoff;
        }
    }
    return state;
}

void StarterState::write(const std::string& database) const {
    std::string text;
    for (const auto& [name, each] : boosts) {
        text +=
            fmt::format("boost {} {} {} {} {}\n", name, each.own_nice, each.our_nice, each.since,
                        each.our_last_nice ? std::to_string(*each.our_last_nice) : "-");
    }
    for (const auto& [name, each] : backoffs) {
        text += fmt::format("{} {} {} {} {}\n",
                            each.kind == Backoff::Kind::no_room ? "no-room" : "passed-over", name,
                            each.fingerprint, each.since, each.until);
    }
    for (const auto& [id, reason] : limits) text += fmt::format("limit {} {}\n", id, reason);
    const LockFile made_for_slurm_user(database, draft_suffix);
    const std::string draft = database + draft_suffix, path = database + state_suffix;
    const Descriptor file(open(draft.c_str(), O_WRONLY | O_TRUNC | O_NOFOLLOW | O_CLOEXEC));
    errno = ENOSPC;  // a short write sets none
    if (!file || ::write(file.get(), text.data(), text.size()) != std::ssize(text) ||
        fsync(file.get()) != 0 || std::rename(draft.c_str(), path.c_str()) != 0) {
        throw failure(fmt::format("cannot write {}: {}", printable(path), system_error_text()));
    }
}

const std::string* erased_limit(const Job& job, const StarterState& state) {
    const auto found = state.limits.find(job.id);
    if (found == state.limits.end() || job.stage != Job::Stage::queued) return nullptr;
    return job.reason == "None" || job.reason == "Priority" ? &found->second : nullptr;
}

std::string start_name(const Job& job, std::optional<std::uint32_t> task) {
    if (job.array.id == 0) return std::to_string(job.id);
    if (!task && job.array.tasks.size() == 1) task = job.array.tasks.front();
    return task ? fmt::format("{}_{}", job.array.id, *task) : "";
}

}  // namespace reserve::starter
