package engine

// Each back end registers its engines and parameters when it is imported.
import (
	_ "github.com/paso/paso/engine/internal/backend/bp"
	_ "github.com/paso/paso/engine/internal/backend/file"
	_ "github.com/paso/paso/engine/internal/backend/inline"
	_ "github.com/paso/paso/engine/internal/backend/lattice"
	_ "github.com/paso/paso/engine/internal/backend/null"
	_ "github.com/paso/paso/engine/internal/backend/sst"
)
