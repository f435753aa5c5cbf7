package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/paso/paso/engine"
)

// story runs the simulation unbroken, then killed and resumed, and compares the outputs.
func story(ctx context.Context, o settings) (err error) {
	dir, err := os.MkdirTemp("", "restart")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	unbroken, broken := filepath.Join(dir, "unbroken"), filepath.Join(dir, "broken")

	log.Print("An unbroken run:")
	if err := job(ctx, o, unbroken, 1, never); err != nil {
		return err
	}

	log.Print("A run that is killed:")
	killAt := o.steps - 1
	var killed *exec.ExitError
	if err := job(ctx, o, broken, 4, killAt); !errors.As(err, &killed) {
		return errors.Join(errors.New("the job was not killed"), err)
	}
	left, err := engine.DeclareIO("check").Verify(ctx, filepath.Join(broken, outputName))
	if err != nil {
		return err
	}
	if left.Steps != killAt || len(left.Damage) > 0 {
		return fmt.Errorf("the killed job left %d steps of %d, with damage %v", left.Steps, killAt, left.Damage)
	}
	log.Printf("It ended with %v, and left %d whole steps.", killed, left.Steps)

	log.Print("The same run, resumed:")
	if err := job(ctx, o, broken, 3, never); err != nil {
		return err
	}
	if err := compare(ctx, filepath.Join(unbroken, outputName), filepath.Join(broken, outputName), o.steps); err != nil {
		return err
	}
	log.Printf("All %d steps are bit for bit those of the unbroken run.", o.steps)
	return nil
}

// job runs this program's `run` in a process of its own, or in one for each rank under a launcher.
func job(ctx context.Context, o settings, dir string, ranks, killAt int) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	args := []string{self, "run", "--dir=" + dir}
	for flag, value := range map[string]int{
		"ranks": ranks, "kill-at": killAt, "size": o.size, "steps": o.steps, "iterations": o.iterations, "every": o.every,
	} {
		args = append(args, fmt.Sprintf("--%s=%d", flag, value))
	}
	if o.launcher != "" {
		args = append([]string{o.launcher, "-n", strconv.Itoa(ranks)}, args...)
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = log.Writer(), log.Writer()
	return cmd.Run()
}

// compare returns an error unless both datasets have the same bits in so many steps.
func compare(ctx context.Context, a, b string, steps int) error {
	for step := range steps {
		for _, name := range fieldNames {
			x, _, errA := engine.Load[float64](ctx, a, name, engine.AtStep(step))
			y, _, errB := engine.Load[float64](ctx, b, name, engine.AtStep(step))
			if err := errors.Join(errA, errB); err != nil {
				return err
			}
			if !slices.EqualFunc(x, y, func(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) }) {
				return fmt.Errorf("%s and %s differ in %s at step %d", a, b, name, step)
			}
		}
	}
	return nil
}
