// Job is the process in which the scale test runs one use of the library.
package main

import (
	"os"

	"github.com/paso/paso/internal/testing/campaign/scale"
)

func main() { scale.RunJob(os.Args[1:]) }
