// Package agree has the test that takes one random history through every engine,
// lossless operator, number of ranks and memory space, and demands one answer.
package agree
