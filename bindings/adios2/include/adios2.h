// ADIOS2 2.12's C++ interface, on paso. It needs C++11.
//
// An ADIOS object owns IOs. An IO owns variables and attributes, and opens engines, which write and read steps.
// All but ADIOS are handles: they are cheap to copy, and one that names nothing converts to false.
#pragma once

#include "adios2/common/ADIOSMacros.h"
#include "adios2/cxx/ADIOS.h"
#include "adios2/cxx/Query.h"
#include "adios2/cxx/Selection.h"
#include "adios2/cxx/fstream/ADIOS2fstream.h"
