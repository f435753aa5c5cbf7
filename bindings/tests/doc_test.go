// Package tests runs C, C++ and Fortran programs on ADIOS2 and on paso, and compares what they print.
//
// A program takes the arguments "SCENARIO write" or "SCENARIO read", works in
// its current folder, and prints what it sees. It holds no expected values:
// ADIOS2 is the judge.
package tests
