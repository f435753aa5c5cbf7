// Package sst is the back end for live streams between processes.
//
// A writer speaks two protocols at once: ADIOS2's, in package evpath, and paso's
// own, in package native, which the contact file offers to readers that know it.
// Package hub has what they share.
package sst
