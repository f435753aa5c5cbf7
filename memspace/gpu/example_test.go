package gpu_test

import (
	"fmt"
	"log"

	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/cuda"
	"github.com/paso/paso/memspace/gpu"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Pinned memory is a Go slice that a device copies at its full rate. This needs an NVIDIA GPU.
func ExampleNewPinned() {
	card, err := cuda.Open(0)
	check(err)
	pinned, err := gpu.NewPinned[float32](card, 1<<20)
	check(err)
	defer func() { check(pinned.Free()) }()
	field, err := memspace.New[float32](card, pinned.Len())
	check(err)
	defer func() { check(field.Free()) }()

	cells, _ := pinned.Host()
	for i := range cells {
		cells[i] = float32(i)
	}
	check(memspace.Copy(nil, field, pinned))
	fmt.Println(field.Len(), "cells are on", card.Model())
}
