#pragma once

#include <sys/mman.h>

#include <atomic>
#include <new>

#include "base/descriptor.hpp"
#include "base/error.hpp"

namespace reserve::spank {

/// Lets the first of a step's tasks say something, and keeps the others quiet. Made before the
/// tasks are forked; the page that they share goes when they exec.
class OncePerStep {
public:
    enum Topic : unsigned { mismatch = 1, stray_variable = 2, far_cpus = 4 };

    OncePerStep() {
        void* const page = mmap(nullptr, sizeof(*claimed_), PROT_READ | PROT_WRITE,
                                MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (page == MAP_FAILED) throw failure("cannot map memory: " + system_error_text());
        claimed_ = new (page) std::atomic<unsigned>(0);
    }

    bool claim(Topic topic) const { return (claimed_->fetch_or(topic) & topic) == 0; }

private:
    std::atomic<unsigned>* claimed_;
};

}  // namespace reserve::spank
