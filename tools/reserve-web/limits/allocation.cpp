// Replaces the program's new and delete, so that each request's Budget sees what it allocates. The
// standard library's other forms, for arrays and without exceptions, call these.
#include <malloc.h>

#include <cstdlib>
#include <new>

#include "limits/budget.hpp"

// Not inlined, or g++ sees memory from new reach free, and warns of a mismatch.
[[gnu::noinline]] void* operator new(std::size_t size) {
    void* const memory = std::malloc(size == 0 ? 1 : size);
    if (memory == nullptr) throw std::bad_alloc();
    try {
        reserve::web::Budget::charge(malloc_usable_size(memory));
    } catch (const std::bad_alloc&) {
        std::free(memory);
        throw;
    }
    return memory;
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
    reserve::web::Budget::refund(malloc_usable_size(memory));
    std::free(memory);
}

[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
    operator delete(memory);
}
