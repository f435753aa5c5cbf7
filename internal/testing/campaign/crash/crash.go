// Package crash has the tests that kill a writer, fail its writes and cut its power.
package crash
