#pragma once

#include "stored_variable.h"

namespace paso::model {

// Reads a selection of a stored variable. asked is the variable that the program has passed, nearly always the same.
// It says where the memory is, and how a struct is laid out there.
void getCells(StoredVariable &stored, Variable &asked, const Selection &selection, void *data, bool deferred);

} // namespace paso::model
