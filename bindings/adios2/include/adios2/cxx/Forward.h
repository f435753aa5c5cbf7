// Declarations that the headers of this folder share.
#pragma once

// Programs written for ADIOS2 may count on getting these through adios2.h.
#include <iostream>
#include <set>

#include "adios2/common/ADIOSMacros.h"

#if ADIOS2_USE_MPI
#include <mpi.h>
#endif

namespace adios2 {

class ADIOS;
class Engine;
class Group;
class IO;
class Selection;
class VariableNT;
struct MinVarInfo;

template <class T>
class Variable;

// What the handles point at. These names are part of the library's symbols, but the types are opaque.
namespace core {

class ADIOS;
class Engine;
class Group;
class IO;
class Selection;
class Stream;
class StructDefinition;
class VariableBase;

template <class T>
class Attribute;
template <class T>
class Span;

} // namespace core

namespace detail {

// The library's way to make handles and to look inside them.
struct Handles;

} // namespace detail
} // namespace adios2
