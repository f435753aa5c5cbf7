package backend

import (
	"context"
	"fmt"
	"sort"
)

// Member is one of the datasets that a source shows as one. It is documented in package engine.
type Member struct {
	Path             string
	FirstStep, Steps int
	Dataset          Dataset
}

// Members is in the order of the steps.
type Members []Member

// IndexOf returns which member has step n, or len(m) if none does.
func (m Members) IndexOf(n int) int {
	return sort.Search(len(m), func(i int) bool { return m[i].FirstStep+m[i].Steps > n })
}

// Series is an Archive that is made of other datasets. A step has the attributes of
// its own member only, so the Changes of a member's first step start from none.
type Series interface {
	// Members returns those whose steps have been counted. They must not be changed, and last until Next.
	Members() Members
}

// MemberStart returns the first step of the member that has step n. It is 0 if series is nil.
func MemberStart(series Series, n int) int {
	if series == nil {
		return 0
	}
	members := series.Members()
	if i := members.IndexOf(n); i < len(members) {
		return members[i].FirstStep
	}
	return 0
}

// MemberErrors is the Damage of a Series: an error for each damaged member, and at least one.
type MemberErrors []error

func (e MemberErrors) Error() string {
	if len(e) == 1 {
		return e[0].Error()
	}
	return fmt.Sprintf("%v; %d datasets are damaged in all", e[0], len(e))
}

func (e MemberErrors) Unwrap() []error { return e }

// Marker is a Source that can tell whether it has the steps which an earlier one found at the same path.
type Marker interface {
	// Mark returns what CheckMark needs, in this process or another.
	Mark(ctx context.Context) ([]byte, error)
	// CheckMark returns errs.ErrRewound unless the marked steps are still there. More may have come.
	CheckMark(ctx context.Context, mark []byte) error
}
