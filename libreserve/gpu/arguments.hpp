#pragma once

#include "base/text.hpp"

namespace reserve::gpu {

/// The arguments of spank_reserve.so in plugstack.conf.
struct GpuArguments {
    bool enforce = false;
    Names devices;   ///< a file for each GPU, in GRES index order; empty to find them
    Names mistakes;  ///< a message for each argument that was ignored
};

/// Never refuses: a typing mistake in plugstack.conf must not stop every job.
GpuArguments parse_gpu_arguments(const Names& arguments);

}  // namespace reserve::gpu
