package serve

// Signal wakes one goroutine that receives from it. Notices that nobody has taken yet count as one.
type Signal chan struct{}

// NewSignal returns one that has no notice.
func NewSignal() Signal { return make(Signal, 1) }

// Notify never waits.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}
