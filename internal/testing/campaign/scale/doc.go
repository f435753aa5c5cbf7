// Package scale runs the library and the commands on datasets of some size and
// of ten times that, and checks that their costs grow no faster. It asserts
// bytes read, bytes allocated and peak memory, and logs CPU time.
//
// The long run needs 10 GB of memory, and as much room in the temporary folder.
package scale
