// Package release has the tests that hold paso to what it has promised: the API
// in docs/api.txt, the datasets that releases wrote, and the programs in the manual.
//
// To record an addition to the API:
//
//	go test ./internal/testing/release -run TestAPI -update
//
// A name stays out of the API if its doc comment ends "It is for paso's own commands, and may change."
//
// To add a dataset, add a sample, and write the ones that are missing:
//
//	go test ./internal/testing/release -run TestKeptDatasets -write
//
// A dataset that a release wrote is never changed, nor is the sample that describes it.
package release
