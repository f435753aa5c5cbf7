package main

import "os"

func init() {
	printAPIOfCommand(newRoot())
	os.Exit(0)
}
