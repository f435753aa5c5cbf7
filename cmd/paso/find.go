package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/paso/paso/cmd/paso/internal/table"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

// A finder is one run of find.
type finder struct {
	from                       endpoint
	choice                     choice
	least, greatest            bound
	limit                      int
	blocks, count, json, trust bool

	r *engine.Engine
	// targets has the chosen variables that a step has had so far, and target is the one being searched.
	targets []*findTarget
	target  *findTarget
	seen    map[string]bool // the names of all variables
	// several is set if more than one variable can be chosen. Each line then says which it is of.
	several bool
	// axes is how many the header has columns for, once hasHeader is set.
	axes      int
	hasHeader bool
	out       *bufio.Writer
	found     int
}

// A findTarget is a variable that is searched.
type findTarget struct {
	*engine.Array
	csvName []byte
	// low and high are the bounds, in the array's type.
	low, high variable.Value
}

func newFind() *cobra.Command {
	var f finder
	cmd := &cobra.Command{
		Use:   "find PATH VAR...",
		Short: "List the cells or blocks where a variable lies in a range",
		Long: `Find prints the cells of VAR whose values lie from --min to --max, both included,
as CSV: step, block, position and value. They come by step, and then by block.
With several variables, or a wildcard, a first column has the variable's name.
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
		Args: operandsThenVariables(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.from.path = args[0]
			f.choice.addOperands(args[1:])
			switch {
			case f.choice.variables.isEmpty():
				return usageError(cmd, fmt.Errorf("usage: %s", cmd.UseLine()))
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
	f.choice.addVariableFlag(cmd)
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
	f.seen = map[string]bool{}
	names := &f.choice.variables
	f.choice.learnNames(f.r, names)
	// A slip in a list of names should not cost a search of the others.
	if known := slices.Collect(maps.Keys(names.known)); len(known) > 0 && !names.isOneName() {
		if err := f.choice.checkVariables(f.from.name(), known); err != nil && f.r.Damage() == nil {
			return err
		}
	}
	for n, err := range f.choice.eachStep(ctx, f.r) {
		if err == nil && (len(f.targets) == 0 || f.several) {
			err = f.addTargets(ctx, n)
		}
		for _, target := range f.targets {
			if err == nil {
				f.target = target
				err = f.searchStep(ctx, n)
			}
		}
		if err == nil && f.from.isLive() {
			err = f.out.Flush()
		}
		if err != nil {
			return err
		}
		progress(engine.Progress{Steps: n + 1, TotalSteps: f.r.NumSteps()})
	}
	if err := f.choice.checkVariables(f.from.name(), slices.Collect(maps.Keys(f.seen))); err != nil {
		return fmt.Errorf("%w (only the steps searched count)", err)
	}
	if len(f.targets) == 0 {
		return errors.New("find needs integers or real numbers, and no chosen variable has them")
	}
	return nil
}

// addTargets takes up the chosen variables that step n is the first to have.
func (f *finder) addTargets(ctx context.Context, n int) error {
	infos, damage := f.r.Variables(engine.AtStep(n))
	names := &f.choice.variables
	names.learnVariables(infos)
	if len(f.targets) == 0 {
		f.several = !names.isOneName()
	}
	for _, info := range infos {
		isNew := !f.seen[info.Name]
		f.seen[info.Name] = true
		switch {
		case !isNew || !names.has(info.Name):
		case info.Type.IsOrdered():
			if err := f.addTarget(ctx, info, n); err != nil {
				return err
			}
		case names.namesPlainly(info.Name):
			return fmt.Errorf("variable %q has type %v; find needs integers or real numbers", info.Name, info.Type)
		}
	}
	if !f.several && len(f.targets) > 0 {
		return nil // the damage is another variable's
	}
	return damage
}

func (f *finder) addTarget(ctx context.Context, info variable.Info, n int) error {
	array, err := engine.InquireArray(ctx, f.r, info.Name)
	if err != nil {
		return err
	}
	target := &findTarget{Array: array, csvName: table.AppendText(nil, info.Name)}
	target.low, target.high = boundsAs(info.Type, f.least, f.greatest)
	f.targets = append(f.targets, target)
	blocks, err := array.Blocks(ctx, engine.AtStep(n))
	if len(blocks) == 0 {
		return err
	}
	return f.printHeader(info.Name, len(blocks[0].Box.Count))
}

func (f *finder) searchStep(ctx context.Context, n int) error {
	step := engine.AtStep(n)
	if len(f.choice.box) == 0 {
		return f.search(ctx, step)
	}
	info, err := f.target.Info(ctx, step)
	switch {
	case errors.Is(err, engine.ErrNotFound):
		return nil
	case err != nil:
		return err
	case info.Kind != variable.LocalArray:
		return f.searchBox(ctx, info.Shape, step)
	}
	blocks, err := f.target.Blocks(ctx, step)
	for id, block := range blocks {
		if err == nil && block.Box.Size() > 0 {
			err = f.searchBox(ctx, block.Box.Count, step, engine.BlockID(id))
		}
	}
	return err
}

func (f *finder) searchBox(ctx context.Context, shape []int, selectors ...engine.Selector) error {
	cells, err := f.choice.regionOf(f.target.Name(), shape)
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
		return printEach(f, f.target.FindBlocks(ctx, f.r, f.target.low, f.target.high, selectors...), f.printBlock)
	}
	return printEach(f, f.target.Find(ctx, f.r, f.target.low, f.target.high, selectors...), f.printCell)
}
