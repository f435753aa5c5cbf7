package core

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/variable"
)

// inherit takes over what the kept steps define. It runs on rank 0 before any step
// is dropped, so an attribute that can never be stored is refused with nothing changed.
func (w *Writer) inherit(kept *model.Schema) error {
	for _, a := range w.definitions.Attributes.All() {
		if err := kept.CheckAttribute(a.Name, a.Type, 0); err != nil {
			return errs.OfAttribute(a.Name, err)
		}
	}
	w.schema = kept
	return nil
}

// shareInherited gives the other ranks what rank 0 has inherited.
func (w *Writer) shareInherited(ctx context.Context) error {
	kept, err := w.team.Round(ctx, collective.Report{Call: "Open"}, func([][]byte) ([]byte, error) {
		return w.schema.EncodeKept(), nil
	})
	if err == nil && w.team.Rank() > 0 {
		w.schema = model.DecodeKept(kept)
	}
	return err
}

// plainFrames stores a block as it is, in an operator's frame.
var plainFrames, _ = compress.NewEncoder("none", nil)

// keepForm gives the block in w.payload the form that its variable had before an
// append. It returns the encoder to use in place of the one that was asked for.
func (w *Writer) keepForm(encoder compress.Encoder, info *variable.Info) compress.Encoder {
	kept, ok := w.schema.KeptForm(info.Name)
	if !ok {
		return encoder
	}
	asked := model.Form{Operator: encoder != nil, Statistics: w.payload.HasStats()}
	if asked == kept {
		return encoder
	}
	if w.formNotice == "" {
		w.formNotice = fmt.Sprintf("variable %q is stored with %v, as in the dataset's earlier steps, and not with %v; "+
			"ADIOS2 cannot read a variable that changes so. Other settings need a new dataset", info.Name, kept, asked)
		if w.team.Alone() {
			w.warnOfForm(w.formNotice)
		}
	}
	w.payload.SetStatistics(info.Type, kept.Statistics)
	switch {
	case !kept.Operator:
		return nil
	case encoder == nil:
		return plainFrames
	}
	return encoder
}

// warnOfForm logs the first formNotice of any rank. Rank 0 speaks for all.
func (w *Writer) warnOfForm(notice string) {
	if notice != "" && !w.warnedOfForm {
		w.warnedOfForm = true
		slog.Warn("paso: " + w.request.Path + ": " + notice)
	}
}

// takesFrame reports whether a compressed block can be stored as it is, with statistics or without.
func (w *Writer) takesFrame(name string, statistics bool) bool {
	kept, ok := w.schema.KeptForm(name)
	return !ok || kept == model.Form{Operator: true, Statistics: statistics}
}

// KeepForms has each array keep the form of its first block, as after an append. It is for joining runs whose settings differ.
func (w *Writer) KeepForms() { w.schema.KeepAllForms() }
