// Package agree has the tests that hold paso to the model of package history.
//
// One takes a random history through every engine, lossless operator, number of
// ranks and memory space, and demands one answer. The other gives a dataset a
// troubled life of restarts, mistakes and early endings, and has ADIOS2 read it too.
package agree
