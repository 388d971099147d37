#include "starter/boosts.hpp"

#include "support/catch.hpp"

namespace reserve::starter {

TEST_CASE("a boost does not cost a job its place where Slurm lifts every priority to 1") {
    const StarterState notes{.boosts = {{"1", {.own_nice = 0, .our_nice = -5'000}}}};
    CHECK(own_priority({.id = 1, .priority = 5'000, .nice = -5'000}, notes) == 1);
    CHECK(own_priority({.id = 1, .priority = 5'007, .nice = -5'000}, notes) == 7);
}

TEST_CASE("a boost never takes a priority past the highest, where it would wrap to a hold") {
    const std::uint32_t top = GENERATE(1'000U, 0xffff'0000U, 0xffff'fff0U);
    const Jobs queue{{.id = 1, .priority = top},
                     {.id = 2, .priority = top - 500},
                     {.id = 3, .priority = top - 900, .nice = 400}};
    const Lead lead(queue[1], 2, {queue.data(), &queue[1], &queue[2]}, {});
    const auto boosted = [&](int i) {
        const Job& job = queue[i + 1];
        return job.priority + job.nice -
               nice_value_for(job, lead.first - i * lead.step, {}).value();
    };
    CHECK(boosted(0) <= 0xffff'fffd);
    CHECK(boosted(0) >= boosted(1));
    CHECK(boosted(1) > top);
}

}  // namespace reserve::starter
