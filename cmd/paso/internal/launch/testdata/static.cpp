// Has the name of ADIOS2's engine class in it, as a program does that links ADIOS2 statically.
#include <cstdio>
#include <typeinfo>

namespace adios2 {
namespace core {
struct Engine {};
} // namespace core
} // namespace adios2

int main() { std::puts(typeid(adios2::core::Engine).name()); }
