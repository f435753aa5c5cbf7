package main

import "os"

func init() {
	printAPIOfFlags("bpls", newFlags(new(options), new(unparsed)))
	os.Exit(0)
}
