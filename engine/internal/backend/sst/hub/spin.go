package hub

import (
	"time"

	"github.com/paso/paso/internal/system/serve"
	"github.com/paso/paso/internal/system/shm"
)

const (
	// spinTime is how long an end watches for the other before it sleeps. Waking
	// an idle core takes about as long, and several times the work of a small step.
	spinTime = 100 * time.Microsecond
	// Each message starts that time anew, up to maxSpinTime in all.
	maxSpinTime = time.Millisecond
)

// Spin handles the messages of some connections until isDone returns true, or gives up after a moment.
func Spin(isDone func() bool, intakes ...*serve.Intake) bool {
	began := time.Now()
	for limit := spinTime; time.Since(began) < limit; shm.Yield() {
		for _, intake := range intakes {
			if intake.Poll() {
				limit = min(time.Since(began)+spinTime, maxSpinTime)
			}
		}
		if isDone() {
			return true
		}
	}
	return false
}
