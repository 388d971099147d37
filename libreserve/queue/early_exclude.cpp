#include "queue/early_exclude.hpp"

namespace reserve::queue {
namespace {

constexpr std::string_view early_exclude_suffix = "-exclude", end_of_job_list = "end\n";

}  // namespace

EarlyExcludeLock::EarlyExcludeLock(const Site& site, const std::vector<JobId>& jobs) {
    if (jobs.empty()) return;
    std::string text;
    for (const JobId id : jobs) text += std::to_string(id) + "\n";
    try {
        LockFile file(site.policy().database, early_exclude_suffix);
        if (!site.machine().lock(file, LockFile::Kind::exclusive, std::chrono::seconds(60))) return;
        file_ = std::move(file);
        file_->replace_text(text.append(end_of_job_list));
    } catch (const Error&) {
        return;
    }
}

EarlyExcludeLock::~EarlyExcludeLock() {
    try {
        if (file_) file_->replace_text("");  // or it could pass for the next write's list
    } catch (const Error&) {
        return;
    }
}

EarlyExcludedJobs::EarlyExcludedJobs(const Site& site) {
    if (site.policy().mode != Mode::enforce) return;
    try {
        file_.emplace(site.policy().database, early_exclude_suffix);
        if (file_->try_lock(LockFile::Kind::shared)) return;
    } catch (const Error&) {
        return;  // then no write has the lock either
    }
    const std::string text = file_->text();
    any_may_be_ = !text.ends_with(end_of_job_list);
    for (const auto& line : split(text, "\n")) {
        if (const auto id = parse_count(line)) ids_.insert(static_cast<JobId>(*id));
    }
}

}  // namespace reserve::queue
