// ADIOS2's object model and its rules, once, over paso.h. The C++ and C interfaces include this
// file, and only convert types and errors.
//
// The model is untyped: cells travel as a DataType and a void pointer. The elements of type
// DataType::String are std::string objects. A failure is an exception of the type that ADIOS2 throws.
#pragma once

#include "adios.h"
#include "attribute.h"
#include "engine.h"
#include "errors.h"
#include "group.h"
#include "handle.h"
#include "io.h"
#include "operator.h"
#include "selection.h"
#include "struct_definition.h"
#include "types.h"
#include "variable.h"
