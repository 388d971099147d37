#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <cstdlib>

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
    // Property tests repeat exactly, unless RC_PARAMS names another seed.
    setenv("RC_PARAMS", "seed=20260101 max_success=300", 0);
    Catch::Session session;
#ifdef CATCH_CONFIG_RUNNER
    // A filter that matches nothing is a failure, as it is from Catch2 3 on.
    session.configData().warnings = Catch::WarnAbout::NoTests;
#endif
    return session.run(argc, argv);
}
