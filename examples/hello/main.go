// Hello writes ten steps of an array and a value, and reads a part of each back.
//
//	go run ./examples/hello [PATH]
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
)

const (
	length = 6000
	steps  = 10
)

func main() {
	ctx, path := context.Background(), "hello.bp"
	if len(os.Args) > 1 {
		path = os.Args[1]
	}
	if err := write(ctx, path); err != nil {
		log.Fatal(err)
	}
	if err := read(ctx, path); err != nil {
		log.Fatal(err)
	}
}

func write(ctx context.Context, path string) (err error) {
	io := engine.DeclareIO("writer")
	bpFloats, err := engine.DefineVariable[float32](io, "bpFloats", engine.Shape(length))
	if err != nil {
		return err
	}
	bpStep, err := engine.DefineVariable[uint32](io, "bpStep")
	if err != nil {
		return err
	}
	w, err := io.Open(ctx, path, engine.Write)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Close(ctx)) }()

	floats := make([]float32, length)
	for step := range steps {
		for i := range floats {
			floats[i] = float32(i + 10*step)
		}
		if err := w.BeginStep(ctx); err != nil {
			return err
		}
		// If a Put fails, EndStep discards the step: half of one is never published.
		if err := errors.Join(bpFloats.Put(w, floats), bpStep.PutValue(w, uint32(step)), w.EndStep(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func read(ctx context.Context, path string) (err error) {
	r, err := engine.DeclareIO("reader").Open(ctx, path, engine.Read)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close(ctx)) }()

	box := selection.Box{Start: []int{length / 2}, Count: []int{4}}
	floats := make([]float32, box.Size())
	for _, err := range r.Steps(ctx) {
		if err != nil {
			return err
		}
		bpFloats, err := engine.InquireVariable[float32](r, "bpFloats")
		if err != nil {
			return err
		}
		if err := bpFloats.Get(ctx, r, floats, engine.In(box)); err != nil {
			return err
		}
		bpStep, err := engine.InquireVariable[uint32](r, "bpStep")
		if err != nil {
			return err
		}
		step, err := bpStep.GetValue(ctx, r)
		if err != nil {
			return err
		}
		fmt.Printf("bpStep %d: bpFloats (%v) = %v\n", step, box, floats)
	}
	return nil
}
