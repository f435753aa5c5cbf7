package main

// #include "paso.h"
import "C"

import (
	"errors"
	"fmt"

	"github.com/paso/paso/transport"
)

// joinRanks returns the communicator of paso_options.ranks, or nil for this process alone.
func joinRanks(ranks *C.paso_ranks) (transport.Comm, error) {
	if ranks == nil {
		return nil, nil
	}
	return nil, fmt.Errorf("several ranks: %w", errors.ErrUnsupported)
}
