#include "api.h"

#include <cstdio>
#include <stdexcept>

namespace
{
struct Witness {
    ~Witness()
    {
        std::puts("unwound");
    }
};
} // namespace

extern "C" void throw_through_a_call()
{
    try {
        Witness outside;
        api_call_back([] {
            Witness inside;
            throw std::runtime_error("thrown");
        });
    } catch (const std::runtime_error &error) {
        std::puts(error.what());
    }
}
