package engine

import (
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/bp5"
	"github.com/paso/paso/engine/internal/inline"
	"github.com/paso/paso/engine/internal/null"
	"github.com/paso/paso/engine/internal/sst"
)

const defaultEngine = "File"

// backends has every engine that SetEngine knows.
var backends = map[string]backend.Backend{
	"BP5":        bp5.Backend,
	"BPFile":     bp5.Backend,
	"File":       bp5.Backend,
	"FileStream": bp5.Backend,
	"Inline":     inline.Backend,
	"SST":        sst.Backend,
	"Null":       null.Backend,
}
