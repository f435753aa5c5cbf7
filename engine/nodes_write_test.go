package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/vfstest"
	"github.com/paso/paso/selection"
)

const cellsPerNode = 100

// writeFromNodes has a rank on each node write its part of a step for each mark. beforeClose may be nil.
func writeFromNodes(t *testing.T, nodes []*vfstest.FS, mode engine.Mode, marks []int, parameters map[string]string, beforeClose func(rank int)) error {
	return errors.Join(ranksRun(t, len(nodes), func(ctx context.Context, rank int, ranks engine.Option) error {
		io := engine.DeclareIO("nodes", engine.OnFS(nodes[rank]), ranks)
		mine := selection.Box{Start: []int{rank * cellsPerNode}, Count: []int{cellsPerNode}}
		u, err := engine.DefineVariable[int64](io, "u", engine.Shape(len(nodes)*cellsPerNode), engine.Block(mine))
		if err := errors.Join(err, io.SetParameters(parameters)); err != nil {
			return err
		}
		w, err := io.Open(ctx, diskPath, mode)
		if err != nil {
			return err
		}
		for _, mark := range marks {
			err = errors.Join(err, w.BeginStep(ctx), u.Put(w, slices.Repeat([]int64{int64(mark)}, cellsPerNode)), w.EndStep(ctx))
		}
		if beforeClose != nil {
			beforeClose(rank)
		}
		return errors.Join(err, w.Close(ctx))
	})...)
}

func requireStepsOfNodes(t *testing.T, server *vfstest.FS, marks []int) {
	t.Helper()
	r := diskReader(t, server, diskPath)
	for _, mark := range marks {
		require.NoError(t, r.BeginStep(t.Context()))
		u, err := engine.InquireVariable[int64](r, "u")
		require.NoError(t, err)
		cells, err := u.Read(t.Context(), r)
		require.NoError(t, err)
		require.Equal(t, []int64{int64(mark)}, slices.Compact(cells))
		require.NoError(t, r.EndStep(t.Context()))
	}
	require.ErrorIs(t, r.BeginStep(t.Context()), engine.ErrEndOfStream)
	require.NoError(t, diskDamage(t, server))
}

func TestRunsFollowEachOtherOnNodesWithCaches(t *testing.T) {
	runs := []struct {
		mode        engine.Mode
		keep        string
		marks, want []int
	}{
		{engine.Replace, "-1", []int{1}, []int{1}},
		{engine.Replace, "-1", []int{2}, []int{2}},
		{engine.Replace, "-1", []int{3}, []int{3}},
		{engine.Append, "-1", []int{4, 5}, []int{3, 4, 5}},
		{engine.Append, "1", []int{6}, []int{3, 6}},
		{engine.Write, "-1", []int{7, 8}, []int{7, 8}},
		{engine.Write, "-1", []int{9}, []int{9}},
		{engine.Append, "-1", []int{10}, []int{9, 10}},
		{engine.Replace, "-1", []int{11}, []int{11}},
		{engine.Write, "-1", []int{12}, []int{12}},
	}
	for _, dataFiles := range []string{"1", "3"} {
		for shift := range 2 {
			t.Run(fmt.Sprintf("%s files, shift %d", dataFiles, shift), func(t *testing.T) {
				server := vfstest.New()
				nodes := []*vfstest.FS{server.Client(64 << 10), server.Client(64 << 10), server.Client(4 << 10)}
				for _, run := range runs {
					parameters := map[string]string{"NumSubFiles": dataFiles, "AppendAfterSteps": run.keep}
					require.NoError(t, writeFromNodes(t, nodes, run.mode, run.marks, parameters, nil))
					requireStepsOfNodes(t, server, run.want)
					names, err := server.ReadDir(path.Dir(diskPath))
					require.NoError(t, err)
					require.Len(t, names, 1)
					nodes = slices.Concat(nodes[shift:], nodes[:shift])
				}
			})
		}
	}
}

func TestRankOnAnotherFileSystemIsRefused(t *testing.T) {
	for _, mode := range diskWriterModes {
		err := writeFromNodes(t, []*vfstest.FS{vfstest.New(), vfstest.New()}, mode, []int{1}, nil, nil)
		require.ErrorContains(t, err, "all ranks need the same file system", mode)
	}
}

func TestReplaceChecksEveryDataFileBeforeItPublishes(t *testing.T) {
	files := vfstest.New()
	nodes := []*vfstest.FS{files, files}
	require.NoError(t, writeFromNodes(t, nodes, engine.Write, []int{1}, nil, nil))
	err := writeFromNodes(t, nodes, engine.Replace, []int{2}, nil, func(rank int) {
		if rank == 1 {
			names, _ := files.ReadDir(path.Dir(diskPath))
			data := path.Join(path.Dir(diskPath), names[1], "data.1")
			_ = errors.Join(files.Remove(data), files.WriteFile(data, nil))
		}
	})
	require.ErrorContains(t, err, "not replaced")
	requireStepsOfNodes(t, files, []int{1})
}

func TestRegionsOfASharedFileStartOnAStripe(t *testing.T) {
	for stripe, want := range map[string]int64{"0": 64 << 10, "4096": 64 << 10, "1048576": 1 << 20, "2Mb": 2 << 20} {
		files := vfstest.New()
		parameters := map[string]string{"NumSubFiles": "1", "StripeSize": stripe}
		require.NoError(t, writeFromNodes(t, []*vfstest.FS{files, files}, engine.Write, []int{1}, parameters, nil))
		requireStepsOfNodes(t, files, []int{1})
		data, err := files.Open(diskPath+"/data.0", os.O_RDONLY)
		require.NoError(t, err)
		size, err := data.Size()
		require.NoError(t, errors.Join(err, data.Close()))
		require.Equal(t, want, size&^4095, stripe)
	}
}
