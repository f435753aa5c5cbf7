package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

// A finder is one run of find.
type finder struct {
	from                       endpoint
	name                       string
	choice                     choice
	least, greatest            bound
	limit                      int
	blocks, count, json, trust bool

	r     *engine.Engine
	array *engine.Array // nil until a step has the variable
	// low and high are the bounds, in the array's type.
	low, high variable.Value
	out       *bufio.Writer
	found     int
}

func newFind() *cobra.Command {
	var f finder
	cmd := &cobra.Command{
		Use:   "find PATH VAR",
		Short: "List the cells or blocks where a variable lies in a range",
		Long: `Find prints the cells of VAR whose values lie from --min to --max, both included,
as CSV: step, block, position and value. They come by step, and then by block.
NaN is in no range, and neither is a cell that was not written.

A block whose min and max rule it out is not read. But ADIOS2's can be wrong around
a NaN, and lossy compression changes values after they are taken. So its floats,
and lossy blocks, are all read unless you give --trust-statistics.

Exit status, as grep's: 0 found, 1 none found, 2 damage or any other failure.`,
		Example: `  paso find run.bp T --min 1e4
  paso find run.bp density --max 0 --limit 1
  paso find run.bp T --min 300 --max 310 --steps -1 --box 0:64,5 --count
  paso find run.bp T --min 1e4 --blocks --json | jq .writer
  paso find --engine SST live T --min 1e4`,
		Args: operands(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.from.path, f.name = args[0], args[1]
			switch {
			case cmd.Flags().Changed("limit") && f.limit < 1:
				return usageError(cmd, errors.New("--limit must be 1 or more"))
			case f.least.or(-1).Cmp(f.greatest.or(+1)) > 0:
				return usageError(cmd, fmt.Errorf("--min %s is above --max %s", f.least.text, f.greatest.text))
			}
			err := f.run(cmd)
			return answer(f.found > 0, err)
		},
	}
	flags := cmd.Flags()
	flags.Var(&f.least, "min", "the least value to find; without it there is no lower end")
	flags.Var(&f.greatest, "max", "the greatest value to find; without it there is no upper end")
	flags.BoolVar(&f.blocks, "blocks", false, "list the blocks that have such a cell")
	flags.BoolVarP(&f.count, "count", "c", false, "print only how many were found")
	flags.IntVar(&f.limit, "limit", 0, "stop when `n` have been found")
	flags.BoolVar(&f.json, "json", false, "print a JSON object on each line")
	flags.BoolVar(&f.trust, "trust-statistics", false, "skip blocks by any writer's min and max")
	f.choice.addPartFlags(cmd)
	f.from.addFlags(cmd, "PATH")
	return cmd
}

func (f *finder) run(cmd *cobra.Command) (err error) {
	ctx := cmd.Context()
	if f.r, err = f.from.openReader(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.r.Abandon(ctx)) }()
	progress, wipe := showProgress(cmd)
	defer f.from.noteGaps(cmd, f.r)
	defer wipe()
	f.out = bufio.NewWriter(wipingWriter{cmd.OutOrStdout(), wipe})
	if err = f.searchSteps(ctx, progress); errors.Is(err, errLimit) {
		err = nil
	}
	if err == nil && f.count {
		_, err = fmt.Fprintln(f.out, f.found)
	}
	return cmp.Or(err, f.out.Flush())
}

// wipingWriter keeps a progress bar out of the lines that go to the same terminal.
type wipingWriter struct {
	io.Writer
	wipe func()
}

func (w wipingWriter) Write(p []byte) (int, error) {
	w.wipe()
	return w.Writer.Write(p)
}

// errLimit ends a search that has found as much as was asked for.
var errLimit = errors.New("the limit is reached")

func (f *finder) searchSteps(ctx context.Context, progress func(engine.Progress)) error {
	for n, err := range f.choice.eachStep(ctx, f.r) {
		if err == nil && f.array == nil {
			err = f.begin(ctx, n)
		}
		if err == nil && f.array != nil {
			err = f.searchStep(ctx, n)
		}
		if err == nil && f.from.isLive() {
			err = f.out.Flush()
		}
		if err != nil {
			return err
		}
		progress(engine.Progress{Steps: n + 1, TotalSteps: f.r.NumSteps()})
	}
	if f.array == nil {
		return fmt.Errorf("%s has no variable %q in the steps searched; bpls lists those it has", f.from.path, f.name)
	}
	return nil
}

// begin inquires the variable and prints the header, unless step n lacks the variable.
func (f *finder) begin(ctx context.Context, n int) error {
	infos, err := f.r.Variables(engine.AtStep(n))
	i := slices.IndexFunc(infos, func(info variable.Info) bool { return info.Name == f.name })
	if i < 0 {
		return err
	}
	t := infos[i].Type
	if !t.IsOrdered() {
		return fmt.Errorf("variable %q has type %v; find needs integers or real numbers", f.name, t)
	}
	f.low, f.high = boundsAs(t, f.least, f.greatest)
	if f.array, err = engine.InquireArray(ctx, f.r, f.name); err != nil {
		return err
	}
	blocks, err := f.array.Blocks(ctx, engine.AtStep(n))
	if len(blocks) == 0 {
		return err
	}
	return f.printHeader(len(blocks[0].Box.Count))
}

func (f *finder) searchStep(ctx context.Context, n int) error {
	step := engine.AtStep(n)
	if len(f.choice.box) == 0 {
		return f.search(ctx, step)
	}
	info, err := f.array.Info(ctx, step)
	switch {
	case errors.Is(err, engine.ErrNotFound):
		return nil
	case err != nil:
		return err
	case info.Kind != variable.LocalArray:
		return f.searchBox(ctx, info.Shape, step)
	}
	blocks, err := f.array.Blocks(ctx, step)
	for id, block := range blocks {
		if err == nil && block.Box.Size() > 0 {
			err = f.searchBox(ctx, block.Box.Count, step, engine.BlockID(id))
		}
	}
	return err
}

func (f *finder) searchBox(ctx context.Context, shape []int, selectors ...engine.Selector) error {
	cells, err := f.choice.regionOf(f.name, shape)
	if err != nil {
		return err
	}
	return f.search(ctx, inRegion(cells, selectors...)...)
}

func (f *finder) search(ctx context.Context, selectors ...engine.Selector) error {
	if f.trust {
		selectors = append(selectors, engine.TrustStatistics())
	}
	if f.blocks {
		return printEach(f, f.array.FindBlocks(ctx, f.r, f.low, f.high, selectors...), f.printBlock)
	}
	return printEach(f, f.array.Find(ctx, f.r, f.low, f.high, selectors...), f.printCell)
}
