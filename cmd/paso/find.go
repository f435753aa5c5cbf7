package main

import (
	"bufio"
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
	from                       end
	name                       string
	choice                     choice
	least, greatest            bound
	limit                      int
	blocks, count, json, trust bool

	r     *engine.Engine
	out   *bufio.Writer
	found int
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
	f.choice.addFlags(cmd, false)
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
	if err = f.steps(ctx, progress); errors.Is(err, errLimit) {
		err = nil
	}
	if err == nil && f.count {
		_, err = fmt.Fprintln(f.out, f.found)
	}
	if flushed := f.out.Flush(); err == nil {
		err = flushed
	}
	return err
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

func (f *finder) steps(ctx context.Context, progress func(engine.Progress)) error {
	var search stepSearch
	for n, err := range f.choice.eachStep(ctx, f.r) {
		if err == nil && search == nil {
			search, err = f.begin(n)
		}
		if err == nil && search != nil {
			err = search(ctx, n)
		}
		if err == nil && f.from.live() {
			err = f.out.Flush()
		}
		if err != nil {
			return err
		}
		progress(engine.Progress{Steps: n + 1, TotalSteps: f.r.NumSteps()})
	}
	if search == nil {
		return fmt.Errorf("%s has no variable %q in the steps searched; bpls lists those it has", f.from.path, f.name)
	}
	return nil
}

// A stepSearch prints what it finds in step n.
type stepSearch func(ctx context.Context, n int) error

// begin returns the search for the variable's type, or nil if step n lacks the variable.
func (f *finder) begin(n int) (stepSearch, error) {
	infos, err := f.r.Variables(engine.AtStep(n))
	i := slices.IndexFunc(infos, func(info variable.Info) bool { return info.Name == f.name })
	if i < 0 {
		return nil, err
	}
	begin := searches[infos[i].Type]
	if begin == nil {
		return nil, fmt.Errorf("variable %q has type %v; find needs integers or real numbers", f.name, infos[i].Type)
	}
	return begin(f, n)
}

var searches = map[variable.Type]func(f *finder, n int) (stepSearch, error){
	variable.Int8: searchOf(integers[int8]), variable.Int16: searchOf(integers[int16]),
	variable.Int32: searchOf(integers[int32]), variable.Int64: searchOf(integers[int64]),
	variable.Uint8: searchOf(integers[uint8]), variable.Uint16: searchOf(integers[uint16]),
	variable.Uint32: searchOf(integers[uint32]), variable.Uint64: searchOf(integers[uint64]),
	variable.Float32: searchOf(float32s), variable.Float64: searchOf(float64s),
	variable.LongDouble: searchOf(float80s), variable.Char: searchOf(integers[variable.Character]),
}

func searchOf[T any](convert func(least, greatest bound) (T, T)) func(*finder, int) (stepSearch, error) {
	return func(f *finder, first int) (stepSearch, error) {
		v, err := engine.InquireVariable[T](f.r, f.name)
		if err != nil {
			return nil, err
		}
		s := typedSearch[T]{finder: f, v: v}
		s.least, s.greatest = convert(f.least, f.greatest)
		blocks, err := v.Blocks(engine.AtStep(first))
		if len(blocks) > 0 {
			err = f.printHeader(len(blocks[0].Box.Count))
		}
		return s.step, err
	}
}

type typedSearch[T any] struct {
	*finder
	v               *engine.Variable[T]
	least, greatest T
}

func (s typedSearch[T]) step(ctx context.Context, n int) error {
	step := engine.AtStep(n)
	if len(s.choice.box) == 0 {
		return s.search(ctx, step)
	}
	info, err := s.v.Info(step)
	switch {
	case errors.Is(err, engine.ErrNotFound):
		return nil
	case err != nil:
		return err
	case info.Kind != variable.LocalArray:
		return s.searchBox(ctx, info.Shape, step)
	}
	blocks, err := s.v.Blocks(step)
	for id, block := range blocks {
		if err == nil && block.Box.Size() > 0 {
			err = s.searchBox(ctx, block.Box.Count, step, engine.BlockID(id))
		}
	}
	return err
}

func (s typedSearch[T]) searchBox(ctx context.Context, shape []int, selectors ...engine.Selector) error {
	cells, err := s.choice.regionOf(s.name, shape)
	if err != nil {
		return err
	}
	return s.search(ctx, append(cells.Selectors(), selectors...)...)
}

func (s typedSearch[T]) search(ctx context.Context, selectors ...engine.Selector) error {
	if s.trust {
		selectors = append(selectors, engine.TrustStatistics())
	}
	if s.blocks {
		return printEach(s.finder, s.v.FindBlocks(ctx, s.r, s.least, s.greatest, selectors...), s.printBlock)
	}
	return printEach(s.finder, s.v.Find(ctx, s.r, s.least, s.greatest, selectors...), s.printCell)
}
