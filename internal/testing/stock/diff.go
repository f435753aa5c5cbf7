package stock

import (
	"slices"

	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/variable"
)

// Diff is want.Diff(got) for a history that stock's step reader returned. It
// leaves out what that reader cannot tell, or gets wrong in its own datasets.
// See also history.Options.ForStock.
func Diff(want, got history.History) error {
	return edit(want, visible).Diff(withoutStandIns(edit(got, visible), want))
}

// withoutStandIns drops from got the blocks that stock shows for writers that gave
// none, if they hold what they should: the global value, a local value of zero, or no cells.
func withoutStandIns(got, want history.History) history.History {
	for n := range min(len(got.Steps), len(want.Steps)) {
		for i := range got.Steps[n].Variables {
			v := &got.Steps[n].Variables[i]
			wanted, ok := want.Steps[n].Variable(v.Name)
			if !ok || wanted.Kind == variable.GlobalArray || wanted.Kind == variable.LocalArray {
				continue
			}
			var standIn []byte
			switch wanted.Kind {
			case variable.GlobalValue:
				standIn = wanted.Blocks[0].Data
			case variable.LocalValue:
				standIn = make([]byte, wanted.Type.Size())
			}
			v.Blocks = slices.DeleteFunc(v.Blocks, func(b history.Block) bool {
				wrote := slices.ContainsFunc(wanted.Blocks, func(w history.Block) bool { return w.Writer == b.Writer })
				return !wrote && history.DiffData(wanted.Type, b.Data, standIn) == nil
			})
		}
	}
	return got
}

// DiffRandomAccess is Diff for the random-access reader. That knows only the last
// value of each attribute, and keeps one shape for all the steps of a joined
// array or a local value.
func DiffRandomAccess(want, got history.History) error {
	kinds := map[string]variable.Kind{}
	want = edit(want, func(v *history.Variable) { kinds[v.Name] = v.Kind })
	forgetShape := func(v *history.Variable) {
		switch kinds[v.Name] {
		case variable.LocalValue:
			v.Shape = nil
		case variable.JoinedArray:
			v.Shape = nil
			for i := range v.Blocks {
				v.Blocks[i].Box.Start = nil
			}
		}
	}
	if last := len(want.Steps) - 1; last >= 0 {
		want.Steps[last].Attributes = want.Attributes(last)
		for i := range last {
			want.Steps[i].Attributes = nil
		}
	}
	return Diff(edit(want, forgetShape), edit(got, forgetShape))
}

// Stored returns what a dataset holds after stock has written h to it: all but
// the statistics of char arrays, which stock never takes.
func Stored(h history.History) history.History {
	return edit(h, func(v *history.Variable) {
		if isCharArray(v) {
			forgetStatistics(v)
		}
	})
}

func isCharArray(v *history.Variable) bool { return v.Type == variable.Char && !v.Kind.IsValue() }

func forgetStatistics(v *history.Variable) {
	for i := range v.Blocks {
		v.Blocks[i].Min, v.Blocks[i].Max = variable.Value{}, variable.Value{}
	}
}

func visible(v *history.Variable) {
	// Stock's reader spoils the extremes of chars, by starting as if they were unsigned.
	if v.Kind == variable.GlobalValue || isCharArray(v) || !v.Type.IsOrdered() {
		forgetStatistics(v)
	}
	v.Type = v.StoredType()
	if v.Kind == variable.LocalValue || v.Kind == variable.JoinedArray {
		v.Kind, v.JoinedAxis = variable.GlobalArray, 0
	}
}

// edit returns a copy of h in which each variable and its blocks have been changed.
func edit(h history.History, change func(*history.Variable)) history.History {
	h.Steps = slices.Clone(h.Steps)
	for i := range h.Steps {
		vars := slices.Clone(h.Steps[i].Variables)
		for k := range vars {
			vars[k].Blocks = slices.Clone(vars[k].Blocks)
			change(&vars[k])
		}
		h.Steps[i].Variables = vars
	}
	return h
}
