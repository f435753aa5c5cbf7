package lattice_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable/lattice"
)

// Write a gauge field as a NERSC file, and read it back.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "paso")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	path := filepath.Join(dir, "cold.nersc") // the extension chooses the format

	unit := lattice.Link{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
	cold := make([]lattice.Gauge, 8*4*4*4)
	for site := range cold {
		cold[site] = lattice.Gauge{unit, unit, unit, unit}
	}
	hmc := engine.DeclareIO("hmc")
	u, err := engine.DefineVariable[lattice.Gauge](hmc, "gauge", engine.Shape(8, 4, 4, 4))
	check(err)
	w, err := hmc.Open(ctx, path, engine.Write)
	check(err)
	check(errors.Join(w.BeginStep(ctx), u.Put(w, cold), w.EndStep(ctx), w.Close(ctx)))

	sites, shape, err := engine.Load[lattice.Gauge](ctx, path, "gauge")
	check(err)
	plaquette, linkTrace, err := lattice.Plaquette(shape, sites)
	check(err)
	fmt.Println(shape, plaquette, linkTrace)
	// Output: [8 4 4 4] 1 1
}
