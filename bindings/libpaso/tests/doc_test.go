// Package tests runs the C programs in testdata on libpaso.
//
// They cannot be run from libpaso's own tests. The threads of a binary that contains libpaso block
// SIGCHLD, its child processes inherit that, and CMake then waits for ever for its own.
package tests
