#include "supervised.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "base/descriptor.hpp"

namespace reserve {
namespace {

struct Shared {
    CheckProgress progress;
    std::array<char, 2048> trouble{};
};

[[noreturn]] void be_the_child(const std::function<void(CheckProgress&)>& check, Shared& shared) {
    try {
        check(shared.progress);
    } catch (const std::exception& error) {
        std::snprintf(shared.trouble.data(), shared.trouble.size(), "%s", error.what());
    }
    _exit(0);
}

}  // namespace

CheckResult run_supervised(
    const std::function<void(CheckProgress&)>& check,
    const std::function<std::chrono::milliseconds(const CheckProgress&)>& time_limit) {
    using Clock = std::chrono::steady_clock;
    constexpr int look_every_ms = 100;
    const auto began = Clock::now();
    void* memory =
        mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    std::array<int, 2> ends{};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (memory == MAP_FAILED || pipe2(ends.data(), O_CLOEXEC) != 0)
        return {.trouble = system_error_text()};
    auto& shared = *new (memory) Shared;
    const Descriptor closes_with_the_child(ends[0]);
    const pid_t child = fork();
    if (child == 0) be_the_child(check, shared);
    close(ends[1]);
    if (child < 0) return {.trouble = system_error_text()};

    // No alarm: slurmctld starts its prologs with SIGALRM blocked.
    pollfd watched{closes_with_the_child.get(), POLLIN, 0};
    while (poll(&watched, 1, look_every_ms) <= 0) {
        const auto limit = time_limit(shared.progress);
        if (Clock::now() - began < limit) continue;
        kill(child, SIGKILL);
        // One that is stuck on a dead file server does not end, but it takes no further step.
        poll(&watched, 1, look_every_ms);
        return {
            shared.progress.progress,
            fmt::format("the check took over {:g} s", static_cast<double>(limit.count()) / 1000),
            shared.progress.prolog_timeout != 0};
    }
    int status = 0;
    waitpid(child, &status, 0);
    CheckResult result{shared.progress.progress, shared.trouble.data(),
                       shared.progress.prolog_timeout != 0};
    if (result.trouble.empty() && (status != 0 || result.progress == gate::Progress::none))
        result.trouble = fmt::format("the check ended early, with status {}", status);
    return result;
}

void run_aside(const std::function<void()>& work) {
    constexpr unsigned longest_life_s = 60;
    constexpr int most_looks = 200, between_looks_us = 2000;
    const pid_t child = fork();
    if (child == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, nullptr);
        alarm(longest_life_s);
        close(STDOUT_FILENO);  // slurmctld waits until a prolog's output is closed
        close(STDERR_FILENO);
        try {
            work();
        } catch (const std::exception&) {
            _exit(1);
        }
        _exit(0);
    }
    for (int i = 0; child > 0 && i < most_looks && waitpid(child, nullptr, WNOHANG) == 0; ++i)
        usleep(between_looks_us);
}

}  // namespace reserve
