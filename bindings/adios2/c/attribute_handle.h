// The handles of attributes.
//
// ADIOS2's Fortran library treats every handle as opaque, with one exception. To read an array of strings,
// it calls adios2_attribute_type and then takes the strings straight from the object that the handle points at.
// So the handle of a string attribute is the address of a stand-in, which has them in the same place.
#pragma once

#include "boundary.h"

namespace capi {

// Returns null for null.
adios2_attribute *attributeHandle(const model::Attribute *attribute);

// Throws for a handle that is null, stale or of another kind.
model::Attribute &objectOf(const adios2_attribute *handle);

// Brings the strings of a handle's stand-in up to date, if it has one.
void refreshStandIn(const adios2_attribute *handle);

} // namespace capi
