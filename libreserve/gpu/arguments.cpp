#include "gpu/arguments.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "gpu/devices.hpp"

namespace reserve::gpu {
namespace {

void apply_gpu_argument(std::string_view argument, GpuArguments& parsed) {
    const auto key = argument.substr(0, argument.find('='));
    const auto value = argument.substr(std::min(key.size() + 1, argument.size()));
    if (equal_ignoring_case(key, "mode")) {
        const Names modes{"warn", "enforce"};
        if (!contains(modes, lower(value))) {
            throw bad_input("the mode is warn or enforce", did_you_mean(value, modes));
        }
        parsed.enforce = lower(value) == "enforce";
    } else if (equal_ignoring_case(key, "devices")) {
        Names devices = expand_device_paths(value);
        if (sorted_unique(devices).size() != devices.size()) throw bad_input("a file is repeated");
        parsed.devices = std::move(devices);
    } else {
        throw bad_input("the arguments are mode= and devices=",
                        did_you_mean(key, {"mode", "devices"}));
    }
}

}  // namespace

GpuArguments parse_gpu_arguments(const Names& arguments) {
    GpuArguments parsed;
    for (const auto& argument : arguments) {
        try {
            apply_gpu_argument(argument, parsed);
        } catch (const Error& error) {
            parsed.mistakes.emplace_back(
                trim(fmt::format("ignoring {} in plugstack.conf: {}. {}", quote(argument),
                                 error.what(), error.hint())));
        }
    }
    return parsed;
}

}  // namespace reserve::gpu
