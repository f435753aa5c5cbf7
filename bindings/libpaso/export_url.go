//go:build linux

package main

// #include "failure.h"
import "C"

import (
	"github.com/paso/paso/engine"
	_ "github.com/paso/paso/engine/remote" // for URLs
)

//export paso_go_redact
func paso_go_redact(path *C.char, shown **C.char) (failure *C.paso_failure) {
	defer catch(&failure)
	if shown == nil {
		return failureOf(isNull("the place for the name"))
	}
	setPointer(shown, nil)
	name, err := textAt("the path", path)
	if err != nil {
		return failureOf(err)
	}
	name = engine.Redact(name)
	r, err := newResult(textSize(name))
	if err != nil {
		return failureOf(err)
	}
	r.text(name)
	setPointer(shown, r.start)
	return nil
}

//export paso_go_fingerprint
func paso_go_fingerprint(url *C.char, fingerprint *C.uint64_t) (failure *C.paso_failure) {
	defer catch(&failure)
	if fingerprint == nil {
		return failureOf(isNull("the place for the fingerprint"))
	}
	address, err := textAt("the URL", url)
	if err != nil {
		return failureOf(err)
	}
	found, err := engine.Fingerprint(callContext(), address)
	*fingerprint = C.uint64_t(found)
	return failureOf(err)
}
