// libFuzzer's way in. $RESERVE_FUZZ_TARGET names the parser.
#include <cstdint>
#include <cstdlib>

#include "base/text.hpp"
#include "fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const FuzzTarget target =
        fuzz_targets().at(std::string(reserve::or_empty(std::getenv("RESERVE_FUZZ_TARGET"))));
    target({data, data + size});
    return 0;
}
