// Package process tests what comes of libpaso living in a C program's process: its signals,
// forks, settings, MPI and GPUs. The tests are the C programs in testdata.
package process
