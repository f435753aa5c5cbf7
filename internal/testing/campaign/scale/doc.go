// Package scale runs the library and the commands on datasets of some size and
// of ten times that, and checks that their work grows no faster. It counts, and
// never times: how often each run of statements is executed, the bytes read,
// the bytes allocated and the peak memory.
//
// The statements are those of paso and of package slices, as the compiler's
// coverage counters tell them. One call of anything else, such as copy, counts as one.
//
// The long run needs 10 GB of memory, and as much room in the temporary folder.
package scale
