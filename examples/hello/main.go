// Hello writes ten steps of an array and a value, and reads a part of each back.
//
//	go run ./examples/hello [--space host|cuda|hip] [PATH]
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/spf13/pflag"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/examples/internal/launch"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
)

const (
	length = 6000
	steps  = 10
)

func main() {
	var space string
	launch.SpaceFlag(&space)
	log.SetFlags(0)
	pflag.Parse()
	if err := run(context.Background(), space, cmp.Or(pflag.Arg(0), "hello.bp")); err != nil {
		log.Fatal("hello: ", err)
	}
}

func run(ctx context.Context, spaceName, path string) error {
	space, err := launch.Space(ctx, transport.Self(), spaceName)
	if err != nil {
		return err
	}
	if err := write(ctx, space, path); err != nil {
		return err
	}
	return read(ctx, space, path)
}

func write(ctx context.Context, space memspace.Space, path string) (err error) {
	kernels, err := launch.Kernels(space, code)
	if err != nil {
		return err
	}
	floats, err := memspace.New[float32](space, length)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, floats.Free()) }()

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

	for step := range steps {
		if err := ramp(kernels, floats, 10*step); err != nil {
			return err
		}
		if err := w.BeginStep(ctx); err != nil {
			return err
		}
		// If a Put fails, EndStep discards the step: half of one is never published.
		if err := errors.Join(bpFloats.PutBuffer(w, floats), bpStep.PutValue(w, uint32(step)), w.EndStep(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func read(ctx context.Context, space memspace.Space, path string) (err error) {
	r, err := engine.DeclareIO("reader").Open(ctx, path, engine.Read)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close(ctx)) }()

	box := selection.Box{Start: []int{length / 2}, Count: []int{4}}
	part, err := memspace.New[float32](space, box.Size())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, part.Free()) }()
	floats := make([]float32, box.Size())
	for _, err := range r.Steps(ctx) {
		if err != nil {
			return err
		}
		bpFloats, err := engine.InquireVariable[float32](r, "bpFloats")
		if err != nil {
			return err
		}
		if err := bpFloats.GetBuffer(ctx, r, part, engine.In(box)); err != nil {
			return err
		}
		if err := memspace.Copy(nil, memspace.Wrap(floats), part); err != nil {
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
