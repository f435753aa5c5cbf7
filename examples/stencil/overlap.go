package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// measureOverlap times an iteration's sweeps alone, its exchange alone, and both.
// They take turns, so that a change of clock speed touches all three, and the medians count.
func measureOverlap(ctx context.Context, r *rank, s settings) (string, error) {
	const rounds = 15
	parts := [3]func(context.Context) error{
		func(context.Context) error {
			r.now, r.next = r.next, r.now
			return cmp.Or(r.sweep(r.tile.core), r.sweep(r.tile.rim...))
		},
		func(ctx context.Context) error { return cmp.Or(r.halo.Start(ctx, r.now), r.halo.Wait(ctx)) },
		r.iterate,
	}
	var times [3][rounds]float64
	for round := range rounds {
		for i, part := range parts {
			var err error
			if times[i][round], err = r.repeat(ctx, s.iterations, part); err != nil {
				return "", err
			}
		}
	}
	for i := range times {
		slices.Sort(times[i][:])
	}
	interior := times[0][rounds/2]
	exchange := times[1][rounds/2]
	both := times[2][rounds/2]
	return fmt.Sprintf("interior %.1f, exchange %.1f, both %.1f microseconds: %.0f%% of the exchange is hidden",
		interior, exchange, both, 100*(interior+exchange-both)/exchange), nil
}
