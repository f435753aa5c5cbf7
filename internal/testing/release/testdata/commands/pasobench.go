package main

import "os"

func init() {
	printAPIOfCommand(rootCommand())
	os.Exit(0)
}
