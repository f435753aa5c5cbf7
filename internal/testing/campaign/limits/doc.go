// Package limits checks the limits that docs/format.md states: input just
// inside one works, and input far past it is refused for few bytes read and allocated.
//
// The messages of streams are tested beside their parsers, under engine/internal/backend/sst.
package limits
