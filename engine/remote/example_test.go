package remote_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/paso/paso/engine"
	_ "github.com/paso/paso/engine/remote"
	"github.com/paso/paso/selection"
)

func Example() {
	// This folder has datasets that ADIOS2 wrote. Any web server that answers range requests would do.
	server := httptest.NewServer(http.FileServer(http.Dir("../../internal/testing/testenv/testdata/2.12.1")))
	defer server.Close()

	ctx := context.Background()
	r, err := engine.DeclareIO("analysis").Open(ctx, server.URL+"/bp5_types.bp", engine.ReadRandomAccess)
	if err != nil {
		log.Fatal(err)
	}
	u, err := engine.InquireVariable[float64](r, "a_f64")
	if err != nil {
		log.Fatal(err)
	}
	cell := selection.Box{Start: []int{1, 2}, Count: []int{1, 1}}
	values, err := u.Read(ctx, r, engine.AtStep(0), engine.In(cell))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(values)
	if err := r.Close(ctx); err != nil {
		log.Fatal(err)
	}
	// Output: [3.75]
}
